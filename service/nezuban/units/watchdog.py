"""The daemon's side of running under a service manager: readiness, the watchdog, its output."""

import math
import os
import socket
import stat
import time
from collections.abc import Mapping
from contextlib import suppress

from structlog.typing import FilteringBoundLogger

ENDED_BY_SIGNAL = 143  # unlike 0, it has the manager start the daemon again
MOST_OUTPUT = 200_000


class Watchdog:
    """Speaks sd_notify, where systemd listens. Elsewhere it does nothing."""

    def __init__(self, log: FilteringBoundLogger) -> None:
        self._log = log
        # Taken out of the environment, so that no child speaks for the daemon.
        self._address = os.environ.pop("NOTIFY_SOCKET", "")
        microseconds = os.environ.pop("WATCHDOG_USEC", "")
        self._limit = (int(microseconds) / 1e6 if microseconds.isdigit() else 0) or math.inf

    @property
    def interval(self) -> float:
        return self._limit / 3

    def ready(self) -> None:
        self._send(b"READY=1")

    def feed(self, rounds: Mapping[str, float | None]) -> None:
        """`rounds` has the time at which each loop's present round began."""
        now = time.monotonic()
        if stuck := [name for name, began in rounds.items() if now - (began or now) > self._limit]:
            self._log.error("keeper is stuck", resident=stuck[0])  # people search logs for it
        else:
            self._send(b"WATCHDOG=1")

    def _send(self, message: bytes) -> None:
        if address := self._address:
            with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sender:
                sender.settimeout(5)
                sender.sendto(message, f"\0{address[1:]}" if address[0] == "@" else address)


def trim_output() -> None:
    """Empty a long file on standard error: launchd appends to it at each start, for ever."""
    with suppress(OSError):
        facts = os.fstat(2)
        if stat.S_ISREG(facts.st_mode) and facts.st_size > MOST_OUTPUT:
            os.ftruncate(2, 0)
