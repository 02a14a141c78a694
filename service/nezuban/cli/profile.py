"""The `profile` commands, which read and correct the observed profile."""

import click

from nezuban.cli.common import json_option, memory_option, print_json, say
from nezuban.cli.observed import (
    given_text,
    limit_option,
    only_the_person,
    report,
    show,
    show_changes,
)
from nezuban_memory.distillation import profile as profiles
from nezuban_memory.distillation.questions import recent_changes
from nezuban_memory.folder import MemoryFolder


@click.group()
def profile() -> None:
    """Read and correct what has been observed of you."""


@profile.command("show")
@memory_option
@json_option
def show_(*, folder: MemoryFolder, as_json: bool) -> None:
    """Show the three layers, and your corrections."""
    known = profiles.read_profile(folder)
    if as_json:
        print_json(known)
        return
    say("Observed by a model; not confirmed.")
    for layer in known.layers:
        say(layer.name + " (your words)" * layer.edited)
        show(layer.text or "(empty)")
    for correction in known.corrections:
        show(f"{correction.id} Your answer to: {correction.question}", 0)
        show(correction.text)


@profile.command()
@click.argument("layer", type=click.Choice(profiles.LAYERS, case_sensitive=False))
@click.argument("text", required=False)
@memory_option
@json_option
def edit(layer: str, text: str | None, *, folder: MemoryFolder, as_json: bool) -> None:
    """Rewrite a layer, as TEXT or in your editor.

    From then on, distillation asks before it changes that layer.
    """
    only_the_person()
    present = next(each for each in profiles.read_profile(folder).layers if each.name == layer)
    with given_text(folder, text, present.text) as written:
        known = profiles.edit_layer(folder, layer, written)
    report(known, f"Saved {layer}.", as_json=as_json)


@profile.command()
@click.argument("which", metavar="LAYER|ID")
@memory_option
@json_option
def delete(which: str, *, folder: MemoryFolder, as_json: bool) -> None:
    """Empty a layer, or delete a correction."""
    only_the_person()
    remove = profiles.delete_correction if which[-1:].isdigit() else profiles.clear_layer
    report(remove(folder, which), f"Deleted {which}.", as_json=as_json)


@profile.command()
@memory_option
@limit_option
@json_option
def history(*, folder: MemoryFolder, limit: int, as_json: bool) -> None:
    """List what distillation changed, newest first."""
    changes = recent_changes(folder, limit)
    if as_json:
        print_json({"changes": changes})
        return
    for change in changes:
        say(f"{change.date} {change.state}")
        show_changes([change])
    if not changes:
        say("Nothing has changed yet.")
