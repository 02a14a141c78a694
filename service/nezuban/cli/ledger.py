"""The `memory` commands, which propose, review and read the ledger's entries."""

import sys
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import TypeVar

import click

from nezuban.app.access import require_person
from nezuban.cli.common import counted, json_option, memory_option, print_json, printable, say
from nezuban.errors import EXPECTED, UsageError, exit_status, explain
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.ledger import candidates, confirmed, render
from nezuban_memory.ledger.entries import Entry, Wording

F = TypeVar("F", bound=Callable[..., object])

_FIELDS = {
    "category": "user, fiction, project or unsure.",
    "title": "Default: the start of the text.",
    "scope": "Where it applies.",
    "exception": "Where it does not.",
    "expires": "The last day on which it holds.",
    "evidence": "What it rests on.",
}
_id_argument = click.argument("number", type=int, metavar="ID")
_ids_argument = click.argument("numbers", type=int, nargs=-1, required=True, metavar="ID...")
_content_option = click.option("--content", help="The new text.")


def _wording_options(command: F) -> F:
    for name, meaning in reversed(_FIELDS.items()):
        command = click.option(f"--{name}", help=meaning)(command)
    return command


def _require_person(doing: str) -> None:
    require_person(
        doing,
        "only the person decides what is confirmed",
        'They can send "approve ID" or "reject ID" as a message, or use their own shell.',
    )


@click.group()
def memory() -> None:
    """Propose, review and read confirmed memory."""


@memory.command()
@click.argument("text", nargs=-1, required=True)
@memory_option
@_wording_options
@click.option("--check", help="What the person should check.")
@click.option("--replaces", type=int, metavar="ID", help="The entry that it would replace.")
@click.option("--removes", type=int, metavar="ID", help="The entry to delete; TEXT says why.")
@json_option
def propose(
    text: tuple[str, ...],
    *,
    folder: MemoryFolder,
    replaces: int | None,
    removes: int | None,
    as_json: bool,
    **fields: str | None,
) -> None:
    """Add a candidate for the person to decide on. Its category is user unless given."""
    wording = Wording(content=" ".join(text), **fields)
    entry = candidates.propose(folder, wording, _now(), replaces=replaces, removes=removes)
    if as_json:
        print_json(entry)
    else:
        say(render.proposed(entry))


@memory.command()
@memory_option
@json_option
def pending(*, folder: MemoryFolder, as_json: bool) -> None:
    """List the candidates, each with the confirmed entries near it."""
    waiting = candidates.list_pending(folder, _now())
    if as_json:
        print_json(waiting)
        return
    parts = (render.render_candidate(each, waiting.near[each.id]) for each in waiting.candidates)
    _show("\n\n".join(parts) or "No candidate waits.", waiting.problems)


@memory.command()
@memory_option
def review(*, folder: MemoryFolder) -> None:
    """Decide on the candidates one by one."""
    _require_person("review")
    waiting = candidates.list_pending(folder, _now())
    _show(f"{counted(len(waiting.candidates), 'candidate')} to review.", waiting.problems)
    for number in [candidate.id for candidate in waiting.candidates]:
        if not _review(folder, number):
            break
    aged = [e for e in confirmed.list_confirmed(folder, _now()).entries if e.expired or e.stale]
    if aged:
        say(f"\nExpired or stale: {', '.join(str(entry.id) for entry in aged)}.")
        say("Renew one with `nezuban memory edit`, or forget it.")


@memory.command()
@_ids_argument
@memory_option
@json_option
def approve(numbers: tuple[int, ...], *, folder: MemoryFolder, as_json: bool) -> int:
    """Confirm candidates."""
    _require_person("approve")

    def one(number: int) -> str:
        return render.outcome(candidates.approve(folder, number, _now()), approved=True)

    return _for_each(numbers, one, "approved", as_json=as_json)


@memory.command()
@_ids_argument
@memory_option
@json_option
def reject(numbers: tuple[int, ...], *, folder: MemoryFolder, as_json: bool) -> int:
    """Drop candidates."""
    _require_person("reject")

    def one(number: int) -> str:
        return render.outcome(candidates.reject(folder, number, _now()), approved=False)

    return _for_each(numbers, one, "rejected", as_json=as_json)


@memory.command()
@_id_argument
@memory_option
@_content_option
@_wording_options
@json_option
def amend(number: int, *, folder: MemoryFolder, as_json: bool, **fields: str | None) -> None:
    """Reword a candidate; with no option, in your editor. It still needs approval."""
    _require_person("amend")
    entry = _reworded(folder, candidates.get_candidate(folder, number, _now()), Wording(**fields))
    _report(entry, as_json=as_json)


