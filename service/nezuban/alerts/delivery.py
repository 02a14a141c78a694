"""Delivers notices as alerts, on threads of its own, so that no loop waits for a network."""

import math
import threading
import time
from collections.abc import Callable

from structlog.typing import FilteringBoundLogger

from nezuban.alerts.dispatch import Job, attempt, try_channels
from nezuban.alerts.notices import DAEMON, Notice, Notices
from nezuban.alerts.outbox import Alert, Outbox
from nezuban.alerts.scheduler import AlertScheduler
from nezuban.config.model import Config
from nezuban.home import Home
from nezuban.notice_texts import Kind

_AFTER_FAULT = 60.0
_CLOSING_TIME = 1.0


class AlertDelivery:
    """With nothing to deliver it waits, and has no timer."""

    def __init__(
        self,
        outbox: Outbox,
        notices: Notices,
        log: FilteringBoundLogger,
        clock: Callable[[], float],
        home: Home | None = None,
    ) -> None:
        self._scheduler = AlertScheduler(outbox, notices, home)
        self._notices = notices
        self._log = log
        self._clock = clock
        self._changed = threading.Condition(threading.RLock())  # `_report` comes back to `accept`
        self._thread: threading.Thread | None = None
        self._sending: set[threading.Thread] = set()
        self._closing = False

    def configure(self, config: Config) -> None:
        with self._changed:
            self._scheduler.configure(config)
            # The last daemon's word on a failing channel stands until there is a newer one.
            if self._thread or not self._scheduler.has_channels:
                self._report()
            if not self._thread:
                self._thread = threading.Thread(target=self._serve, name="alerts", daemon=True)
                self._thread.start()
            self._changed.notify()

    def accept(self, notice: Notice) -> None:
        with self._changed:
            self._scheduler.accept(notice)
            self._changed.notify()

    def test(self) -> dict[str, str | None]:
        """Try every channel. One that works is given its waiting alerts at once."""
        with self._changed:
            config, devices = self._scheduler.config, self._scheduler.devices()
        errors = try_channels(config.alerts, config.language, devices)
        with self._changed:
            for name, error in errors.items():
                if not error:
                    self._scheduler.mend(name)
                    self._report()
            self._changed.notify()
        return errors

    def close(self) -> None:
        """A sender that is slower than this goes on alone, and leaves a receipt."""
        with self._changed:
            self._closing = True
            self._changed.notify()
            sending = list(self._sending)
        deadline = time.monotonic() + _CLOSING_TIME
        for thread in sending:
            thread.join(max(0, deadline - time.monotonic()))

    def _serve(self) -> None:
        with self._changed:
            while not self._closing:
                try:
                    troubles = self._scheduler.troubles()
                    jobs, rest = self._scheduler.take(self._clock())
                    if self._scheduler.troubles() != troubles:  # a failing device has gone
                        self._report()
                    for job in jobs:
                        thread = threading.Thread(target=self._deliver, args=job, daemon=True)
                        thread.start()
                        self._sending.add(thread)
                except Exception:  # noqa: BLE001 - the next alert must still go
                    self._log.exception("alert delivery failed")
                    rest = _AFTER_FAULT
                self._changed.wait(None if math.isinf(rest) else rest)

    def _deliver(self, alert: Alert, job: Job) -> None:
        failure = attempt(job)
        error, wait = (failure.text, failure.wait) if failure else (None, 0)
        with self._changed:
            self._scheduler.conclude(alert, error, self._clock(), wait)
            (self._log.warning if error else self._log.info)(
                "alert failed" if error else "alert sent",
                resident=alert.notice.resident or None,
                kind=alert.notice.kind,
                channel=alert.channel,
                error=error,
            )
            self._report()
            self._sending.discard(threading.current_thread())
            self._changed.notify()

    def _report(self) -> None:
        if troubles := self._scheduler.troubles():
            self._notices.post(DAEMON, Kind.UNDELIVERED, error=" ".join(troubles))
        else:
            self._notices.close(DAEMON, Kind.UNDELIVERED)
