"""The `alerts` commands, which try the channels and list what was sent."""

import click

from nezuban.cli.common import json_option, print_json, say, when
from nezuban.home import Home


@click.group()
def alerts() -> None:
    """Try the ways to reach you, and see what was sent."""


@alerts.command("test")
@json_option
def try_(*, as_json: bool) -> int:
    """Send a test message by every channel, in quiet hours too."""
    from nezuban.app.alerts import try_alerts

    trial = try_alerts(Home.find())
    if as_json:
        print_json(trial)
    else:
        for each in trial.channels:
            say(f"{each.channel}: {each.error or 'sent'}", colour=None if each.sent else "red")
        if not trial.by_daemon:
            say("Tried from this shell. Real alerts need the daemon: start it with `nezuban up`.")
    return int(any(each.error for each in trial.channels))


@alerts.command("list")
@click.option("--limit", type=click.IntRange(1), default=20, show_default=True, help="How many.")
@json_option
def list_(limit: int, *, as_json: bool) -> None:
    """Show the newest alerts, and what became of each."""
    from nezuban.app.alerts import newest_alerts

    entries = newest_alerts(Home.find(), limit)
    if as_json:
        print_json({"alerts": entries})
        return
    if not entries:
        say("There has been no alert. `nezuban alerts test` tries the channels.")
    for entry in entries:
        say(f"{when(entry.at)}, {entry.channel}: {entry.state}")
        say(entry.text, indent=2)
        if entry.error:
            say(f"Try {entry.attempts} failed: {entry.error}", indent=2, colour="yellow")
