"""Commands that copy a memory or a whole home, and put it back: `backup` and `restore`."""

from collections.abc import Sequence
from pathlib import Path

import click

from nezuban.app import backups
from nezuban.app.home_backup.making import HomeBackup, back_up_home
from nezuban.app.home_backup.needs import Missing
from nezuban.app.home_backup.restoring import RestoredHome, RestoredResident
from nezuban.app.rereading import RestoredMemory
from nezuban.cli import records
from nezuban.cli.common import (
    counted,
    json_option,
    memory_or_all_option,
    print_json,
    printable,
    resident_option,
    say,
    spell_size,
)
from nezuban.cli.rollover import force_option, timeout_option
from nezuban.home import Home
from nezuban_memory.folder import MemoryFolder
from nezuban_supervisor.rollover.state import Order


@click.command()
@click.argument("target", required=False, type=click.Path(path_type=Path))
@memory_or_all_option("The whole home: config, every resident, routines and nights.")
@json_option
def backup(target: Path | None, *, folder: MemoryFolder | None, as_json: bool) -> None:
    """Copy a resident's memory, or the whole home, into one file.

    TARGET is a new .tar.gz, or a folder for one. Default: backups/ in the resident's folder, or
    with --all in the home. The daemon may be running.
    """
    home = Home.find()
    made = backups.back_up(home, folder, target) if folder else back_up_home(home, target)
    if as_json:
        print_json(made)
        return
    say(f"Backed up {counted(made.files, 'file')} ({spell_size(made.size)}) to")
    click.echo(made.path)
    for name in made.damaged:
        fate = "is left out" if name == home.state.name else "was copied as it is"
        _warn(f"{name} is damaged, and {fate}. Keep older backups.")
    for place in made.missing:
        _warn(f"The strata in {place} are not in it: that folder is missing. Keep older backups.")
    if isinstance(made, HomeBackup):
        projects = [counted(made.projects, "project")] if made.projects else []
        say(f"Memory of: {', '.join([*made.residents, *projects]) or 'nobody'}.")
        if made.keys:
            _warn(f"Its config holds keys, so keep the file private: {', '.join(made.keys)}.")
        say("On the new machine: nezuban restore FILE")


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@resident_option("names")
@timeout_option
@force_option
@json_option
def restore(
    file: Path, names: tuple[str, ...], timeout: float | None, *, force: bool, as_json: bool
) -> None:
    """Put a backup back, after backing up what is there.

    FILE holds one memory or a whole home, and this home may be empty. Files that the backup lacks
    stay, and newer turns are read from the transcripts again. Agents that run are asked to save,
    and are restarted with what was restored.
    """
    home, order = Home.find(), Order(timeout=timeout, force=force)
    progress = None if as_json else records.StepPrinter().with_outcome
    restored = backups.restore(home, file, names, order, progress)
    if as_json:
        print_json(restored)
    elif isinstance(restored, RestoredHome):
        _tell_home(home, restored)
    else:
        _tell_one(home, restored)


def _tell_one(home: Home, restored: backups.RestoredOne) -> None:
    name = restored.name
    say(f"Restored {counted(restored.files, 'file')} into {name}.")
    _tell_previous([restored])
    if restored.added:
        settings = ", ".join(f'{key} = "{value}"' for key, value in restored.added.items())
        say(printable(f"Added {name} to config.toml, with {settings}."))
        _tell_missing(home, restored.missing)
        say("This backup holds no other settings, and no paired phone.")
        if "dir" in restored.added:
            say("Next: nezuban up")
    if restored.briefed:
        say(f"{name} was restarted, and is briefed with it.")
    elif restored.why_not_briefed:
        _warn(f"{name}'s agent does not know what was restored yet. {restored.why_not_briefed}")


def _tell_home(home: Home, restored: RestoredHome) -> None:
    say(f"Restored the config and {counted(restored.files, 'file')}.")
    for resident in restored.residents:
        _tell_resident(resident)
    for project in restored.projects:
        say(printable(f"{project.name}: {counted(project.files, 'file')}"), indent=2)
    for old, new in restored.renamed.items():
        say(f"{old} is now called {new}, as that folder's resident is in the backup.")
    if restored.kept:
        say(f"Kept as they were here, though the backup differs: {', '.join(restored.kept)}.")
    _tell_previous([*restored.residents, *restored.projects], restored.previous_config)
    for name in restored.strata_moved:
        _warn(
            f"{name}'s `strata` folder is missing or lacks notes, so that setting was taken out. "
            f"Its notes are in {home.memory_of(name) / 'strata'}."
        )
    _tell_missing(home, restored.missing)
    say("Phones are not in a backup. Pair each again: nezuban pair")
    if restored.projects:
        say("For sessions outside tmux: nezuban hooks install")
    for status in restored.running or ():
        if status.briefed:
            say(f"{status.name} was started, and is briefed with it.")
        else:
            _warn(f"{status.name} is {status.state}, and not briefed yet. See `nezuban status`.")
    if restored.running is None:
        say("Next: nezuban up")


def _tell_resident(resident: RestoredResident) -> None:
    name = resident.name
    counts = {"file": resident.files, "rollover": resident.rollovers, "routine": resident.routines}
    listed = ", ".join(counted(count, noun) for noun, count in counts.items() if count)
    say(f"{name}: {listed or 'no memory yet'}", indent=2)
    if resident.set_aside:
        _warn(
            f"{counted(resident.set_aside, 'queued message')} may have been sent since the backup. "
            f"Send or cancel each: nezuban queue list {name}",
            indent=2,
        )
    for text in resident.missed:
        _warn(f"This routine's time has passed, so it is not sent: {text}", indent=2)
    if resident.paused:
        _warn(f"Its nights are paused. To end that: nezuban unpause {name}", indent=2)


def _tell_previous(memories: Sequence[RestoredMemory], config: str | None = None) -> None:
    if kept := list(filter(None, [config, *(each.previous for each in memories)])):
        say("What was there before is kept in")
        click.echo("\n".join(kept))
    for each in memories:
        if each.left_out:
            _warn(
                f"{each.name}'s archive now lacks {counted(each.left_out, 'turn')} that it had, "
                "for which no transcript could be read. To go back, restore its file above."
            )


def _tell_missing(home: Home, missing: tuple[Missing, ...]) -> None:
    for each in missing:
        _warn(f"{each.path} is missing on this machine ({each.setting}).")
    if missing:
        say(f"Create or install what is missing, or change the setting in {home.config}.")


def _warn(text: str, indent: int = 0) -> None:
    say(printable(f"! {text}"), indent=indent, colour="yellow")
