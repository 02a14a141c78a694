"""Commands that order and list rollovers: `flush-now`, `stop`, `reopen` and `history`."""

import re

import click

from nezuban.app import rollovers
from nezuban.app.access import find_resident
from nezuban.app.switching import check_reopenable
from nezuban.cli import records
from nezuban.cli.common import (
    duration,
    json_option,
    name_argument,
    print_json,
    say,
)
from nezuban.errors import UsageError
from nezuban.home import Home
from nezuban.state.journal import Record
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
    placed = rollovers.place_order(home, name, order)
    name, identifier = placed.ordered
    if not placed.can_be_followed:
        stopping = order.trigger is Trigger.STOP
        if as_json:
            print_json({"queued": True} if identifier else {"stopped": stopping})
        elif identifier:
            say("Queued. It begins when this turn has ended.")
        else:
            say(f"{name} is {'stopped' if stopping else 'starting'}.")
        return None
    record = rollovers.follow(home, placed.ordered, None if as_json else records.StepPrinter())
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
    return rollovers.exit_status(record) if record else 0


@click.command()
@name_argument
@timeout_option
@force_option
@json_option
def stop(name: str | None, timeout: float | None, *, force: bool, as_json: bool) -> int:
    """Flush a resident, then stop it until `start`."""
    order = Order(trigger=Trigger.STOP, timeout=timeout, force=force)
    record = _carry_out(name, order, as_json=as_json)
    return rollovers.exit_status(record) if record and not record.stopped else 0


@click.command()
@click.argument("words", nargs=-1, required=True, metavar="[NAME] SESSION")
@timeout_option
@force_option
@json_option
def reopen(words: tuple[str, ...], timeout: float | None, *, force: bool, as_json: bool) -> int:
    """Flush, then restart in an earlier session, by its id."""
    if len(words) > 2 or not re.fullmatch(r"\w[\w.-]*", words[-1]):
        raise UsageError(
            "give a session's id, after the resident's name. `nezuban stats` lists them."
        )
    folder = find_resident(Home.find(), words[0] if len(words) == 2 else None)
    order = rollovers.reopening(folder, words[-1], Order(timeout=timeout, force=force))
    check_reopenable(Home.find(), folder, words[-1])
    record = _carry_out(folder.name, order, as_json=as_json)
    return rollovers.exit_status(record) if record else 0


@click.command()
@name_argument
@click.option("--limit", type=click.IntRange(1), help="How many. Default: 20, or all with --json.")
@json_option
def history(name: str | None, limit: int | None, *, as_json: bool) -> None:
    """List past rollovers, newest first."""
    home = Home.find()
    folder = find_resident(home, name)
    found = rollovers.history(home, folder, limit or (None if as_json else 20))
    if as_json:
        print_json({"rollovers": found})
        return
    if not found:
        say(f"{folder.name} has had no rollover yet. Try `nezuban flush-now {folder.name}`.")
    for record in found:
        say(records.summary(record))
        details = [records.lines_summary(record), *records.work_summary(record), record.error]
        for line in (*record.strata, *filter(None, details)):
            say(line, indent=2)
