"""`skip`, `pause` and `unpause`."""

import click

from nezuban.cli.common import duration, json_option, name_argument, named, print_json, say, when
from nezuban.control.client import call
from nezuban.control.status import ResidentStatus
from nezuban.home import Home


def _change(operation: str, name: str | None, *, as_json: bool, **arguments: object) -> None:
    home = Home.find()
    resident = call(home, operation, ResidentStatus, name=named(home, name), **arguments)
    if as_json:
        print_json(resident)
    elif resident.next_rollover:
        say(f"The next rollover of {resident.name} is on {when(resident.next_rollover)}.")
    elif resident.paused:
        say(f"{resident.name} is paused until `nezuban unpause {resident.name}`.")
    else:
        say(f"{resident.name} has no rollover scheduled.")


@click.command()
@name_argument
@json_option
def skip(name: str | None, *, as_json: bool) -> None:
    """Leave out the next scheduled rollover."""
    _change("pause", name, as_json=as_json, seconds=None, one_slot=True)


@click.command()
@name_argument
@click.option("--for", "seconds", callback=duration, metavar="TIME", help="As in 3d.")
@json_option
def pause(name: str | None, seconds: float | None, *, as_json: bool) -> None:
    """Begin no rollover by the clock until `unpause`."""
    _change("pause", name, as_json=as_json, seconds=seconds, one_slot=False)


@click.command()
@name_argument
@json_option
def unpause(name: str | None, *, as_json: bool) -> None:
    """Undo `pause` and `skip`."""
    _change("unpause", name, as_json=as_json)
