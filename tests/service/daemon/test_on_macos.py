"""The real daemon, with psutil made to behave as on macOS."""

import json
import sys

from tests.support import macos
from tests.support.site import is_alive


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
