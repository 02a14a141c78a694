"""Keeps the console's process running while it is enabled. None of its code is loaded here."""

import os
import subprocess
import sys
import threading
import time
from contextlib import suppress

from nezuban.alerts.notices import DAEMON
from nezuban.config.console import ConsoleConfig
from nezuban.errors import explain
from nezuban.home import HOME_VARIABLE
from nezuban.notice_texts import Kind
from nezuban.resident.resident import Household

_BACKOFF = (0.0, 1.0, 5.0, 15.0, 60.0)
_STEADY = 30.0  # a run this long was no failure to start
_CLOSING_TIME = 5.0


class ConsoleHost:
    """The console ends when its standard input does, and so with a daemon that is killed."""

    def __init__(self, household: Household) -> None:
        self._household = household
        self._output = household.home.logs / "console.out"
        self._changed = threading.Condition()
        self._wanted: tuple[str, int] | None = None
        self._child: subprocess.Popen[bytes] | None = None
        self._thread: threading.Thread | None = None

    def configure(self, settings: ConsoleConfig) -> None:
        """Only its address needs a new process: it reads the other settings itself."""
        if not settings.enabled:
            self._household.notices.close(DAEMON, Kind.CONSOLE)
        self._want((settings.bind, settings.port) if settings.enabled else None)
        if settings.enabled and not self._thread:
            self._thread = threading.Thread(target=self._keep, name="console", daemon=True)
            self._thread.start()

    def close(self) -> None:
        self._want(None)
        if child := self._child:
            with suppress(subprocess.TimeoutExpired):
                child.wait(_CLOSING_TIME)
            child.kill()

    def _want(self, address: tuple[str, int] | None) -> None:
        with self._changed:
            if address != self._wanted:
                self._wanted = address
                if self._child and self._child.stdin:
                    self._child.stdin.close()
                self._changed.notify()

    def _keep(self) -> None:
        failures = 0
        while True:
            with self._changed:
                address = self._changed.wait_for(lambda: self._wanted)
            began = time.monotonic()
            try:
                error = self._run(address)
            except OSError as fault:
                error = explain(fault)
            with self._changed:
                if error is None or address != self._wanted:
                    failures = 0
                    continue
                failures = 1 if time.monotonic() - began > _STEADY else failures + 1
                self._household.log.warning("console ended", error=error)
                if failures > 1:
                    self._household.notices.post(DAEMON, Kind.CONSOLE, error=error)
                self._changed.wait(_BACKOFF[min(failures, len(_BACKOFF)) - 1])

    def _run(self, address: tuple[str, int] | None) -> str | None:
        """Why it ended, or None if it was asked to."""
        with self._changed, self._output.open("wb") as sink:
            if address != self._wanted:
                return None
            child = self._child = subprocess.Popen(
                [sys.executable, "-m", "nezuban.console"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=sink,
                env={**os.environ, HOME_VARIABLE: str(self._household.home.root)},
                cwd="/",
                start_new_session=True,
            )
        with child:
            if child.stdout and child.stdout.readline():
                self._household.log.info("console started", pid=child.pid)
                self._household.notices.close(DAEMON, Kind.CONSOLE)
            status = child.wait()
            if child.stdin and child.stdin.closed:
                return None
        said = self._output.read_text(errors="replace").strip().rpartition("\n")[2]
        return said if status > 0 and said else f"it ended with status {status}."
