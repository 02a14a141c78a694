"""`alerts test` and `alerts list`."""

from contextlib import closing
from datetime import datetime, tzinfo
from typing import TYPE_CHECKING

import click
from msgspec import Struct

from nezuban.cli.common import json_option, print_json, say, when
from nezuban.config.load import load_config
from nezuban.errors import UsageError
from nezuban.home import Home

if TYPE_CHECKING:
    from nezuban.alerts.outbox import Alert


class _Trial(Struct, frozen=True):
    channel: str
    sent: bool
    error: str | None


class _Entry(Struct, frozen=True):
    at: datetime
    resident: str | None
    kind: str
    text: str
    channel: str
    state: str
    attempts: int
    tried_at: datetime | None
    error: str | None


@click.group()
def alerts() -> None:
    """Try the ways to reach you, and see what was sent."""


@alerts.command("test")
@json_option
def try_(*, as_json: bool) -> int:
    """Send a test message by every channel, in quiet hours too."""
    from nezuban.alerts.dispatch import try_channels
    from nezuban.control.client import NoDaemonError, call

    home = Home.find()
    config = load_config(home)
    if not config.alerts.channels():
        raise UsageError(
            f"alerts go nowhere yet. Add an [alerts] table to {home.config}, "
            'with ntfy = "https://ntfy.sh/TOPIC", apprise or command.'
        )
    try:
        errors, by_daemon = call(home, "test_alerts", dict[str, str | None]), True
    except NoDaemonError:
        errors, by_daemon = try_channels(config.alerts, config.language), False
    trials = [_Trial(name, error is None, error) for name, error in errors.items()]
    if as_json:
        print_json({"channels": trials, "by_daemon": by_daemon})
    else:
        for trial in trials:
            say(f"{trial.channel}: {trial.error or 'sent'}", colour=None if trial.sent else "red")
        if not by_daemon:
            say("Tried from this shell. Real alerts need the daemon: start it with `nezuban up`.")
    return int(any(errors.values()))


@alerts.command("list")
@click.option("--limit", type=click.IntRange(1), default=20, show_default=True, help="How many.")
@json_option
def list_(limit: int, *, as_json: bool) -> None:
    """Show the newest alerts, and what became of each."""
    from nezuban.alerts.outbox import stored_alerts
    from nezuban.state.store import Store

    home = Home.find()
    zone = load_config(home, thorough=False).zone
    entries = []
    if home.state.exists():
        with closing(Store(home.state)) as store:
            entries = [_entry(alert, zone) for alert in stored_alerts(store)[::-1][:limit]]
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


def _entry(alert: "Alert", zone: tzinfo) -> _Entry:
    notice = alert.notice
    return _Entry(
        at=datetime.fromtimestamp(notice.at, zone),
        resident=notice.resident or None,
        kind=notice.kind,
        text=notice.text,
        channel=alert.channel,
        state=alert.fate,
        attempts=alert.attempts,
        tried_at=datetime.fromtimestamp(alert.tried_at, zone) if alert.attempts else None,
        error=alert.error,
    )
