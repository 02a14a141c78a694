"""The `handoff` commands, which show a session's handoff or start its successor."""

import os
import signal
from pathlib import Path

import click

from nezuban.app.access import choose_memory, own_resident
from nezuban.cli.common import json_option, print_json, printable
from nezuban.home import Home
from nezuban_memory.folder import MemoryFolder

_source_option = click.option(
    "-r",
    "--resident",
    "names",
    metavar="NAME",
    multiple=True,
    help="A resident, or the path of a hooked project. Default: this folder.",
)
_session_option = click.option(
    "--session", metavar="ID", help="Default: the one that left a baton, or else the latest."
)


@click.group()
def handoff() -> None:
    """Pass a session's memory to a successor."""


@handoff.command()
@_source_option
@_session_option
@json_option
def show(names: tuple[str, ...], session: str | None, *, as_json: bool) -> None:
    """Print what a successor would be given. It takes no baton."""
    from nezuban.handoff.successor import compose_handoff

    home = Home.find()
    found = compose_handoff(home, _source(home, names), session)
    if as_json:
        print_json(found)
    else:
        click.echo(printable(found.briefing), nl=False)


@handoff.command("continue")
@click.argument("arguments", nargs=-1)
@click.option(
    "--agent",
    required=True,
    help="claude, codex, gemini, cursor, grok, opencode, or any program that takes a prompt.",
)
@_source_option
@_session_option
def continue_(
    arguments: tuple[str, ...], agent: str, names: tuple[str, ...], session: str | None
) -> None:
    """Start a successor here, with the handoff as its first prompt.

    ARGUMENTS, after --, go to the agent.
    """
    from nezuban.handoff.successor import compose_handoff, spend_baton, successor_command

    home = Home.find()
    folder = _source(home, names)
    found = compose_handoff(home, folder, session)
    command = successor_command(folder, found, agent, arguments)
    if Path(folder.name).is_absolute():
        os.chdir(folder.name)
    spend_baton(home, found.session)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and exec would pass that on
    os.execv(command[0], command)  # noqa: S606 - the agent takes this terminal over


def _source(home: Home, names: tuple[str, ...]) -> MemoryFolder:
    return choose_memory(home, names or [own_resident(home) or "."])
