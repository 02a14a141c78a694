"""Says how residents stand once a command has started them, and what to do next."""

import sys
from collections.abc import Sequence

import click

from nezuban.app import residents
from nezuban.app.panes import detach_keys
from nezuban.cli.common import laid_out, print_json, printable, say, when
from nezuban.config.load import load_config
from nezuban.control.status import ResidentStatus
from nezuban.home import Home


def welcome(home: Home, shown: Sequence[ResidentStatus], *, as_json: bool, **more: object) -> int:
    config = load_config(home)
    down = [resident for resident in shown if resident.state in {"backoff", "failed"}]
    if as_json:
        print_json({"residents": shown, **more})
    for resident in () if as_json else shown:
        name = resident.name
        say(f"{name} ({resident.agent}, in {resident.dir}) is {resident.state}.")
        for notice in resident.notices:
            say(notice.text, indent=2, colour="yellow")
        if resident in down:
            continue
        if resident.state == "stopped":
            say(f"Start it: nezuban start {name}", indent=2)
            continue
        for step in residents.first_steps(home, config, name):
            say(f"Once, by hand: {step}", indent=2, colour="yellow")
        if resident.next_rollover:
            say(
                f"On {when(resident.next_rollover)} it is asked to save, then restarted and "
                "given its notes back.",
                indent=2,
            )
        say(f"Talk to it: nezuban attach {name}", indent=2)
        say(f"Leave it running: {detach_keys(home)}", indent=2)
        say(f"Try a night now: nezuban flush-now {name}", indent=2)
    for resident in down:
        last = (resident.last_output or "").strip().rpartition("\n")[2]
        click.echo(f"nezuban: {resident.name} did not stay up: {last}", err=True)
    return 1 if down else 0


def tell(text: str, colour: str | None = None, *, indent: int = 0) -> None:
    """Say a step on the way. It goes to standard error, which leaves --json its one value."""
    click.secho(laid_out(printable(text), indent), fg=colour, err=True)


def agrees(question: str) -> bool:
    """No, unless the person can both see the question and answer it."""
    can_ask = sys.stdin.isatty() and sys.stderr.isatty()
    return can_ask and click.confirm(question, default=True, err=True)
