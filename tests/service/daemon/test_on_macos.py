"""The real daemon, on an imitation of macOS."""

import json
import os
import resource
import signal
import sys
import time

import psutil
import pytest

from tests.support import macos
from tests.support.site import is_alive, stays, until


def test_a_moved_boot_time_replaces_no_agent(site):
    shift, daemon = site.work / "boot_shift", [sys.executable, "-P", macos.__file__]
    shift.write_text("0")
    site.configure()
    site.start(command=daemon).talk("the pump needs a washer")
    pid = site.status()["pid"]

    shift.write_text("1")

    site.talk("and a new belt")
    assert (site.status()["pid"], site.status()["rollover"]) == (pid, None)

    # Release 0.1.0 stored the start time as psutil had shifted it by then.
    site.stop_daemon()
    path = site.home.run_of("main") / "run.json"
    run = json.loads(path.read_text())
    assert run["process"].pop("unshifted")
    run["process"]["started"] = f"{float(run['process']['started']) + 1:.3f}"
    path.write_text(json.dumps(run))
    shift.write_text("-4")

    site.start(command=daemon)

    assert (site.status()["pid"], site.status()["rollover"]) == (pid, None)
    record = site.json("flush-now")
    assert (record["outcome"], record["rescued"], record["restarted"]) == ("saved", False, True)
    assert not is_alive(pid)


@pytest.fixture
def tools(site):
    made = macos.PowerTools(site.root / "bin")
    site.env["PATH"] = f"{made.folder}{os.pathsep}{site.env['PATH']}"
    return made


def set_clock(site, shift):
    """As a wake does: the wall clock jumps, the uptime does not, and the patrol comes round."""
    (site.work / "next").write_text(str(shift))
    (site.work / "next").replace(site.work / "clock_shift")
    if site.daemon:
        site.daemon.send_signal(signal.SIGUSR1)


def test_a_night_that_was_slept_through_waits_for_a_real_wake(site, tools):
    slot = time.strftime("%H:%M", time.gmtime(time.time() - 3600))
    site.config["timezone"] = "UTC"
    site.configure(schedule=slot, quiet="1s")
    set_clock(site, -7200)
    site.start(command=[sys.executable, "-P", macos.__file__]).talk("the pump needs a washer")
    site.add_routine(slot, "water the ferns")
    assert tools.calls("pmset") + tools.calls("caffeinate") == []

    tools.wake(dark=True)
    for wakes, shift in enumerate((-1800, -900), 1):
        set_clock(site, shift)
        until(lambda wakes=wakes: len(tools.calls("pmset")) >= wakes, "a look at the wake")
        stays(lambda: site.status()["rollover"] is None, 1)
    assert "ferns" not in site.screen()
    assert tools.calls("caffeinate") == []

    tools.wake(dark=False)
    set_clock(site, 0)

    record = site.ended("catch_up")
    assert (record["outcome"], record["briefed"]) == ("saved", True)
    assert "the pump needs a washer" in site.strata()[-1]
    until(lambda: site.outcomes() == ["done"], "the routine")
    assert tools.calls("caffeinate")[0].endswith(f" -i -s -w {site.daemon.pid}")
    until(lambda: not tools.holding(), "the release")


def test_caffeinate_holds_through_a_rollover_and_never_outlives_the_daemon(site, tools):
    daemon = ["sh", "-c", 'ulimit -Sn 256 && exec "$@"', "sh", sys.executable, "-P", macos.__file__]
    site.configure()
    site.start(command=daemon).talk("the pump needs a washer")
    if sys.platform == "linux":  # psutil cannot read another process's limits on macOS
        soft, hard = psutil.Process(site.status()["pid"]).rlimit(resource.RLIMIT_NOFILE)
        assert soft == min(10240, hard)
    site.talk("/slow 60", command=True)
    tools.wake(dark=True)  # an order from the person does not wait for a wake

    site.call("roll_over", name="main", order={})

    until(lambda: tools.holding() == [f"-i -s -w {site.daemon.pid}"], "caffeinate")
    site.stop_daemon(signal.SIGKILL)
    until(lambda: not tools.holding(), "its end")
    site.start(command=daemon, wait_for=None)
    until(lambda: tools.holding() == [f"-i -s -w {site.daemon.pid}"], "the next daemon's")
