"""Tries the alert channels, and lists the alerts that were sent."""

from contextlib import closing, suppress
from datetime import datetime, tzinfo

from msgspec import Struct

from nezuban.alerts.dispatch import try_channels
from nezuban.alerts.outbox import Alert, stored_alerts
from nezuban.alerts.push.subscriptions import push_channels
from nezuban.config.load import load_config
from nezuban.control.client import DaemonClient, NoDaemonError
from nezuban.errors import EXPECTED, UsageError
from nezuban.home import Home
from nezuban.state.store import Store


class ChannelTrial(Struct, frozen=True):
    """What became of the test message on one channel."""

    channel: str
    sent: bool
    error: str | None


class AlertTrial(Struct, frozen=True):
    """A test of every channel. Fields may be added, and never changed."""

    channels: tuple[ChannelTrial, ...]
    by_daemon: bool


class AlertEntry(Struct, frozen=True):
    """What `alerts list` says of an alert. Fields may be added, and never changed."""

    at: datetime
    resident: str | None
    kind: str
    text: str
    channel: str
    state: str
    attempts: int
    tried_at: datetime | None
    error: str | None


def try_alerts(home: Home) -> AlertTrial:
    """Send a test message by every channel: from the daemon, or from here if it is down."""
    config = load_config(home)
    devices = push_channels(home, config)
    if not (config.alerts.channels() or devices):
        raise UsageError(
            f"alerts go nowhere yet. Add an [alerts] table to {home.config}, "
            'with ntfy = "https://ntfy.sh/TOPIC", apprise or command. '
            "Or switch notifications on in the console, under Settings, Devices."
        )
    try:
        errors, by_daemon = DaemonClient(home).test_alerts(), True
    except NoDaemonError:
        errors, by_daemon = try_channels(config.alerts, config.language, devices), False
    trials = (ChannelTrial(name, error is None, error) for name, error in errors.items())
    return AlertTrial(tuple(trials), by_daemon)


def announce_devices(home: Home) -> None:
    """Have a running daemon act now on a change of devices. It would at its next alert anyway."""
    with suppress(*EXPECTED):
        DaemonClient(home).reload()


def newest_alerts(home: Home, limit: int) -> list[AlertEntry]:
    zone = load_config(home, thorough=False).zone
    if not home.state.exists():
        return []
    with closing(Store(home.state)) as store:
        return [_entry(alert, zone) for alert in stored_alerts(store)[::-1][:limit]]


def _entry(alert: Alert, zone: tzinfo) -> AlertEntry:
    notice = alert.notice
    return AlertEntry(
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
