"""The `diary` commands, which read and edit diary entries."""

import re
from datetime import UTC, datetime

import click

from nezuban.cli.common import json_option, memory_option, print_json, say
from nezuban.cli.observed import given_text, limit_option, only_the_person, report, show
from nezuban_memory.archive.scope import parse_period
from nezuban_memory.budget import one_line
from nezuban_memory.distillation import diary as diaries
from nezuban_memory.folder import MemoryFolder


@click.group()
def diary() -> None:
    """Read and edit the diary."""


@diary.command("list")
@memory_option
@limit_option
@json_option
def list_(*, folder: MemoryFolder, limit: int, as_json: bool) -> None:
    """List entries, newest first."""
    entries = diaries.read_diary(folder, limit=limit)
    if as_json:
        print_json({"entries": entries})
        return
    for entry in entries:
        say(f"{entry.id} {entry.date}")
        show(one_line(entry.text, 80))
    if not entries:
        say("The diary is empty. `nezuban distill` writes it.")


@diary.command("show")
@click.argument("which", required=False, metavar="[DATE|ID]")
@memory_option
@json_option
def show_(which: str | None, *, folder: MemoryFolder, as_json: bool) -> None:
    """Show a day, or one entry. Default: the latest day."""
    if which is None:
        entries = diaries.read_diary(folder, next(iter(diaries.diary_days(folder)), None))
    elif re.fullmatch(r"[dD]\d+|\d{1,7}", which):
        entries = [diaries.read_entry(folder, which)]
    else:
        day = parse_period(which, datetime.now(UTC).astimezone(folder.zone))[0].date()
        entries = diaries.read_diary(folder, day)
    if as_json:
        print_json({"entries": entries})
        return
    for entry in reversed(entries):
        show(f"{entry.id} {entry.date}\n\n{entry.text}\n", 0)
        if entry.change:
            show(f"Change ({entry.level}): {entry.change}", 0)
    if not entries:
        say("There is no entry. See `nezuban diary list`.")


@diary.command()
@click.argument("reference", metavar="ID")
@click.argument("text", required=False)
@memory_option
@json_option
def edit(reference: str, text: str | None, *, folder: MemoryFolder, as_json: bool) -> None:
    """Rewrite an entry, as TEXT or in your editor."""
    only_the_person()
    with given_text(folder, text, diaries.read_entry(folder, reference).text) as written:
        entry = diaries.edit_entry(folder, reference, written)
    report(entry, f"Saved {entry.id}.", as_json=as_json)


@diary.command()
@click.argument("reference", metavar="ID")
@memory_option
@json_option
def delete(reference: str, *, folder: MemoryFolder, as_json: bool) -> None:
    """Delete an entry. Its turns and preferences stay."""
    only_the_person()
    entry = diaries.read_entry(folder, reference)
    diaries.delete_entry(folder, reference)
    report({"deleted": entry.id}, f"Deleted {entry.id}.", as_json=as_json)
