"""The `routine` commands: prompts that nezuban sends on a schedule."""

import textwrap

import click

from nezuban.app.access import is_person
from nezuban.app.routines import list_routines, list_runs
from nezuban.cli.common import (
    json_option,
    memory_option,
    message_text,
    print_json,
    printable,
    say,
    when,
)
from nezuban.control.client import DaemonClient
from nezuban.control.routines import RoutineEntry, RunEntry
from nezuban.home import Home
from nezuban.wording import FAILURES
from nezuban_memory.folder import MemoryFolder


def _number(_context: click.Context, _option: click.Parameter, text: str | None) -> int | None:
    if text is not None and not (text.removeprefix("#").isdecimal() and len(text) < 18):
        raise click.BadParameter("give a routine's number, as `nezuban routine list` shows it.")
    return None if text is None else int(text.removeprefix("#"))


_id_argument = click.argument("number", metavar="ID", callback=_number)


@click.group()
def routine() -> None:
    """Send a prompt on a schedule, across restarts."""


@routine.command()
@memory_option
@click.option(
    "--at",
    required=True,
    metavar="WHEN",
    help='07:00, "0 7 * * 1-5", 30m, "2027-01-05 09:00", or start (after each restart).',
)
@click.option("--report", is_flag=True, help="Send an alert after each run.")
@click.argument("words", nargs=-1, required=True, metavar="TEXT")
@json_option
def add(
    folder: MemoryFolder, at: str, words: tuple[str, ...], *, report: bool, as_json: bool
) -> None:
    """Add a routine. A TEXT of - is read from standard input."""
    text = message_text(" ".join(words))
    entry = DaemonClient(Home.find()).routine_add(
        folder.name, at, text, by_agent=not is_person(), report=report
    )
    _report("Added", entry, as_json=as_json)


@routine.command("list")
@memory_option
@json_option
def list_(folder: MemoryFolder, *, as_json: bool) -> None:
    """Print each routine, with its next time and last outcome."""
    entries = list_routines(Home.find(), folder)
    if as_json:
        print_json({"routines": entries})
        return
    for entry in entries:
        _show(entry)
    if not entries:
        say(f"No routine. Add one with `nezuban routine add -r {folder.name} --at 07:00 TEXT`.")


@routine.command()
@memory_option
@_id_argument
@json_option
def remove(folder: MemoryFolder, number: int, *, as_json: bool) -> None:
    """Remove a routine and its history, and print its text."""
    entry = DaemonClient(Home.find()).routine_remove(folder.name, number)
    if as_json:
        print_json({"removed": entry})
    else:
        say(f"Removed #{entry.id} ({entry.at}):")
        _print_text(entry)


@routine.command()
@memory_option
@_id_argument
@json_option
def run(folder: MemoryFolder, number: int, *, as_json: bool) -> None:
    """Send a routine once more, as soon as the agent is ready."""
    entry = DaemonClient(Home.find()).routine_run(folder.name, number)
    if as_json:
        print_json({"routine": entry})
    else:
        history = folder.command_line("routine history", str(number))
        say(f"#{number} goes when the agent is ready. See how it went with `{history}`.")


@routine.command()
@memory_option
@_id_argument
@json_option
def pause(folder: MemoryFolder, number: int, *, as_json: bool) -> None:
    """Send a routine no more, until `routine unpause`."""
    entry = DaemonClient(Home.find()).routine_pause(folder.name, number, paused=True)
    _report("Paused", entry, as_json=as_json)


@routine.command()
@memory_option
@_id_argument
@json_option
def unpause(folder: MemoryFolder, number: int, *, as_json: bool) -> None:
    """Go on with a paused routine, from its next slot."""
    entry = DaemonClient(Home.find()).routine_pause(folder.name, number, paused=False)
    _report("Unpaused", entry, as_json=as_json)


@routine.command()
@memory_option
@click.argument("number", metavar="[ID]", required=False, callback=_number)
@click.option("--last", default=20, type=click.IntRange(1, 100_000), metavar="N", help="How many.")
@json_option
def history(folder: MemoryFolder, number: int | None, last: int, *, as_json: bool) -> None:
    """Print how each run went, newest first."""
    runs = list_runs(Home.find(), folder, number, last)
    if as_json:
        print_json({"runs": runs})
        return
    for each in runs:
        what = f"carry on after {each.carries_on}" if each.carries_on else f"#{each.routine}"
        say(f"{what}, {_outcome(each)}")
    if not runs:
        say("Nothing has come due yet.")


def _report(verb: str, entry: RoutineEntry, *, as_json: bool) -> None:
    if as_json:
        print_json({"routine": entry})
    else:
        _show(entry, f"{verb} ")


def _show(entry: RoutineEntry, verb: str = "") -> None:
    facts = [
        entry.state if entry.state != "active" else entry.next and f"next {when(entry.next)}",
        entry.owner == "agent" and "the agent's",
        entry.report and "reports",
        entry.expires and f"until {when(entry.expires)}",
    ]
    say(", ".join([f"{verb}#{entry.id} ({entry.at})", *(fact for fact in facts if fact)]))
    _print_text(entry)
    if entry.last:
        say(f"Last: {_outcome(entry.last)}", indent=2)


def _print_text(entry: RoutineEntry) -> None:
    click.echo(textwrap.indent(printable(entry.text), "  "))


def _outcome(run: RunEntry) -> str:
    why = f" ({FAILURES[run.reason]})" if run.reason else ""
    more = f", in place of {run.skipped} earlier" if run.skipped else ""
    return f"{when(run.due)}{' by hand' * run.by_hand}: {run.outcome}{why}{more}"
