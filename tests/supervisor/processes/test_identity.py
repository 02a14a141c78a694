import errno
import os
import signal
import subprocess
import sys
from pathlib import Path

import msgspec
import psutil
import pytest

from nezuban_supervisor.polling import poll
from nezuban_supervisor.processes import facts, identity
from nezuban_supervisor.processes.identity import ProcessId
from tests.support.macos import system_error

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


@pytest.fixture
def child():
    with subprocess.Popen(["/bin/sleep", "300"], env={}) as process:
        yield process
        process.kill()


def stored(pid, started):
    return msgspec.json.decode(f'{{"pid":{pid},"started":"{started}"}}', type=ProcessId)


def as_first_release_stored_it(pid):
    return stored(pid, f"{psutil.Process(pid).create_time():.3f}")


@pytest.mark.parametrize("shift", [1, -1, 3600, -40 * 86400])
def test_a_moved_boot_time_changes_no_identity(mac, child, shift):
    known = msgspec.json.encode(ProcessId.of(child.pid))
    public = psutil.Process(child.pid).create_time()

    mac.boot_shift = lambda: shift

    assert psutil.Process(child.pid).create_time() != public
    assert msgspec.json.decode(known, type=ProcessId) == ProcessId.of(child.pid)


@pytest.mark.parametrize(("then", "now"), [(0, 0), (0, 5), (1, 0), (-7, 2), (3600, 3601)])
def test_an_identity_from_the_first_release_matches_on_macos(mac, child, then, now):
    mac.boot_shift = lambda: then
    old = as_first_release_stored_it(child.pid)
    mac.boot_shift = lambda: now

    assert old.is_alive()
    assert old.find() == ProcessId.of(child.pid)
    old.signal(signal.SIGKILL)
    assert poll(lambda: not old.is_alive(), 10)


@pytest.mark.parametrize("later", [0.002, 1, 86400, -0.4, -90.25, -365 * 86400])
def test_a_reused_pid_matches_no_identity_on_macos(mac, child, later):
    """It seems to start earlier if the clock came back wrong from a reboot."""
    olds = [ProcessId.of(child.pid), as_first_release_stored_it(child.pid)]

    mac.clock_at_start[child.pid] = later

    for old in olds:
        assert not old.is_alive()
        old.signal(signal.SIGKILL)
    child.terminate()
    assert child.wait() == -signal.SIGTERM


def test_a_new_identity_allows_no_shift(mac, child):
    known = ProcessId.of(child.pid)
    mac.clock_at_start[child.pid] = -5
    assert not known.is_alive()


def test_a_psutil_that_shifts_nothing_gives_the_same_identity(mac, child, monkeypatch):
    known, kind = ProcessId.of(child.pid), mac.platform_process
    start = kind.create_time
    monkeypatch.setattr(kind, "create_time", lambda process: start(process, monotonic=True))
    monkeypatch.setattr(psutil.Process, "_get_ident", lambda process: (process.pid, None))
    assert ProcessId.of(child.pid) == known


@on_linux
def test_on_linux_the_first_releases_form_is_kept_and_ends_with_the_boot(child, monkeypatch):
    boot = Path("/proc/sys/kernel/random/boot_id").read_text()[:8]
    ticks = Path(f"/proc/{child.pid}/stat").read_text().split()[21]
    old = stored(child.pid, f"{boot}:{ticks}")
    assert old == ProcessId.of(child.pid)

    monkeypatch.setattr(identity, "_boot", lambda: "rebooted")

    assert not old.is_alive()


@pytest.mark.parametrize("error", [OSError(errno.EMFILE, "Too many open files"), system_error()])
def test_a_process_that_cannot_be_read_is_neither_dead_nor_signalled(mac, child, error):
    known = ProcessId.of(child.pid)
    mac.faults[child.pid, "status"] = error

    assert known.is_alive()
    assert not known.is_suspended()
    known.signal(signal.SIGKILL)

    child.terminate()
    assert child.wait() == -signal.SIGTERM
    assert not known.is_alive()


def test_a_child_that_started_after_the_clock_was_set_back_is_still_a_child(mac, child):
    mac.clock_at_start[child.pid] = -86400

    assert child.pid not in [process.pid for process in psutil.Process().children()]
    assert child.pid in facts.tree_of(os.getpid())
    assert facts.parent_of(child.pid) == os.getpid()
