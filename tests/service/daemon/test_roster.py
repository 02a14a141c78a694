"""Editing the config under running agents."""

import os
import signal
import sqlite3
from contextlib import closing

import psutil
import pytest

from nezuban.control.lock import daemon_pid
from nezuban.errors import NezubanError
from tests.support.site import is_alive


def daemon_notices(site):
    return {notice["kind"]: notice["text"] for notice in site.call("status")["notices"]}


@pytest.mark.parametrize(
    ("residents", "daemon_runs"),
    [
        (lambda old: {"work": old}, True),
        (lambda old: {"work": old}, False),
        (lambda _: {}, False),
        (lambda _: {"main": {"agent": "none"}}, True),
    ],
    ids=["renamed", "renamed with no daemon", "deleted with no daemon", "memory only"],
)
def test_down_names_an_agent_that_the_config_has_lost(site, residents, daemon_runs):
    site.configure()
    site.start().talk("an unsaved idea")
    pid, old = site.status()["pid"], site.config["residents"]["main"]
    if not daemon_runs:
        site.stop_daemon()
    site.config["residents"] = residents(old)
    site.write_config()

    refused = site.run("down", status=3)

    assert "`nezuban remove main`" in refused.stderr
    assert not refused.stdout
    assert is_alive(pid)
    assert bool(daemon_pid(site.home)) == daemon_runs
    if not daemon_runs:
        site.start()
    assert "main is no longer in the config" in daemon_notices(site)["unkept"]

    site.config["residents"]["main"] = old
    site.write_config()
    assert daemon_notices(site) == {}
    site.run("remove", "main")
    assert not is_alive(pid)
    assert "an unsaved idea" in site.strata()[0]


def test_a_reload_that_fails_halfway_changes_nothing_and_is_tried_again(site):
    site.configure()
    site.start()
    with closing(sqlite3.connect(site.home.state, isolation_level=None)) as conn:
        conn.execute("INSERT INTO marks VALUES ('b', 'damaged')")
        residents = site.config["residents"]
        residents["a"], residents["b"] = dict(residents["main"]), dict(residents["main"])
        site.configure(schedule="0 4 1 1 *")

        with pytest.raises(NezubanError, match="has not applied the config"):
            site.call("reload")

        assert "The last good config is still in use" in daemon_notices(site)["config"]
        assert [(r["name"], r["next_rollover"]) for r in site.call("status")["residents"]] == [
            ("main", None)
        ]
        assert site.tmux("list-sessions", "-F", "#{session_name}").split() == ["main"]
        assert [n["kind"] for n in site.logged("notice")] == ["config"]
        conn.execute("DELETE FROM marks WHERE resident = 'b'")

    for name in "ab":
        site.wait_for("idle", name)
    assert daemon_notices(site) == {}
    assert site.status()["next_rollover"]
    assert sorted(entry["resident"] for entry in site.logged("started")) == ["a", "b", "main"]
    assert site.logged("adopted") == []


@pytest.mark.parametrize("daemon_runs", [True, False])
def test_a_respawn_after_a_crash_takes_the_agent_that_the_config_now_names(site, daemon_runs):
    site.configure()
    pid = site.start().status()["pid"]
    if not daemon_runs:
        site.stop_daemon()
    site.configure_pane_only()
    if not daemon_runs:
        site.start()
    site.call("reload")

    os.kill(pid, signal.SIGKILL)

    assert site.ended("crash")["restarted"]
    assert "--settings" not in psutil.Process(site.status()["pid"]).cmdline()
