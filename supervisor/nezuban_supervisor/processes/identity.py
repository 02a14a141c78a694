"""A process known by pid and start time, so that a reused pid is never mistaken for it.

The start time is the kernel's own record, which no later change of the clock moves.
"""

import os
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

import psutil
from msgspec import Struct

from nezuban_supervisor.processes.facts import GONE, PROCESS_ERRORS, read_fact

_LARGEST_SHIFT_MS = 86_400_000


class ProcessId(Struct, frozen=True, omit_defaults=True):
    """One process, for as long as it lives.

    `unshifted` is set on macOS, where a start time that was stored without it may be shifted.
    """

    pid: int
    started: str
    unshifted: bool = False

    @classmethod
    def of(cls, pid: int) -> "ProcessId | None":
        """The live process with this pid. A zombie counts as gone."""
        return read_fact(lambda: _identify(pid))

    def find(self) -> "ProcessId | None":
        """The identity that `of` now gives the process, if it is known to be alive."""
        found = ProcessId.of(self.pid)
        return found if self._matches(found) else None

    def is_alive(self) -> bool:
        """An error, such as too many open files, is not a death while the pid is in use."""
        try:
            return self._matches(_identify(self.pid))
        except GONE:
            return False
        except PROCESS_ERRORS:
            return _send(self.pid, 0)

    def is_suspended(self) -> bool:
        return read_fact(lambda: psutil.Process(self.pid).status()) == psutil.STATUS_STOPPED

    def signal(self, number: int) -> None:
        if self.find():
            _send(self.pid, number)

    def _matches(self, live: "ProcessId | None") -> bool:
        if live is None:
            return False
        may_be_shifted = live.unshifted and not self.unshifted
        return live.started == self.started or (
            may_be_shifted and _is_shifted(self.started, live.started)
        )


def is_in_use(pid: int) -> bool:
    """Whether any live process has this pid, even one that cannot be read."""
    try:
        return _identify(pid) is not None
    except GONE:
        return False
    except PROCESS_ERRORS:
        return True


def _send(pid: int, number: int) -> bool:
    with suppress(OSError):
        if pid > 0:  # anything else names a whole group
            os.kill(pid, number)
            return True
    return False


def _identify(pid: int) -> ProcessId | None:
    if sys.platform == "linux":
        # psutil's create_time moves when the clock is set; ticks since boot do not.
        fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
        if not fields or fields[0] in {b"Z", b"X"}:
            return None
        return ProcessId(pid, f"{_boot()}:{int(fields[19])}")
    process = psutil.Process(pid)
    if process.status() == psutil.STATUS_ZOMBIE:
        return None
    return ProcessId(pid, f"{_kernel_start(process):.3f}", unshifted=True)


def _kernel_start(process: psutil.Process) -> float:
    """From 7.1 on, psutil's public create_time() moves on macOS whenever the boot time does."""
    try:
        return float(process._proc.create_time(monotonic=True))  # type: ignore[attr-defined]  # noqa: SLF001
    except TypeError:  # an earlier psutil has no such argument, and shifts nothing
        return process.create_time()


def _is_shifted(stored: str, started: str) -> bool:
    """Whether release 0.1.0 could have stored that for a process that started then.

    psutil added the boot time's move, which is in whole seconds, whichever way it had moved. A
    process that reuses the pid starts later, and almost never in the same millisecond of a second.
    """
    try:
        shift = round((float(stored) - float(started)) * 1000)
    except (ValueError, OverflowError):
        return False
    return 0 < shift <= _LARGEST_SHIFT_MS and shift % 1000 == 0


@cache
def _boot() -> str:
    """A passing error is raised, and so is not cached."""
    with suppress(FileNotFoundError, PermissionError):
        return Path("/proc/sys/kernel/random/boot_id").read_text(encoding="ascii")[:8]
    return ""
