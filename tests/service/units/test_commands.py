"""The units' exact commands, run with their own variables and no others."""

import signal
import socket
import tempfile
from os import mkfifo
from pathlib import Path

import psutil
import pytest

from nezuban.home import own_command
from nezuban.units.managers import MANAGERS
from nezuban.units.watchdog import ENDED_BY_SIGNAL, MOST_OUTPUT
from tests.service.units.reading import read_unit
from tests.support.site import Site, is_alive, stays, until

OF_THE_MANAGER = {
    "INVOCATION_ID": "1",
    "JOURNAL_STREAM": "8:1",
    "MANAGERPID": "1",
    "SYSTEMD_EXEC_PID": "1",
    "XPC_SERVICE_NAME": "local.nezuban",
}


@pytest.fixture
def site(tmp_path):
    made = Site(tmp_path, home="寝ず 番 100%h $HOME")
    made.configure()
    yield made
    made.close()


@pytest.fixture
def systemd():
    """The socket on which systemd would listen."""
    with (
        tempfile.TemporaryDirectory(dir="/tmp") as folder,
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as listener,
    ):
        listener.bind(f"{folder}/notify")
        listener.settimeout(60)
        yield listener


def run_unit(site, role, kind="systemd", **more):
    text = site.run("service", "print", "--manager", kind, "--unit", role).stdout
    command, variables = read_unit(kind, text)
    child = site.spawn(command, env={**variables, **more}, cwd="/")
    if role == "daemon":
        site.daemon = child
        until(lambda: site.run("status", status=None).returncode == 0, "the daemon's start")
    return child


def server_pid(site):
    return int(site.tmux("display", "-p", "#{pid}") or 0)


@pytest.mark.parametrize("kind", MANAGERS)
def test_the_units_run_a_night_in_an_empty_environment(site, kind):
    tmux = run_unit(site, "tmux", kind, **OF_THE_MANAGER)
    run_unit(site, "daemon", kind, **OF_THE_MANAGER)
    old = site.wait_for("idle")["pid"]
    site.talk("灯台は藍色に塗る。")

    site.schedule_soon(quiet="1s")
    record = site.ended("schedule")

    assert (record["outcome"], record["briefed"]) == ("saved", True)
    assert "灯台は藍色に塗る。" in Path(record["stratum"]).read_text(encoding="utf-8")
    agent = psutil.Process(site.status()["pid"])
    assert agent.pid != old
    assert agent.ppid() == tmux.pid
    assert not agent.environ().keys() & {*OF_THE_MANAGER, "NEZUBAN_TMUX_MANAGED"}
    # A manager restarts the daemon after any status but 0.
    assert site.stop_daemon() == ENDED_BY_SIGNAL
    daemon = run_unit(site, "daemon", kind)
    assert site.wait_for("idle")["pid"] == agent.pid
    site.run("down")
    assert daemon.wait(60) == 0


def test_the_tmux_unit_waits_for_a_server_that_holds_agents(site):
    agent = site.start().status()["pid"]
    site.talk("The heron is grey.")
    plain = server_pid(site)
    site.stop_daemon()
    site.home.tmux_socket.unlink()

    unit = run_unit(site, "tmux")
    run_unit(site, "daemon")

    assert site.wait_for("idle")["pid"] == agent
    stays(lambda: server_pid(site) == plain and unit.poll() is None, 1)
    site.tmux("kill-server")
    until(lambda: server_pid(site) == unit.pid, "the unit's own server")
    site.ended("crash")
    assert site.wait_for("idle")["pid"] != agent
    assert "The heron is grey." in site.strata()[-1]


def test_the_daemon_says_ready_and_a_stuck_keeper_starves_the_watchdog(site, systemd):
    run_unit(site, "tmux")
    run_unit(site, "daemon", NOTIFY_SOCKET=systemd.getsockname(), WATCHDOG_USEC="1500000")
    assert [systemd.recv(64), systemd.recv(64)] == [b"READY=1", b"WATCHDOG=1"]
    agent = psutil.Process(site.wait_for("idle")["pid"])
    assert not agent.environ().keys() & {"NOTIFY_SOCKET", "WATCHDOG_USEC"}

    mkfifo(site.home.memory_of("main") / "prompts.toml")  # reading it never ends
    # This may get no answer: after a start, the loop also reads that file to prepare its hints.
    site.spawn([*own_command(), "flush-now"])

    def starved():
        try:
            return not systemd.recv(64)
        except TimeoutError:
            return site.logged("keeper is stuck")

    systemd.settimeout(3)
    assert until(starved, "silence")[-1]["resident"] == "main"
    site.stop_daemon(signal.SIGKILL)
    assert is_alive(agent.pid)


def test_a_daemon_that_keeps_failing_does_not_fill_launchds_log(site):
    output = site.root / "daemon.out"
    output.write_bytes(b"x" * (MOST_OUTPUT + 1))
    site.home.config.write_text("[broken")

    with output.open("ab") as sink:
        variables = {**site.env, "NEZUBAN_TMUX_MANAGED": "1"}
        assert site.spawn([*own_command(), "daemon"], env=variables, stderr=sink).wait(60) == 2

    assert output.read_text().startswith("nezuban: cannot read")


def test_without_a_manager_up_says_so_and_install_changes_nothing(site):
    assert "not as a service: HOME is not" in site.run("up").stdout
    before = site.json("status")

    assert "cannot use a service manager" in site.run("service", "install", status=1).stderr
    assert "no units" in site.run("service", "uninstall").stdout

    report = site.json("service", "status")
    assert (report["manager"], report["daemon_pid"]) == (None, before["daemon_pid"])
    assert not list(site.user_home.rglob("*nezuban*"))


def test_restart_replaces_a_plain_daemon_unless_the_config_is_broken(site):
    assert "nezuban up" in site.run("service", "restart", status=1).stderr
    assert site.json("up", "--no-service")["started"] == "background"
    daemon, agent = site.json("status")["daemon_pid"], site.status()["pid"]

    site.home.config.write_text("[broken")
    site.run("service", "restart", status=2)
    assert is_alive(daemon)
    site.write_config()

    assert site.json("service", "restart")["daemon_pid"] not in {None, daemon}
    assert site.wait_for("idle")["pid"] == agent