@memory.command("list")
@memory_option
@click.option("--category", help="Only user, fiction or project.")
@json_option
def list_(*, folder: MemoryFolder, category: str | None, as_json: bool) -> None:
    """List the confirmed entries and the references."""
    found = confirmed.list_confirmed(folder, _now(), category)
    if as_json:
        print_json(found)
    else:
        _show(render.render_confirmed(found), found.problems)


@memory.command()
@click.argument("name", metavar="ID")
@memory_option
@json_option
def show(name: str, *, folder: MemoryFolder, as_json: bool) -> None:
    """Show a confirmed entry by its id, or a reference by its name."""
    found = confirmed.look_up(folder, name, _now())
    if as_json:
        print_json(found)
    else:
        _show(render.render_found(found))


@memory.command()
@_id_argument
@memory_option
@_content_option
@_wording_options
@json_option
def edit(number: int, *, folder: MemoryFolder, as_json: bool, **fields: str | None) -> None:
    """Reword and renew a confirmed entry; with no option, in your editor."""
    _require_person("edit")
    entry = _reworded(folder, confirmed.get_entry(folder, number, _now()), Wording(**fields))
    _report(entry, as_json=as_json)


@memory.command()
@_ids_argument
@memory_option
@json_option
def forget(numbers: tuple[int, ...], *, folder: MemoryFolder, as_json: bool) -> int:
    """Delete confirmed entries, and show them a last time."""
    _require_person("forget")

    def one(number: int) -> str:
        return f"Forgot {render.render_entry(confirmed.forget(folder, number, _now()))}"

    return _for_each(numbers, one, "forgotten", as_json=as_json)


def _now() -> datetime:
    return datetime.now(UTC)


def _show(text: str, problems: Sequence[str] = ()) -> None:
    for line in printable(text).split("\n"):
        say(line.lstrip(" "), indent=len(line) - len(line.lstrip(" ")))
    for problem in problems:
        click.echo(f"nezuban: {printable(problem)}", err=True)


def _report(entry: Entry, *, as_json: bool) -> None:
    if as_json:
        print_json(entry)
    else:
        _show(render.render_entry(entry))


def _for_each(
    numbers: Sequence[int], act: Callable[[int], str], done: str, *, as_json: bool
) -> int:
    """One id that fails does not stop the others."""
    lines, errors = {}, []
    for number in dict.fromkeys(numbers):
        try:
            lines[number] = act(number)
        except EXPECTED as error:
            errors.append(error)
    for line in () if as_json else lines.values():
        _show(line)
    for failure in errors:
        click.echo(f"nezuban: {explain(failure)}", err=True)
    if as_json:
        faults = {"error": " ".join(map(explain, errors))} if errors else {}
        print_json({done: list(lines), **faults})
    return max(map(exit_status, errors), default=0)


def _reworded(folder: MemoryFolder, entry: Entry, wording: Wording) -> Entry:
    from nezuban.cli.editor import edited

    change = confirmed.edit if entry.confirmed else candidates.amend
    if wording != Wording():
        return change(folder, entry.id, wording, _now(), revision=entry.revision)
    with edited(folder, f"{entry.content}\n") as text:
        return change(folder, entry.id, Wording(content=text), _now(), revision=entry.revision)


def _review(folder: MemoryFolder, number: int) -> bool:
    """Ask until the candidate is decided or skipped. Returns whether to go on to the next."""
    while True:
        waiting = candidates.list_pending(folder, _now())
        entry = next((each for each in waiting.candidates if each.id == number), None)
        if entry is None:
            return True
        _show(f"\n{render.render_candidate(entry, waiting.near[number])}")
        answer = _ask("a approve, r reject, e edit, c category,\ns skip, q quit", "arecsq")
        if answer in "sq":
            return answer == "s"
        try:
            _decide(folder, entry, answer)
        except EXPECTED as error:
            say(explain(error), colour="yellow")


def _decide(folder: MemoryFolder, entry: Entry, answer: str) -> None:
    if answer == "c" or (answer == "a" and entry.category == "unsure" and not entry.removes):
        names = {"u": "user", "f": "fiction", "p": "project"}
        letter = _ask("u user, f fiction, p project", "".join(names))
        entry = _reworded(folder, entry, Wording(category=names[letter]))
    if answer == "e":
        _reworded(folder, entry, Wording())
    if answer in "ar":
        decide = candidates.approve if answer == "a" else candidates.reject
        decided = decide(folder, entry.id, _now(), revision=entry.revision)
        say(render.outcome(decided, approved=answer == "a"))


def _ask(question: str, letters: str) -> str:
    try:
        return str(
            click.prompt(
                question, type=click.Choice(letters, case_sensitive=False), show_choices=False
            )
        )
    except click.Abort:
        if sys.stdin.isatty():
            raise
        raise UsageError(
            "cannot review: no answer came. Use a terminal, or `nezuban memory approve ID`."
        ) from None
