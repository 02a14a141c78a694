"""The `persona` commands, which create and manage companions."""

import sys
from pathlib import Path

import click

from nezuban.app import personas
from nezuban.app.access import require_person
from nezuban.cli.common import json_option, name_argument, print_json, say
from nezuban.cli.observed import given_text, report, show
from nezuban.config.load import load_config
from nezuban.errors import RefusedError, UsageError
from nezuban.home import Home
from nezuban_memory.budget import one_line
from nezuban_memory.files import read_text
from nezuban_memory.persona import read_persona, write_persona


@click.group()
def persona() -> None:
    """Create and manage companions."""
    refuse_to_residents()


def refuse_to_residents() -> None:
    require_person("reach a companion", "a resident may use only its own memory")


@persona.command()
@click.argument("name")
@click.argument("text", required=False)
@click.option("--file", type=click.Path(path_type=Path), help="Read the description from here.")
@json_option
def create(name: str, text: str | None, file: Path | None, *, as_json: bool) -> None:
    """Make a companion. TEXT says who it is."""
    if text is not None and file:
        raise UsageError("cannot use both TEXT and --file. Give one.")
    made = personas.create_persona(Home.find(), name, read_text(file) if file else text)
    step = "" if made.engines else "Give it an engine, as docs/companion.md shows. "
    report(made, f"Made {name}. {step}Talk to it: nezuban chat {name}", as_json=as_json)


@persona.command("list")
@json_option
def list_(*, as_json: bool) -> None:
    """List the companions. The current one has a star."""
    home = Home.find()
    found = personas.list_personas(home, load_config(home, thorough=False))
    if as_json:
        print_json({"personas": found})
        return
    for each in found:
        say(each.name + " *" * each.current)
        show(one_line(each.description, 80))
    if not found:
        say("There is none. Make one: nezuban persona create NAME")


@persona.command()
@name_argument
@click.argument("text", required=False)
@json_option
def edit(name: str | None, text: str | None, *, as_json: bool) -> None:
    """Rewrite who it is, as TEXT or in your editor."""
    home = Home.find()
    folder = personas.persona_folder(home, load_config(home, thorough=False), name)
    with given_text(folder, text, read_persona(folder)) as written:
        write_persona(folder, written)
    report({"name": folder.name}, f"Saved {folder.name}.", as_json=as_json)


@persona.command()
@click.argument("name")
@json_option
def switch(name: str, *, as_json: bool) -> None:
    """Choose the one that answers when none is named."""
    personas.switch_persona(Home.find(), name)
    report({"name": name}, f"`nezuban chat` now talks to {name}.", as_json=as_json)


@persona.command()
@click.argument("name")
@click.argument("target", default=".", type=click.Path(path_type=Path))
@json_option
def export(name: str, target: Path, *, as_json: bool) -> None:
    """Write it, with all that it remembers, to one file.

    TARGET is a new .tar.gz, or a folder for one. Default: here. `nezuban restore` reads it.
    """
    made = personas.export_persona(Home.find(), name, target)
    report(made, f"Exported {name} to\n{made.path}", as_json=as_json)


@persona.command()
@click.argument("name")
@click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
@json_option
def delete(name: str, *, yes: bool, as_json: bool) -> None:
    """Erase it and its whole memory, for good."""
    home = Home.find()
    personas.persona_folder(home, load_config(home, thorough=False), name)
    if not (yes or sys.stdin.isatty()):
        raise RefusedError(f"cannot erase {name} unasked: this is no terminal. Add --yes.")
    if not (yes or click.confirm(f"Erase {name} and all that it remembers?", err=True)):
        raise RefusedError("nothing was erased.")
    personas.delete_persona(home, name)
    report({"deleted": name}, f"Erased {name}.", as_json=as_json)
