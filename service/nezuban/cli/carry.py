"""The `carry` commands, which list and steer the lines that every briefing carries."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import TypeVar

import click
import msgspec

from nezuban.app.access import require_person
from nezuban.cli.common import json_option, memory_option, print_json, printable, say
from nezuban.cli.observed import given_text
from nezuban_memory.carry import editing as steering
from nezuban_memory.carry.reading import find_line, read_carried
from nezuban_memory.carry.records import Line
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.strata.reading import why_unreadable
from nezuban_memory.strata.records import SECTIONS, Kind
from nezuban_memory.strata.sections import ALL_HEADINGS, section_of

F = TypeVar("F", bound=Callable[..., object])

_ids_argument = click.argument("references", nargs=-1, required=True, metavar="ID...")


def _kind(_context: click.Context, _option: click.Parameter, text: str | None) -> Kind | None:
    """A kind, or its heading in either language."""
    kinds = {section: kind for kind, section in SECTIONS.items()}
    if text is None or (section := section_of(text)) in kinds:
        return kinds[section] if text and section else None
    raise click.BadParameter(f'"{text}" is no kind. Use one of: {", ".join(SECTIONS)}.')


def _kind_option(meaning: str) -> Callable[[F], F]:
    metavar = f"[{'|'.join(SECTIONS)}]"
    return click.option("--kind", callback=_kind, metavar=metavar, help=meaning)


def _require_person() -> None:
    require_person(
        "change the carried lines",
        "it would count as the person's word",
        "Add or close them in your next handover.",
    )


@click.group()
def carry() -> None:
    """Read and steer the lines that every briefing carries."""


@carry.command("list")
@memory_option
@_kind_option("Only that kind.")
@click.option("--all", "closed_too", is_flag=True, help="Closed lines too.")
@json_option
def list_(*, folder: MemoryFolder, kind: Kind | None, closed_too: bool, as_json: bool) -> None:
    """List the open lines, oldest first."""
    carried = read_carried(folder)
    lines = [
        line
        for line in (carried.lines if closed_too else carried.open)
        if kind in {None, line.kind}
    ]
    for name in carried.unreadable:
        click.secho(printable(f"! {why_unreadable(folder, name)}"), fg="yellow", err=True)
    if as_json:
        print_json({"lines": [_fields(line, closing=closed_too) for line in lines]})
        return
    for each, section in SECTIONS.items():
        if own := [line for line in lines if line.kind == each]:
            click.secho(ALL_HEADINGS[section][folder.language], bold=True)
            for line in own:
                _show(line, indent=2)
    if not folder.carry:
        say("No lines are carried: its table in config.toml has `carry = false`.")
    elif not lines:
        say("No carried lines. Each night adds some; `nezuban carry add` adds your own.")


@carry.command()
@click.argument("text", nargs=-1, required=True)
@memory_option
@_kind_option("Default: decision.")
@json_option
def add(text: tuple[str, ...], *, folder: MemoryFolder, kind: Kind | None, as_json: bool) -> None:
    """Add a line. The agent has it from its next briefing on."""
    _require_person()
    with given_text(folder, " ".join(text), "") as written:
        line = steering.add_line(folder, kind or "decision", written, _now())
    _report_one(line, f"Carried as a {line.kind}:", as_json=as_json)


@carry.command()
@click.argument("reference", metavar="ID")
@click.argument("text", nargs=-1)
@memory_option
@_kind_option("Make it that kind.")
@json_option
def edit(
    reference: str, text: tuple[str, ...], *, folder: MemoryFolder, kind: Kind | None, as_json: bool
) -> None:
    """Reword a line, as TEXT or in your editor. It keeps its id."""
    _require_person()
    present = find_line(folder, read_carried(folder), reference).text
    with given_text(folder, " ".join(text) or (present if kind else None), present) as written:
        line = steering.edit_line(folder, reference, _now(), text=written, kind=kind)
    _report_one(line, f"Carried as a {line.kind}:", as_json=as_json)


@carry.command()
@_ids_argument
@memory_option
@click.option("--why", "--reason", default="", metavar="TEXT", help="Why they no longer hold.")
@json_option
def close(references: tuple[str, ...], *, folder: MemoryFolder, why: str, as_json: bool) -> None:
    """Stop carrying lines. They stay in their strata, and in search."""
    _require_person()
    _report(steering.close_lines(folder, references, _now(), why), "Closed:", as_json=as_json)


@carry.command()
@_ids_argument
@memory_option
@json_option
def reopen(references: tuple[str, ...], *, folder: MemoryFolder, as_json: bool) -> None:
    """Carry closed lines again."""
    _require_person()
    _report(steering.reopen_lines(folder, references, _now()), "Open:", as_json=as_json)


@carry.command()
@click.argument("reference", metavar="ID")
@memory_option
@click.option("--category", default="project", help="project (default), user, fiction or unsure.")
@json_option
def propose(reference: str, *, folder: MemoryFolder, category: str, as_json: bool) -> None:
    """Make a line a candidate for the ledger."""
    from nezuban_memory.ledger import candidates, render
    from nezuban_memory.ledger.entries import Wording

    line = find_line(folder, read_carried(folder), reference)
    evidence = f"{line.id}, {line.date} ({line.stratum})"
    wording = Wording(content=line.text, category=category, evidence=evidence)
    entry = candidates.propose(folder, wording, _now())
    if as_json:
        print_json(entry)
    else:
        say(render.proposed(entry))


def _fields(line: Line, *, closing: bool) -> dict[str, object]:
    names = ("id", "kind", "date", "text", *(["closed"] if closing else []))
    return {name: value for name, value in msgspec.structs.asdict(line).items() if name in names}


def _show(line: Line, indent: int) -> None:
    say(printable(f"{line.id} {line.date} {line.text}"), indent=indent)
    if line.closed:
        say(printable(f"closed {line.closed.date}: {line.closed.why}"), indent=indent + 2)


def _report_one(line: Line, words: str, *, as_json: bool) -> None:
    if as_json:
        print_json(_fields(line, closing=False))
    else:
        _report([line], words, as_json=False)


def _report(lines: Sequence[Line], words: str, *, as_json: bool) -> None:
    if as_json:
        print_json({"lines": [_fields(line, closing=True) for line in lines]})
        return
    say(words)
    for line in lines:
        _show(line, indent=2)


def _now() -> datetime:
    return datetime.now(UTC)
