"""Alerts, waiting and past. Memory is the authority, so that a full disk stops none."""

from collections.abc import Callable
from contextlib import suppress
from enum import StrEnum
from pathlib import Path

import msgspec

from nezuban.alerts.notices import Notice
from nezuban.state.store import Store
from nezuban_memory.errors import MemoryFaultError

_KEPT = 200


class Fate(StrEnum):
    """Where an alert stands."""

    WAITING = "waiting"
    SENDING = "sending"  # stored before the sender starts
    SENT = "sent"
    OVER = "over"  # its condition ended first
    EXPIRED = "expired"
    DROPPED = "dropped"  # the config no longer asks for it


class Alert(msgspec.Struct):
    """One notice on its way through one channel."""

    id: str
    channel: str
    notice: Notice
    fate: Fate = Fate.WAITING
    attempts: int = 0
    tried_at: float = 0
    error: str | None = None

    @property
    def key(self) -> tuple[str, str, str]:
        """Of the alerts that wait under one key, only the newest is sent."""
        notice = self.notice
        return self.channel, notice.resident, f"{notice.kind}{notice.routine or ''}"


def stored_alerts(store: Store) -> list[Alert]:
    """Oldest first."""
    rows = store.execute("SELECT state FROM alerts ORDER BY rowid")
    return [msgspec.json.decode(state, type=Alert) for (state,) in rows]


class Outbox:
    """Not for two threads at once. What could not be written is written with the next change."""

    def __init__(self, store: Store, receipts: Path) -> None:
        self._store = store
        self._receipts = receipts
        self._alerts = {alert.id: alert for alert in stored_alerts(store)}
        self._unwritten: dict[str, None] = {}

    @property
    def alerts(self) -> list[Alert]:
        """Oldest first."""
        return list(self._alerts.values())

    @property
    def is_behind(self) -> bool:
        return bool(self._unwritten)

    def receipt(self, alert_id: str) -> Path:
        return self._receipts / f"alert-{alert_id}.sent"

    def put(self, alert: Alert) -> None:
        self._alerts[alert.id] = alert
        self._unwritten[alert.id] = None
        self.write()

    def remove(self, alert: Alert) -> None:
        del self._alerts[alert.id]
        self._unwritten[alert.id] = None
        self.write()

    def prune(self, needed: Callable[[Alert], bool]) -> None:
        for alert in self.alerts[:-_KEPT]:
            if alert.fate not in {Fate.WAITING, Fate.SENDING} and not needed(alert):
                self.remove(alert)

    def write(self) -> None:
        with suppress(MemoryFaultError):
            for alert_id in list(self._unwritten):
                if alert := self._alerts.get(alert_id):
                    self._store.execute(
                        "INSERT INTO alerts VALUES (?, ?) "
                        "ON CONFLICT (id) DO UPDATE SET state = excluded.state",
                        (alert_id, msgspec.json.encode(alert).decode()),
                    )
                else:
                    self._store.execute("DELETE FROM alerts WHERE id = ?", (alert_id,))
                del self._unwritten[alert_id]
                if alert and alert.fate is Fate.SENT:
                    with suppress(OSError):
                        self.receipt(alert_id).unlink()
