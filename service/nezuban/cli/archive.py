"""Commands on the archive as a whole: `stats`, `import`, `export` and `forget`."""

import sys
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

import click
from msgspec.structs import asdict

from nezuban.app.forgetting import forget_turns, has_run
from nezuban.cli.common import (
    counted,
    json_option,
    memory_option,
    new_memory_option,
    print_json,
    say,
    scope_options,
    spell_size,
    when,
)
from nezuban.cli.importing import progress_bar, tell_imported
from nezuban.errors import RefusedError, UsageError
from nezuban.home import Home
from nezuban_memory import stats as statistics
from nezuban_memory.archive.export import export_lines
from nezuban_memory.archive.importing import import_transcripts
from nezuban_memory.archive.scope import EVERYTHING, Scope
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.forgetting.forget import Forgotten


@click.command()
@memory_option
@click.option(
    "--limit",
    type=click.IntRange(1, 10**6),
    help="How many sessions. Default: 20, or all with --json.",
)
@json_option
def stats(*, folder: MemoryFolder, limit: int | None, as_json: bool) -> None:
    """Show what the archive holds, and its sessions."""
    totals = statistics.stats(folder)
    sessions = statistics.list_sessions(folder, limit or (None if as_json else 20))
    if as_json:
        print_json({"totals": totals, "sessions": sessions})
        return
    say(f"{folder.name}: {counted(totals.turns, 'turn')} in {counted(totals.sessions, 'session')}")
    facts = {
        "From": totals.first and f"{totals.first:%Y-%m-%d} to {totals.last:%Y-%m-%d}",
        "Tool calls": f"{totals.tool_calls:,}",
        "Strata": f"{totals.strata:,}",
        "Forgotten turns": totals.forgotten_turns,
        "Words": spell_size(totals.word_bytes),
        "Detail, compressed": spell_size(totals.detail_bytes),
        "File": spell_size(totals.file_bytes),
    }
    for label, value in facts.items():
        if value:
            say(f"{label}: {value}", indent=2)
    if sessions:
        say("\nSessions, latest first:")
    for session in sessions:
        say(session.id)
        words = [
            session.agent + " subagent" * session.subagent,
            counted(session.turns, "turn"),
            when(session.last) if session.last else "",
        ]
        say(", ".join(filter(None, words)), indent=2)
    if len(sessions) < totals.sessions:
        say("There are more. Raise --limit.")


@click.command("import")
@click.argument("files", nargs=-1, required=True, type=click.Path(path_type=Path))
@new_memory_option
@json_option
def import_(files: tuple[Path, ...], *, folder: MemoryFolder, as_json: bool) -> None:
    """Add agents' transcripts to the archive, from files or folders.

    Only what is new is added, so it is safe to import the same files again.
    """
    with progress_bar() as progress:
        imported = import_transcripts(folder, files, datetime.now(UTC), progress)
    if as_json:
        print_json(imported)
    else:
        tell_imported(imported)


@click.command()
@memory_option
@scope_options
def export(*, folder: MemoryFolder, scope: Scope) -> None:
    """Print the whole archive as JSON Lines, words and detail."""
    sys.stdout.writelines(f"{line}\n" for line in export_lines(folder, scope))


@click.command()
@click.argument("turns", nargs=-1)
@memory_option
@scope_options
@click.option("--dry-run", is_flag=True, help="Only say what would be erased.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
@json_option
def forget(  # noqa: PLR0913 - one argument for each option
    turns: tuple[str, ...],
    *,
    folder: MemoryFolder,
    scope: Scope,
    dry_run: bool,
    yes: bool,
    as_json: bool,
) -> None:
    """Erase turns for good: by id, by session or by time.

    They are not imported again, and their attachments and the diary entries made of them go too.
    Strata, backups and transcripts that may still hold their text are named, and left alone.
    """
    if bool(turns) == (scope != EVERYTHING):
        raise UsageError(
            "cannot forget: it is not clear what. Give turn ids such as t12, or else --session, "
            "--since or --until."
        )
    home, confirm = Home.find(), None if yes else partial(_confirm, folder)
    report = forget_turns(home, folder, scope, turns, dry_run=dry_run, confirm=confirm)
    if as_json:
        print_json({**asdict(report), "dry_run": dry_run})
    else:
        _print_forgotten(report, dry_run=dry_run, is_running=has_run(home, folder))


def _print_forgotten(report: Forgotten, *, dry_run: bool, is_running: bool) -> None:
    say(f"{'Would erase' if dry_run else 'Erased'} {counted(report.turns, 'turn')}.")
    if report.attachments:
        say(f"With them: {counted(len(report.attachments), 'attached file')}.")
    derived = report.derived
    if gone := (*derived.diaries, *derived.preferences):
        say(f"With them: {', '.join(gone)}. The rest of those days is distilled again.")
    if kept := (*derived.kept_layers, *derived.kept_preferences):
        say(f"Profile layers and preferences that may still tell of it: {', '.join(kept)}")
    if report.carried:
        say(
            f"Carried lines that quote it: {', '.join(report.carried)}. "
            "`nezuban carry close` stops their briefing. "
            "To erase one, delete its bullet from the strata below."
        )
    holders = {
        "Strata": report.strata,
        "Saved files": report.files,
        "Backups": report.backups,
        "Agents' transcripts": report.transcripts,
    }
    for label, paths in holders.items():
        if paths:
            say(f"{label} that may still hold the text:")
            click.echo("\n".join(f"  {path}" for path in paths))
    if report.strata:
        say("Those strata are still briefed and searched. Edit them to take it out.")
    if report.turns and is_running:
        say(
            "The running agent may still know it, show it in its pane, and put it in its next note."
        )


def _confirm(folder: MemoryFolder, count: int) -> None:
    what = f"{counted(count, 'turn')} of {folder.name}"
    if not sys.stdin.isatty():
        raise RefusedError(f"cannot erase {what} unasked: this is no terminal. Add --yes.")
    if not click.confirm(f"Erase {what} for good?", err=True):
        raise RefusedError("nothing was erased.")
