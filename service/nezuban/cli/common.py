"""Options and printing that many commands share."""

import functools
import os
import re
import sys
import textwrap
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any, TypeVar, cast

import click
import msgspec

from nezuban.app.access import choose_memory, is_person
from nezuban.config.load import load_config
from nezuban.durations import parse_duration
from nezuban.home import Home
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.limits import MESSAGE

F = TypeVar("F", bound=Callable[..., object])
_ALL = "nezuban.all"

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON value.")
name_argument = click.argument("name", required=False)


def message_text(argument: str) -> str:
    """The text of a prompt, as given or, for "-", from standard input."""
    piped = argument == "-"
    data = MESSAGE.read(sys.stdin.buffer, "standard input") if piped else os.fsencode(argument)
    return data.decode("utf-8-sig", "replace")


def duration(_context: click.Context, _option: click.Parameter, text: str | None) -> float | None:
    """The callback of an option that takes a length of time; a bare number is seconds."""
    try:
        return (
            None if text is None else float(parse_duration(f"{text}s" if text.isdigit() else text))
        )
    except ValueError as error:
        raise click.BadParameter(str(error)) from error


def resident_option(
    parameter: str, choose: Callable[[click.Context, tuple[str, ...]], object] | None = None
) -> Callable[[F], F]:
    """Adds -r, and passes the names that it was given, or what `choose` makes of them."""
    return click.option(
        "-r",
        "--resident",
        parameter,
        metavar="NAME",
        multiple=True,  # else a second -r would silently replace the first
        callback=lambda context, _option, names: choose(context, names) if choose else names,
        help="A resident, or the path of a hooked project.",
    )


def _memory_option(*, new: bool) -> Callable[[F], F]:
    return resident_option("folder", lambda _, names: choose_memory(Home.find(), names, new=new))


def memory_or_all_option(what: str) -> Callable[[F], F]:
    """Adds -r and --all, whose help is `what`. With --all, `folder` is None."""

    def choose(context: click.Context, names: tuple[str, ...]) -> MemoryFolder | None:
        if not context.meta[_ALL]:
            return choose_memory(Home.find(), names)
        if names and is_person():  # a resident is refused by the operation, with the reason
            raise click.UsageError("cannot use --all with -r. Give one of them.", context)
        return None

    everyone = click.option(
        "--all",
        is_flag=True,
        is_eager=True,  # -r needs it
        expose_value=False,
        callback=lambda context, _option, given: context.meta.update({_ALL: given}),
        help=what,
    )
    return lambda command: resident_option("folder", choose)(everyone(command))


def memory_option(command: F) -> F:
    """Adds -r, and passes the memory that it names as `folder`."""
    return _memory_option(new=False)(command)


def new_memory_option(command: F) -> F:
    """The same, for a command that can give a project its first memory."""
    return _memory_option(new=True)(command)


def scope_options(command: F) -> F:
    """Adds --session, --since and --until, and passes them as `scope`. It needs `folder`."""

    @click.option("--session", metavar="ID", help="Only this session; the id's start will do.")
    @click.option("--since", metavar="TIME", help="From: 2026-07-16, 14:30, yesterday, 3h.")
    @click.option("--until", metavar="TIME", help="Up to and including that day or minute.")
    @functools.wraps(command)
    def scoped(folder: MemoryFolder | None, **given: Any) -> object:  # noqa: ANN401
        from nezuban_memory.archive.scope import parse_scope

        limits = {key: given.pop(key) for key in ("session", "since", "until")}
        zone = (folder or load_config(Home.find(), thorough=False)).zone
        scope = parse_scope(zone, datetime.now(UTC), **limits)
        return command(folder=folder, scope=scope, **given)

    return cast("F", scoped)


def print_json(value: object) -> None:
    click.echo(msgspec.json.encode(value, enc_hook=str))


def say(text: str, *, indent: int = 0, colour: str | None = None) -> None:
    """Print a paragraph, wrapped to the terminal so that it reads well on a phone."""
    click.secho(laid_out(text, indent), fg=colour)


def laid_out(text: str, indent: int) -> str:
    """A paragraph as `say` prints it."""
    if sys.stdout.isatty():
        from shutil import get_terminal_size

        from nezuban.cli.wrapping import wrap

        text = wrap(text, max(get_terminal_size().columns - indent, 20))
    return textwrap.indent(text, " " * indent)


def when(moment: datetime) -> str:
    return f"{moment:%a %d %b %H:%M}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def spell_size(size: int) -> str:
    return f"{size / 1e6:,.1f} MB" if size >= 1e6 else f"{size / 1e3:.1f} kB"


def printable(text: str) -> str:
    """Without the control characters by which remembered text could steer a terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "", text)
