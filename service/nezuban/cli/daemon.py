"""Commands on the daemon itself: `daemon`, `reload` and `logs`."""

import time
from datetime import datetime

import click

from nezuban.app.access import find_resident
from nezuban.app.logs import Entry, LogReader
from nezuban.cli.common import json_option, name_argument, print_json, say
from nezuban.config.load import load_config
from nezuban.control.client import DaemonClient
from nezuban.daemon.footprint import slim_down
from nezuban.errors import UsageError
from nezuban.home import Home


@click.command()
def daemon() -> None:
    """Run the daemon in the foreground."""
    slim_down()
    from nezuban.daemon.main import run_daemon

    run_daemon(Home.find())


@click.command()
def reload() -> None:
    """Check config.toml, and have the daemon take it up now."""
    home = Home.find()
    load_config(home)
    DaemonClient(home).reload()
    say("Reloaded. A changed command, dir or env applies at the agent's next start.")


@click.command()
@name_argument
@click.option("-n", "--lines", default=50, type=click.IntRange(1), help="How many. Default: 50.")
@click.option("-f", "--follow", is_flag=True, help="Keep printing new lines.")
@json_option
def logs(name: str | None, lines: int, *, follow: bool, as_json: bool) -> None:
    """Print the daemon's log, or one resident's part of it."""
    home = Home.find()
    if follow and as_json:
        raise UsageError(f"--json prints one value, so it cannot follow. Follow {home.log} itself.")
    if name:
        find_resident(home, name)
    log = LogReader(home, name)
    entries = log.last(lines)
    if as_json:
        print_json({"logs": entries})
        return
    if not entries and not follow:
        say("Nothing has been logged yet.")
    while True:
        for entry in entries:
            _show(entry)
        if not follow:
            return
        time.sleep(0.5)
        entries = log.new()


def _show(entry: Entry) -> None:
    moment = datetime.fromisoformat(entry.pop("time")).astimezone()
    colour = None if entry.pop("level") == "info" else "yellow"
    head = " ".join(filter(None, (entry.pop("resident", ""), entry.pop("event"))))
    fields = "".join(f" {key}={value}" for key, value in entry.items())
    click.secho(f"{moment:%m-%d %H:%M:%S} {head}{fields}", fg=colour)
