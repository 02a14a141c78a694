"""Makes psutil behave as its source says it does on macOS, over this machine's real processes.

Run as a program, it is the real daemon on such a Mac. The file "boot_shift" holds the seconds by
which the boot time has moved.
"""

import os
import sys
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from nezuban_supervisor.processes import identity

APPLES_OWN = {"sh", "dash", "bash", "sleep", "nohup"}
_BOOTED = 1_790_000_000.123456 if sys.platform == "linux" else 0


class Mac:
    """`faults` maps (pid or None for all, method) to an error, or to a list of passing ones."""

    def __init__(self, patch):
        self.boot_shift = lambda: 0
        self.clock_at_start = {}  # by pid: how far the clock was off when it started
        self.faults = {}
        kind = self.platform_process = psutil._psplatform.Process  # noqa: SLF001
        real_start, real_environ = kind.create_time, kind.environ

        def create_time(process, monotonic=False):
            recorded = _BOOTED + real_start(process, monotonic=True)
            recorded += self.clock_at_start.get(process.pid, 0)
            return recorded if monotonic else recorded + abs(self.boot_shift())

        def environ(process):
            return {} if process.name() in APPLES_OWN else real_environ(process)

        patch.setattr(identity, "sys", SimpleNamespace(platform="darwin"))
        patch.setattr(kind, "create_time", create_time)
        patch.setattr(kind, "environ", environ)
        for name in ("environ", "cmdline", "status", "ppid"):
            patch.setattr(kind, name, self._faulty(name, getattr(kind, name)))

    def _faulty(self, name, real):
        def call(process):
            fault = self.faults.get((process.pid, name), self.faults.get((None, name)))
            if fault:
                raise fault.pop() if isinstance(fault, list) else fault
            return real(process)

        return call


def system_error():
    return SystemError("<built-in function proc_environ> returned a result with an exception set")


if __name__ == "__main__":
    from nezuban.cli import main

    mac, shift = Mac(pytest.MonkeyPatch()), Path("boot_shift").resolve()
    mac.boot_shift = lambda: int(shift.read_text() or 0)
    mac.faults[os.getppid(), "environ"] = system_error()
    sys.argv[1:] = ["daemon"]
    main()
