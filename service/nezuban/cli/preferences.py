"""The `preferences` commands, which read, trace and correct observed preferences."""

import click

from nezuban.cli.common import counted, json_option, memory_option, print_json, say
from nezuban.cli.observed import given_text, limit_option, only_the_person, report, show
from nezuban_memory.distillation import preferences as tastes
from nezuban_memory.distillation.preference_kinds import Kind
from nezuban_memory.folder import MemoryFolder

_KINDS = click.Choice(["way", "taste"], case_sensitive=False)


@click.group()
def preferences() -> None:
    """Read, trace and correct your observed tastes."""


def _show(preference: tastes.Preference) -> None:
    show(f"{preference.id} {preference.text}", 0)
    show(f"{preference.category}, {preference.intensity}, seen {counted(preference.seen, 'time')}")
    if preference.withheld:
        show("Withheld: a question asks if it ended.")
    elif preference.kind == "way":
        show("A way of working: always briefed.")


@preferences.command("list")
@click.argument("query", nargs=-1)
@memory_option
@click.option("--kind", type=_KINDS, help="Only ways of working, or only tastes.")
@limit_option
@json_option
def list_(
    query: tuple[str, ...], *, folder: MemoryFolder, kind: Kind | None, limit: int, as_json: bool
) -> None:
    """List the newest, or those that match QUERY."""
    found = tastes.list_preferences(folder, " ".join(query), limit, kind=kind)
    if as_json:
        print_json({"preferences": found})
        return
    for preference in found:
        _show(preference)
    if not found:
        say("No preferences.")


@preferences.command("show")
@click.argument("reference", metavar="ID")
@memory_option
@json_option
def show_(reference: str, *, folder: MemoryFolder, as_json: bool) -> None:
    """Trace one back to its diary entries and turns."""
    traced = tastes.trace_preference(folder, reference)
    if as_json:
        print_json(traced)
        return
    _show(traced.preference)
    for source in traced.sources:
        say(f"{source.time:%Y-%m-%d %H:%M} {' '.join(filter(None, (source.diary, *source.turns)))}")
        show(source.note)
    say(f"A turn in full: nezuban detail -r {folder.name} ID")


@preferences.command()
@click.argument("reference", metavar="ID")
@click.argument("text", required=False)
@memory_option
@json_option
def edit(reference: str, text: str | None, *, folder: MemoryFolder, as_json: bool) -> None:
    """Reword one, as TEXT or in your editor."""
    only_the_person()
    present = tastes.trace_preference(folder, reference).preference
    with given_text(folder, text, present.text) as written:
        preference = tastes.edit_preference(folder, reference, written)
    report(preference, f"Saved {preference.id}.", as_json=as_json)


@preferences.command()
@click.argument("reference", metavar="ID")
@click.argument("kind", type=_KINDS)
@memory_option
@json_option
def mark(reference: str, kind: str, *, folder: MemoryFolder, as_json: bool) -> None:
    """Mark one as a way of working, or as a taste.

    A way of working is in every briefing. A taste comes with a prompt that touches it.
    """
    only_the_person()
    preference = tastes.set_kind(folder, reference, kind)
    report(preference, f"Saved {preference.id}.", as_json=as_json)


@preferences.command()
@click.argument("reference", metavar="ID")
@memory_option
@json_option
def delete(reference: str, *, folder: MemoryFolder, as_json: bool) -> None:
    """Delete one. It is not added again in those words."""
    only_the_person()
    gone = tastes.trace_preference(folder, reference).preference
    tastes.delete_preference(folder, reference)
    report({"deleted": gone.id}, f"Deleted {gone.id}: {gone.text}", as_json=as_json)
