"""`queue list`, `queue cancel` and `queue retry`."""

import textwrap
from typing import TypeVar

import click

from nezuban.cli.common import json_option, name_argument, named, print_json, say
from nezuban.control.client import call
from nezuban.errors import UsageError
from nezuban.home import Home
from nezuban.state.queue import QueueEntry
from nezuban.wording import FAILURES
from nezuban_supervisor.tmux.pane import plain_text

T = TypeVar("T")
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
    listed = call(home, "queue_list", dict[str, list[QueueEntry]], name=named(home, name))
    if as_json:
        print_json(listed)
        return
    for entry in listed["messages"]:
        say(f"#{entry.id} " + (f"set aside: {FAILURES[entry.reason]}" if entry.reason else "waits"))
        _print_text(entry)
    if not listed["messages"]:
        say("No message waits.")


@queue.command()
@_name_and_id
@json_option
def cancel(words: tuple[str, ...], *, as_json: bool) -> None:
    """Drop a message, and print its text."""
    entry = _order("queue_cancel", words, QueueEntry)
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
    sent = _order("queue_retry", words, bool)
    if as_json:
        print_json({"sent": sent, "queued": not sent})
    else:
        say("Sent." if sent else "Queued. It goes when the agent is ready.")


def _order(operation: str, words: tuple[str, ...], returns: type[T]) -> T:
    number = words[-1].removeprefix("#")
    if len(words) > 2 or not number.isdecimal():
        raise UsageError("give one message's id, as `nezuban queue list` shows it.")
    home = Home.find()
    name = named(home, words[0] if len(words) == 2 else None)
    return call(home, operation, returns, name=name, number=int(number))


def _print_text(entry: QueueEntry) -> None:
    """Whole and unwrapped, so that it can be copied."""
    click.echo(textwrap.indent(plain_text(entry.text), "  "))
