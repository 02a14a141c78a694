"""The `queue` commands, which list, cancel and retry the messages that have not gone."""

import textwrap

import click

from nezuban.app.access import named
from nezuban.cli.common import json_option, name_argument, print_json, say
from nezuban.control.client import DaemonClient
from nezuban.errors import UsageError
from nezuban.home import Home
from nezuban.state.queue import QueueEntry
from nezuban.wording import FAILURES
from nezuban_supervisor.tmux.pane import plain_text

_name_and_id = click.argument("words", nargs=-1, required=True, metavar="[NAME] ID")


@click.group()
def queue() -> None:
    """See, cancel and retry the messages that have not gone."""


@queue.command("list")
@name_argument
@json_option
def list_messages(name: str | None, *, as_json: bool) -> None:
    """Print each message that waits or was set aside, oldest first."""
    home = Home.find()
    listed = DaemonClient(home).queue_list(named(home, name))
    if as_json:
        print_json({"messages": listed})
        return
    for entry in listed:
        say(f"#{entry.id} " + (f"set aside: {FAILURES[entry.reason]}" if entry.reason else "waits"))
        _print_text(entry)
    if not listed:
        say("No message waits.")


@queue.command()
@_name_and_id
@json_option
def cancel(words: tuple[str, ...], *, as_json: bool) -> None:
    """Drop a message, and print its text."""
    home = Home.find()
    entry = DaemonClient(home).queue_cancel(*_message(home, words))
    if as_json:
        print_json({"cancelled": entry})
    else:
        say(f"Cancelled #{entry.id}:")
        _print_text(entry)


@queue.command()
@_name_and_id
@json_option
def retry(words: tuple[str, ...], *, as_json: bool) -> None:
    """Try a message that was set aside again."""
    home = Home.find()
    sent = DaemonClient(home).queue_retry(*_message(home, words))
    if as_json:
        print_json({"sent": sent, "queued": not sent})
    else:
        say("Sent." if sent else "Queued. It goes when the agent is ready.")


def _message(home: Home, words: tuple[str, ...]) -> tuple[str | None, int]:
    """The resident and the id that `[NAME] ID` names."""
    number = words[-1].removeprefix("#")
    if len(words) > 2 or not number.isdecimal():
        raise UsageError("give one message's id, as `nezuban queue list` shows it.")
    return named(home, words[0] if len(words) == 2 else None), int(number)


def _print_text(entry: QueueEntry) -> None:
    """Whole and unwrapped, so that it can be copied."""
    click.echo(textwrap.indent(plain_text(entry.text), "  "))
