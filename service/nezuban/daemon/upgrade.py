"""Notices that the installed code has changed, so that the daemon can restart into it.

The daemon imports much of a night's code only when the night begins, and would mix two versions.
"""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NoReturn

import msgspec

import nezuban
import nezuban_common
import nezuban_memory
import nezuban_supervisor
from nezuban.alerts.notices import DAEMON, Notices
from nezuban.home import HOME_VARIABLE, Home, own_command
from nezuban.notice_texts import Kind
from nezuban.state.store import MIGRATIONS

_PACKAGES = (nezuban, nezuban_common, nezuban_memory, nezuban_supervisor)
_TRIAL_TIMEOUT = 30.0
_RETRY_AFTER = 600.0  # the cause may lie in a rules file, or have passed
# It runs in the new version, so it uses only names that every version has.
_TRIAL = f"""
import sys
from nezuban.cli import main
from nezuban.config.load import load_config
from nezuban.daemon.main import run_daemon
from nezuban.home import Home
from nezuban.state.store import MIGRATIONS
if len(MIGRATIONS) < {len(MIGRATIONS)}:
    sys.exit("it is older than the one that wrote state.db. Install that one again.")
Home.find().config.stat()  # a file that is gone is not an empty one
load_config(Home.find())
sys.argv[1:] = ["daemon", "--help"]
main()
"""


def code_stamp() -> int:
    """It changes with any file of ours, and with the version of any library beside them."""
    libraries: list[str] = []
    with suppress(OSError):
        libraries = os.listdir(Path(msgspec.__path__[0]).parent)  # noqa: PTH208 - names alone
    versions = frozenset(name for name in libraries if name.endswith(".dist-info"))
    return hash((versions, *map(_file_stamp, _own_files())))


@cache
def _own_files() -> list[str]:
    """As they were at the start. A file that is added is used only by one that has changed."""
    return [
        str(path)
        for package in _PACKAGES
        for path in Path(package.__path__[0]).rglob("*")
        if path.suffix in {".py", ".toml", ".html"}
    ]


def _file_stamp(path: str) -> tuple[int, int] | None:
    try:
        facts = os.stat(path)  # noqa: PTH116 - quicker than a Path, and done each minute
    except OSError:  # an installer is at work
        return None
    return facts.st_mtime_ns, facts.st_size


class UpgradeWatch:
    """New code counts once it has stopped changing, and has been seen to load with the config."""

    def __init__(
        self, home: Home, notices: Notices, running: int, is_quiet: Callable[[], bool]
    ) -> None:
        self._home = home
        self._notices = notices
        self._is_quiet = is_quiet
        self._running = self._latest = running
        self._tried: object = None  # the code and the config of the last trial
        self._retry_at: float | None = None  # set if it failed
        notices.close(DAEMON, Kind.UPGRADE)

    @property
    def is_pending(self) -> bool:
        failed = self._retry_at is not None and time.monotonic() < self._retry_at
        return self._latest != self._running and not (failed and self._candidate() == self._tried)

    def should_restart(self) -> bool:
        before, self._latest = self._latest, code_stamp()
        if self._latest == self._running:
            self._notices.close(DAEMON, Kind.UPGRADE)
        if not (self._latest == before and self.is_pending and self._is_quiet()):
            return False
        if self._retry_at is not None or self._candidate() != self._tried:
            self._tried, self._retry_at = self._candidate(), None
            if fault := self._try_new_code():
                self._retry_at = time.monotonic() + _RETRY_AFTER
                self._notices.post(DAEMON, Kind.UPGRADE, error=fault)
        return self._retry_at is None and self._is_quiet()

    def _candidate(self) -> object:
        with suppress(OSError):
            return self._latest, self._home.config.stat().st_mtime_ns
        return self._latest

    def _try_new_code(self) -> str | None:
        try:
            done = subprocess.run(
                [sys.executable, "-P", "-c", _TRIAL],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                env={**os.environ, HOME_VARIABLE: str(self._home.root)},
                errors="replace",
                timeout=_TRIAL_TIMEOUT,
                check=False,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            return str(error)
        said = done.stderr.strip().rpartition("\n")[2]
        return (said or f"status {done.returncode}") if done.returncode else None


def restart(home: Home, environment: Mapping[str, str]) -> NoReturn:
    """Become a new daemon with the same pid, so that a service manager sees no exit."""
    for number in (signal.SIGHUP, signal.SIGUSR1):  # until it has handlers of its own
        signal.signal(number, signal.SIG_IGN)
    command = [*own_command(), "daemon"]
    os.execve(command[0], command, {**environment, HOME_VARIABLE: str(home.root)})  # noqa: S606
