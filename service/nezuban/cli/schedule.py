"""Commands that hold back scheduled rollovers: `skip`, `pause` and `unpause`."""

import click

from nezuban.app.access import named
from nezuban.cli.common import duration, json_option, name_argument, print_json, say, when
from nezuban.control.client import DaemonClient
from nezuban.control.status import ResidentStatus
from nezuban.home import Home


def _tell_next(resident: ResidentStatus, *, as_json: bool) -> None:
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
    home = Home.find()
    resident = DaemonClient(home).pause(named(home, name), None, one_slot=True)
    _tell_next(resident, as_json=as_json)


@click.command()
@name_argument
@click.option("--for", "seconds", callback=duration, metavar="TIME", help="As in 3d.")
@json_option
def pause(name: str | None, seconds: float | None, *, as_json: bool) -> None:
    """Begin no rollover by the clock until `unpause`."""
    home = Home.find()
    resident = DaemonClient(home).pause(named(home, name), seconds, one_slot=False)
    _tell_next(resident, as_json=as_json)


@click.command()
@name_argument
@json_option
def unpause(name: str | None, *, as_json: bool) -> None:
    """Undo `pause` and `skip`."""
    home = Home.find()
    resident = DaemonClient(home).unpause(named(home, name))
    _tell_next(resident, as_json=as_json)
