"""Commands on a resident's pane: `attach`, `screen` and `send`."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from nezuban.app.access import find_resident, is_person, named
from nezuban.cli.common import json_option, message_text, name_argument, print_json, say
from nezuban.config.load import load_config
from nezuban.control.client import DaemonClient
from nezuban.errors import UsageError
from nezuban.home import Home

if TYPE_CHECKING:
    from nezuban.app.panes import ResidentPane


def _find_pane(name: str | None) -> "ResidentPane":
    from nezuban.app.panes import find_pane

    home = Home.find()
    return find_pane(home, find_resident(home, name).name)


@click.command()
@name_argument
def attach(name: str | None) -> None:
    """Open a resident's terminal. Your tmux prefix and then d leaves it running."""
    from nezuban.app.panes import bring_habits
    from nezuban_supervisor.errors import TmuxError

    pane = _find_pane(name)
    if not sys.stdin.isatty():
        raise UsageError("cannot attach: this is not a terminal. Use `nezuban screen` to look.")
    try:
        bring_habits(Home.find())
    except TmuxError as error:
        say(f"Your tmux keys were not applied: {error}", colour="yellow")
    command = pane.attach_command()
    environment = {key: value for key, value in os.environ.items() if key != "TMUX"}
    os.execve(command[0], command, environment)  # noqa: S606


@click.command()
@name_argument
@click.option("--raw", is_flag=True, help="Keep the styles, as `classify` wants them.")
@json_option
def screen(name: str | None, *, raw: bool, as_json: bool) -> None:
    """Print what a resident's pane shows."""
    pane = _find_pane(name)
    shown, facts = pane.screen(), pane.facts
    text = shown.raw if raw else shown.text
    if as_json:
        print_json(
            {"screen": text, "title": shown.title, "width": facts.width, "height": facts.height}
        )
    else:
        click.echo(text, color=True)


def _with_files(home: Home, name: str | None, text: str, files: tuple[Path, ...]) -> str:
    from nezuban.app.attachments import upload_files
    from nezuban_memory.transcripts.attached import with_references

    config, resident = load_config(home, thorough=False), find_resident(home, name).name
    return with_references(text, upload_files(home, config, resident, files))


# With no short option, a text that begins with a hyphen is taken whole.
@click.command(context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]})
@click.argument("words", nargs=-1, metavar="[NAME] TEXT")
@click.option("--queue", is_flag=True, help="If it cannot go now, keep it until it can.")
@click.option("--command", is_flag=True, help="Let the agent run a leading / or ! as a command.")
@click.option(
    "--attach",
    "files",
    multiple=True,
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Send a photo or a file with it. Repeat for more.",
)
@json_option
def send(
    words: tuple[str, ...], *, files: tuple[Path, ...], queue: bool, command: bool, as_json: bool
) -> None:
    """Send a prompt, only into a box that is ready.

    A TEXT of - is read from standard input. With --attach, TEXT may be left out.
    """
    home = Home.find()
    if len(words) > 2:
        raise UsageError('give one name and one text, in quotes: nezuban send NAME "the text".')
    if not words or (len(words) == 1 and words[0] in load_config(home, thorough=False).residents):
        if not files:
            example = " ".join(["nezuban send", *words, '"hello"'])
            raise UsageError(f"there is nothing to send. Add the text: {example}.")
        words = (*words, "")
    name = named(home, words[0] if len(words) == 2 else None)
    text = message_text(words[-1])
    if files:
        text = _with_files(home, name, text, files)
    sent = DaemonClient(home).send(name, text, command=command, queue=queue, may_decide=is_person())
    if as_json:
        print_json({"sent": sent, "queued": not sent})
    else:
        say("Sent." if sent else "Queued. It goes when the agent is ready.")
