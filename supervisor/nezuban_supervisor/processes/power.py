"""Keeps a Mac awake while work is under way, and keeps timed work from starting in a dark wake.

A sleeping Mac wakes for a few seconds now and then, with no display and an unreliable network.
That is a dark wake. On other systems nothing here starts a process or holds anything back.
"""

import math
import os
import re
import subprocess
import threading
import time
from collections.abc import Hashable, Iterator
from contextlib import contextmanager, suppress

from nezuban_common.macos import is_macos

RECHECK = 15.0  # how long pmset's answer is reused
LASTING_WAKE = 300.0  # a dark wake this long is being held open, as by a remote login
LONGEST_WAIT = 6 * 3600.0  # a Mac with no display may never wake fully
LEASE = 300.0
_PMSET_TIMEOUT = 5.0
_CLOCK_NOISE = 5.0


def read_pmset(*topic: str) -> str:
    """What `pmset -g` prints on the topic. Empty if it fails."""
    with suppress(OSError, subprocess.SubprocessError):
        return subprocess.run(
            ["pmset", "-g", *topic],  # noqa: S607
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            timeout=_PMSET_TIMEOUT,
            check=True,
        ).stdout
    return ""


def is_dark_wake() -> bool:
    """Apple's powerd defines it as CPU without Graphics. A sleeping display keeps Graphics."""
    line = re.search(r"System Capabilities.*:(.*)", read_pmset("systemstate"))
    capabilities = line[1].split() if line else []
    return "CPU" in capabilities and "Graphics" not in capabilities


def is_on_mains() -> bool:
    """Only then can caffeinate keep a dark wake going. A failure counts as mains."""
    return "'Battery Power'" not in read_pmset("ps")


class WakeGate:
    """Says whether timed work may start. Ask only when some is due, since it runs pmset."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._answer = True
        self._asked_at = -math.inf
        self._slept = 0.0  # the wall clock less the uptime, which grows only during sleep
        self._waiting_since: float | None = None  # by the wall clock
        self._dark_since: float | None = None  # by the uptime, for this wake alone

    def is_open(self, now: float, uptime: float) -> bool:
        if not is_macos():
            return True
        with self._lock:
            if abs(now - uptime - self._slept) > _CLOCK_NOISE:
                self._asked_at, self._dark_since = -math.inf, None
            self._slept = now - uptime
            if now - self._asked_at >= RECHECK:
                self._asked_at, self._answer = now, self._decide(now, uptime)
            return self._answer

    def _decide(self, now: float, uptime: float) -> bool:
        if not is_dark_wake():
            self._waiting_since = self._dark_since = None
            return True
        if self._waiting_since is None:
            self._waiting_since = now
        if self._dark_since is None:
            self._dark_since = uptime
        if uptime - self._dark_since >= LASTING_WAKE:
            return True
        return now - self._waiting_since >= LONGEST_WAIT and is_on_mains()


class StayAwake:
    """Runs one caffeinate while any work needs it. It also ends when this process dies."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._leases: dict[Hashable, float] = {}  # when each runs out
        self._caffeinate: subprocess.Popen[bytes] | None = None
        self._closed = False

    def set(self, work: Hashable, *, needed: bool, seconds: float = LEASE) -> None:
        """Repeat it while the work goes on, so that abandoned work cannot keep a Mac awake."""
        if not is_macos():
            return
        with self._lock:
            if needed:
                self._leases[work] = time.monotonic() + seconds
            else:
                self._leases.pop(work, None)
        self.review()

    @contextmanager
    def during(self) -> Iterator[None]:
        work = object()
        self.set(work, needed=True, seconds=math.inf)
        try:
            yield
        finally:
            self.set(work, needed=False)

    def review(self) -> None:
        """Drop the leases that have run out, and start or end caffeinate to match."""
        with self._lock:
            now = time.monotonic()
            self._leases = {work: end for work, end in self._leases.items() if end > now}
            needed = bool(self._leases) and not self._closed
            if needed and (self._caffeinate is None or self._caffeinate.poll() is not None):
                with suppress(OSError):  # the work goes on without it
                    self._caffeinate = subprocess.Popen(
                        ["caffeinate", "-i", "-s", "-w", str(os.getpid())],  # noqa: S607
                        stdin=subprocess.DEVNULL,
                        stdout=subprocess.DEVNULL,
                        stderr=subprocess.DEVNULL,
                    )
            elif not needed and self._caffeinate is not None:
                self._caffeinate.kill()
                self._caffeinate.wait()
                self._caffeinate = None

    def close(self) -> None:
        """Needed before an exec, which keeps the pid that caffeinate waits for."""
        self._closed = True
        self.review()


# There is one machine, so all residents share these.
GATE = WakeGate()
AWAKE = StayAwake()
