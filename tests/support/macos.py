"""An imitation of macOS: psutil as its source describes it, pmset, caffeinate and file names.

Run as a program, it is the real daemon on such a Mac. The file "boot_shift" holds the seconds by
which the boot time has moved, and "clock_shift" those by which the daemon's clock is off.
"""

import os
import sys
import time
import unicodedata
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from nezuban_common import macos, paths
from nezuban_supervisor.processes import identity, power

APPLES_OWN = {"sh", "dash", "bash", "sleep", "nohup"}
_BOOTED = 1_790_000_000.123456

_PMSET = """#!/bin/sh
here=$(dirname "$0")
echo "$*" >>"$here/pmset.calls"
cat "$here/pmset-$2"
"""
_CAFFEINATE = """#!/bin/sh
echo "$$ $*" >>"$(dirname "$0")/caffeinate.calls"
while kill -0 "$4"; do sleep 0.1; done
"""


def pretend_macos(patch):
    patch.setattr(macos, "sys", SimpleNamespace(platform="darwin"))
    patch.setattr(power, "GATE", power.WakeGate())
    patch.setattr(power, "AWAKE", power.StayAwake())


def ignore_case(patch):
    """For `nezuban_common.paths`, a name exists in any case and any Unicode form, as on APFS."""

    def plain(name):
        return unicodedata.normalize("NFD", name).lower()

    def lexists(path):
        return path.parent.is_dir() and any(
            plain(other.name) == plain(path.name) for other in path.parent.iterdir()
        )

    patch.setattr(paths, "lexists", lexists)


class PowerTools:
    """A scripted pmset and caffeinate, in a folder that goes first on PATH."""

    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()
        for name, script in (("pmset", _PMSET), ("caffeinate", _CAFFEINATE)):
            (folder / name).write_text(script)
            (folder / name).chmod(0o700)
            (folder / f"{name}.calls").touch()
        self.wake(dark=False)
        self.supply("AC Power")

    def answer(self, topic, text):
        """None makes `pmset -g TOPIC` fail."""
        (path := self.folder / f"pmset-{topic}").unlink(missing_ok=True)
        if text is not None:
            path.write_text(text)

    def wake(self, *, dark):
        listed, state = ("CPU Network", 2) if dark else ("CPU Graphics Audio Network", 4)
        said = f"Current System Capabilities are: {listed} \nCurrent Power State: {state}\n"
        self.answer("systemstate", said)

    def supply(self, source):
        battery = " -InternalBattery-0 (id=1)\t80%; present: true\n"
        self.answer("ps", f"Now drawing from '{source}'\n{battery}")

    def calls(self, program):
        return (self.folder / f"{program}.calls").read_text().splitlines()

    def holding(self):
        """The options of each caffeinate that still runs."""
        started = (line.split(" ", 1) for line in self.calls("caffeinate"))
        return [options for pid, options in started if identity.ProcessId.of(int(pid))]


class Mac:
    """`faults` maps (pid or None for all, method) to an error, or to a list of passing ones."""

    def __init__(self, patch):
        self.boot_shift = lambda: 0
        self.clock_at_start = {}  # by pid: how far the clock was off when it started
        self.faults = {}
        kind = self.platform_process = psutil._psplatform.Process  # noqa: SLF001
        real_start, real_environ = kind.create_time, kind.environ

        def create_time(process, monotonic=False):
            recorded = _BOOTED + round(real_start(process) - psutil.boot_time(), 2)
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
    from nezuban.daemon import main as daemon

    def shift(name):
        path = Path(name).resolve()
        return lambda: int(path.read_text() or 0) if path.exists() else 0

    patch, clock_shift = pytest.MonkeyPatch(), shift("clock_shift")
    pretend_macos(patch)
    mac = Mac(patch)
    mac.boot_shift = shift("boot_shift")
    jumping = {**vars(time), "time": lambda: time.time() + clock_shift()}
    patch.setattr(daemon, "time", SimpleNamespace(**jumping))
    mac.faults[os.getppid(), "environ"] = system_error()
    sys.argv[1:] = ["daemon"]
    main()
