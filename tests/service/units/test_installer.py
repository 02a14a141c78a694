"""The installer and its launchctl calls. The processes are real; launchd is played by this file."""

import json
import os
import plistlib
import subprocess
import time
from collections import Counter
from pathlib import Path

import psutil
import pytest

from nezuban.checkup.macos import check_tmux_job
from nezuban.checkup.running import check_unit_files
from nezuban.control.lock import daemon_pid
from nezuban.errors import NezubanError, RefusedError
from nezuban.units import installer, launchd
from nezuban.units.plan import Role, account_name, make_plan, record_plan, service_name
from tests.support.site import is_alive


class Launchctl:
    """Answers as launchctl(1) and bug reports describe.

    After a bootout, only the eleventh bootstrap works. A job stays pending until a kickstart.
    """

    def __init__(self, site):
        self.site = site
        self.jobs = {}
        self.disabled = set()
        self.pending = {}
        self.leaving = Counter()
        self.refused = None

    def __call__(self, *command, check=True):
        _, verb, *arguments = command
        assert "-k" not in arguments  # it would end every agent
        label = arguments[-1].rpartition("/")[2].removesuffix(".plist")
        status, said = getattr(self, verb.replace("-", "_"))(label, arguments[-1]) or (0, "")
        assert not (check and status)
        return subprocess.CompletedProcess(command, status, said, said)

    def print(self, label, _):
        if label in self.pending:
            return 0, "\tstate = not running\n\tpended nondemand spawn = speculative\n"
        if label not in self.jobs:
            return 113, "Could not find service"
        job = self.jobs[label]
        return 0, f"\tstate = running\n\tpid = {job.pid}\n" if job.poll() is None else ""

    def print_disabled(self, *_):
        return 0, "".join(f'\t"{label}" => disabled\n' for label in self.disabled)

    def enable(self, label, _):
        self.disabled.discard(label)

    def disable(self, label, _):
        self.disabled.add(label)

    def kickstart(self, label, _):
        if job := self.pending.pop(label, None):
            with Path(job["StandardErrorPath"]).open("ab") as sink:
                self.jobs[label] = self.site.spawn(
                    job["ProgramArguments"], env=job["EnvironmentVariables"], stderr=sink
                )
        assert self.jobs[label].poll() is None

    def bootstrap(self, label, path):
        if label == self.refused:
            return 125, "Domain does not support specified action"
        if self.leaving[label] > 0 or label in {*self.disabled, *self.jobs, *self.pending}:
            self.leaving[label] -= 1
            return 5, "Input/output error"
        self.pending[label] = plistlib.loads(Path(path).read_bytes())
        return None

    def bootout(self, label, _):
        job = self.jobs.pop(label)
        job.terminate()
        job.wait(60)
        self.leaving[label] = 10


@pytest.fixture
def launchctl(site, monkeypatch):
    for key in os.environ.keys() - {"PYTEST_CURRENT_TEST"}:
        monkeypatch.delenv(key)
    for key, value in site.env.items():
        monkeypatch.setenv(key, value)
    monkeypatch.setattr(launchd, "run", Launchctl(site))
    monkeypatch.setattr(launchd, "_PAUSE", 0)
    site.configure()
    return launchd.run


@pytest.fixture
def manager(launchctl):
    return launchd.Launchd("nezuban")


def test_a_plain_installation_goes_into_the_service_and_out_with_its_agent(site, manager):
    agent = site.start().status()["pid"]

    installer.install(site.home, manager)

    assert site.daemon.wait(60) == 0
    assert daemon_pid(site.home) == manager.state(Role.DAEMON).pid
    assert site.wait_for("idle")["pid"] == agent

    installer.uninstall(site.home, manager)

    assert not manager.is_installed
    assert manager.state(Role.DAEMON).state == "not loaded"
    assert site.wait_for("idle")["pid"] == agent


def test_nothing_but_down_ends_an_agent_in_the_tmux_unit(site, manager, launchctl):
    installer.start(site.home, manager)
    agent = site.wait_for("idle")["pid"]
    site.talk("The heron is grey.")
    assert psutil.Process(agent).ppid() == manager.state(Role.TMUX).pid

    for action in (installer.restart, installer.install):
        before = daemon_pid(site.home)
        action(site.home, manager)
        assert daemon_pid(site.home) != before
    with pytest.raises(RefusedError, match="nezuban down"):
        installer.uninstall(site.home, manager)
    assert site.wait_for("idle")["pid"] == agent

    site.run("down")
    installer.switch_off(site.home, manager)
    assert (launchctl.jobs, manager.state(Role.DAEMON).enabled) == ({}, False)
    installer.start(site.home, manager)
    assert site.wait_for("idle")["briefed"]
    assert "The heron is grey." in site.strata()[-1]


def test_an_install_that_fails_leaves_the_residents_kept(site, manager, launchctl):
    agent = site.start().status()["pid"]
    launchctl.refused = "local.nezuban"

    with pytest.raises(NezubanError, match=r"Domain does not support.*a plain daemon keeps"):
        installer.install(site.home, manager)

    assert is_alive(agent)
    assert site.wait_for("idle")["pid"] == agent


def test_doctor_notices_units_that_no_longer_work(site, manager):
    installer.install(site.home, manager)
    assert list(check_unit_files(site.home, manager)) == []
    record = site.home.root / "service.json"
    record.write_text(record.read_text().replace('"program":["', '"program":["/moved'))
    manager.path(Role.TMUX).unlink()

    faults = [text for level, text in check_unit_files(site.home, manager) if level == "fault"]

    assert ["is missing" in faults[0], "which is gone" in faults[1]] == [True, True]


def test_the_plists_of_an_earlier_release_are_noticed_and_renewed(site, launchctl):
    manager, plan = launchd.Launchd(service_name(site.home)), make_plan(site.home)
    record_plan(site.home, plan)
    record = json.loads((path := site.home.root / "service.json").read_text())
    del record["user"]
    path.write_text(json.dumps(record))
    manager.path(Role.TMUX).parent.mkdir(parents=True)
    for role in Role:
        job = plistlib.loads(manager.render(plan, role).encode())
        del job["SoftResourceLimits"], job["EnvironmentVariables"]["USER"]
        if role is Role.DAEMON:
            job["EnvironmentVariables"]["ADDED_BY_HAND"] = "kept"
        manager.path(role).write_bytes(plistlib.dumps(job, sort_keys=False))
    assert len(list(check_unit_files(site.home, manager))) == 2

    installer.start(site.home, manager)

    assert psutil.Process(site.wait_for("idle")["pid"]).environ()["USER"] == account_name()
    assert psutil.Process(daemon_pid(site.home)).environ()["ADDED_BY_HAND"] == "kept"
    plist = manager.path(Role.TMUX)
    assert plist.read_text() == manager.render(plan, Role.TMUX)
    assert plistlib.loads(plist.read_bytes())["SoftResourceLimits"] == {"NumberOfFiles": 10240}
    assert list(check_tmux_job(site.home)) == []
    os.utime(plist, (time.time() + 60,) * 2)
    assert ["nezuban down" in text for _, text in check_tmux_job(site.home)] == [True]


def test_a_bootstrap_that_never_works_is_reported(manager, launchctl):
    launchctl.leaving["local.nezuban"] = 1000

    with pytest.raises(NezubanError, match="Input/output error"):
        manager.start(Role.DAEMON)
