"""What the commands on the diary, the profile and preferences share."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import click

from nezuban.app.access import require_person
from nezuban.cli.common import print_json, printable, say
from nezuban_memory.distillation.questions import Change
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.limits import MESSAGE

limit_option = click.option(
    "--limit", type=click.IntRange(1, 10**6), default=20, help="How many. Default: 20."
)


def only_the_person() -> None:
    require_person("do that", "it counts as the person's word")


@contextmanager
def given_text(folder: MemoryFolder, text: str | None, present: str) -> Iterator[str]:
    """The argument, standard input for "-", or else what the editor makes of the present text."""
    from nezuban.cli.editor import edited
    from nezuban_memory.files import as_text

    if text is None:
        with edited(folder, present) as written:
            yield written
    else:
        yield as_text(MESSAGE.read(sys.stdin.buffer, "standard input")) if text == "-" else text


def show(text: str, indent: int = 2) -> None:
    say(printable(text), indent=indent)


def show_changes(changes: Iterable[Change]) -> None:
    for change in changes:
        if change.before:
            show(f"- {change.subject}: {change.before}")
        show(f"+ {change.subject}: {change.after}")


def report(value: object, words: str, *, as_json: bool) -> None:
    if as_json:
        print_json(value)
    else:
        show(words, 0)
