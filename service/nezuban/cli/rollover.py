"""`flush-now`, `stop`, `reopen` and `history`."""

import re

import click
from msgspec.structs import replace

from nezuban.cli import records
from nezuban.cli.common import (
    duration,
    json_option,
    name_argument,
    named,
    open_memory,
    print_json,
    say,
)
from nezuban.control.client import order_rollover
from nezuban.errors import UsageError
from nezuban.home import Home
from nezuban.memory import own_resident
from nezuban.state.journal import Journal, Record, record_of
from nezuban.state.store import Store
from nezuban_memory.carry.folding import Carried
from nezuban_memory.carry.reading import readable_carried
from nezuban_supervisor.rollover.state import Order, Trigger

timeout_option = click.option(
    "--timeout",
    callback=duration,
    metavar="TIME",
    help="Bound the wait and the flush together, as in 30s. Default: the resident's flush_timeout.",
)
force_option = click.option(
    "--force", is_flag=True, help="If the flush is unconfirmed, write a rescue stratum and go on."
)


def _carry_out(name: str | None, order: Order, *, as_json: bool) -> Record | None:
    home = Home.find()
    name = named(home, name)
    # The agent's turn cannot end while it waits for this very command.
    inside = name is not None and name == own_resident(home)
    name, identifier = order_rollover(home, name, replace(order, from_inside=inside))
    if inside or not identifier:
        stopping = order.trigger is Trigger.STOP
        if as_json:
            print_json({"queued": True} if identifier else {"stopped": stopping})
        elif identifier:
            say("Queued. It begins when this turn has ended.")
        else:
            say(f"{name} is {'stopped' if stopping else 'starting'}.")
        return None
    record = records.follow(home, name, identifier, live=not as_json)
    if as_json:
        print_json(record)
    else:
        records.tell(name, record)
    return record


@click.command("flush-now")
@name_argument
@timeout_option
@force_option
@click.option("--no-restart", is_flag=True, help="Only save.")
@json_option
def flush_now(
    name: str | None, timeout: float | None, *, force: bool, no_restart: bool, as_json: bool
) -> int:
    """Save, verify, restart and brief, now."""
    order = Order(timeout=timeout, force=force, restart=not no_restart)
    record = _carry_out(name, order, as_json=as_json)
    return records.exit_status(record) if record else 0


@click.command()
@name_argument
@timeout_option
@force_option
@json_option
def stop(name: str | None, timeout: float | None, *, force: bool, as_json: bool) -> int:
    """Flush a resident, then stop it until `start`."""
    order = Order(trigger=Trigger.STOP, timeout=timeout, force=force)
    record = _carry_out(name, order, as_json=as_json)
    return records.exit_status(record) if record and not record.stopped else 0


@click.command()
@click.argument("words", nargs=-1, required=True, metavar="[NAME] SESSION")
@timeout_option
@force_option
@json_option
def reopen(words: tuple[str, ...], timeout: float | None, *, force: bool, as_json: bool) -> int:
    """Flush, then restart in an earlier session, by its id."""
    from nezuban_memory.stats import get_session

    if len(words) > 2 or not re.fullmatch(r"\w[\w.-]*", words[-1]):
        raise UsageError(
            "give a session's id, after the resident's name. `nezuban stats` lists them."
        )
    folder = open_memory(Home.find(), words[0] if len(words) == 2 else None)
    session = get_session(folder, words[-1])
    if session is None:
        raise UsageError(
            f'{folder.name} has no session "{words[-1]}". '
            f"`nezuban stats -r {folder.name}` lists them."
        )
    order = Order(trigger=Trigger.RESUME, resume=session.id, timeout=timeout, force=force)
    record = _carry_out(folder.name, order, as_json=as_json)
    return records.exit_status(record) if record else 0


@click.command()
@name_argument
@click.option("--limit", type=click.IntRange(1), help="How many. Default: 20, or all with --json.")
@json_option
def history(name: str | None, limit: int | None, *, as_json: bool) -> None:
    """List past rollovers, newest first."""
    home = Home.find()
    folder = open_memory(home, name)
    found = []
    if home.state.exists():
        found = Journal(Store(home.state), folder.name).newest(limit or (-1 if as_json else 20))
    carried = readable_carried(folder) if any(each.strata for each in found) else Carried()
    rollovers = [record_of(each, folder.zone, carried.changes_in(each.strata)) for each in found]
    if as_json:
        print_json({"rollovers": rollovers})
        return
    if not rollovers:
        say(f"{folder.name} has had no rollover yet. Try `nezuban flush-now {folder.name}`.")
    for record in rollovers:
        say(records.summary(record))
        for line in (*record.strata, *filter(None, [records.lines_summary(record), record.error])):
            say(line, indent=2)
