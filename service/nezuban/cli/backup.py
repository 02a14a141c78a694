"""`backup` and `restore`."""

from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import click

from nezuban.cli.common import (
    counted,
    json_option,
    memory_option,
    new_memory_option,
    print_json,
    say,
    spell_size,
)
from nezuban.memory import require_person
from nezuban_memory import backup as backups
from nezuban_memory.archive.catching_up import catch_up
from nezuban_memory.errors import MemoryFaultError
from nezuban_memory.folder import MemoryFolder


@click.command()
@click.argument("target", required=False, type=click.Path(path_type=Path))
@memory_option
@json_option
def backup(target: Path | None, *, folder: MemoryFolder, as_json: bool) -> None:
    """Copy a resident's whole memory into one file.

    TARGET is a new .tar.gz, or a folder for one. Default: backups/ in the resident's folder. The
    daemon may be running.
    """
    made = backups.backup(_plainly_named(folder), target, datetime.now(UTC))
    if as_json:
        print_json(made)
        return
    say(f"Backed up {counted(made.files, 'file')} ({spell_size(made.size)}) to")
    click.echo(made.path)
    for name in made.damaged:
        say(f"! {name} is damaged, and was copied as it is. Keep older backups.", colour="yellow")


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@new_memory_option
@json_option
def restore(file: Path, *, folder: MemoryFolder, as_json: bool) -> None:
    """Put a backup back, after backing up what is there.

    Files that the backup lacks stay, such as newer strata, and newer turns are read from the
    transcripts again. The daemon may be running.
    """
    require_person("restore", "that would replace what the person has confirmed")
    restored = backups.restore(_plainly_named(folder), file, datetime.now(UTC))
    with suppress(MemoryFaultError):  # the daemon tries again, and says why it cannot
        catch_up(folder, datetime.now(UTC))
    if as_json:
        print_json(restored)
        return
    say(f"Restored {counted(restored.files, 'file')} into {folder.name}.")
    if restored.previous:
        say("What was there before, with any newer turns, is kept in")
        click.echo(restored.previous)


def _plainly_named(folder: MemoryFolder) -> MemoryFolder:
    """The name goes into a backup's file name, and a project's name is a path."""
    return replace(folder, name=folder.root.name)
