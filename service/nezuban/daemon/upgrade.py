"""Notices that the installed code has changed, so that the daemon can restart into it.

The daemon imports much of a night's code only when the night begins, and would mix two versions.
"""

import os
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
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

_PACKAGES = (nezuban, nezuban_common, nezuban_memory, nezuban_supervisor)
_TRIAL_TIMEOUT = 30.0
# It runs in the new version, so it uses only names that every version has.
_TRIAL = """
from nezuban.config.load import load_config
from nezuban.daemon.main import run_daemon
from nezuban.home import Home
load_config(Home.find())
"""


def code_stamp() -> int:
    """It changes with any file of ours, and with the version of any library beside them."""
    files = [fact for package in _PACKAGES for fact in _files_in(package.__path__[0])]
    libraries: list[str] = []
    with suppress(OSError):
        libraries = os.listdir(Path(msgspec.__path__[0]).parent)  # noqa: PTH208 - names alone
    return hash(frozenset([*files, *(name for name in libraries if name.endswith(".dist-info"))]))


def _files_in(folder: str) -> Iterator[tuple[str, int, int]]:
    with suppress(OSError), os.scandir(folder) as entries:  # an installer may be at work
        for entry in entries:
            if entry.name.endswith((".py", ".toml", ".html")):
                facts = entry.stat()
                yield entry.path, facts.st_mtime_ns, facts.st_size
            elif entry.name != "__pycache__" and entry.is_dir():
                yield from _files_in(entry.path)


class UpgradeWatch:
    """New code counts once it has stopped changing, and has been seen to load with the config."""

    def __init__(
        self, home: Home, notices: Notices, running: int, is_quiet: Callable[[], bool]
    ) -> None:
        self._home = home
        self._notices = notices
        self._is_quiet = is_quiet
        self._running = self._latest = running
        self._failed: object = None  # the code and the config that would not load together
        notices.close(DAEMON, Kind.UPGRADE)

    @property
    def is_pending(self) -> bool:
        return self._latest != self._running and self._candidate() != self._failed

    def should_restart(self) -> bool:
        before, self._latest = self._latest, code_stamp()
        if self._latest == self._running:
            self._notices.close(DAEMON, Kind.UPGRADE)
        if not (self._latest == before and self.is_pending and self._is_quiet()):
            return False
        if fault := self._try_new_code():
            self._failed = self._candidate()
            self._notices.post(DAEMON, Kind.UPGRADE, error=fault)
        return fault is None and self._is_quiet()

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
