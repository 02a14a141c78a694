"""A command that fails changes nothing."""

import sqlite3
from contextlib import closing, contextmanager

import pytest

from nezuban.errors import NezubanError
from tests.support.site import stays, until


@contextmanager
def marks_refused(site, name="main"):
    """The database refuses this resident's marks, as a full disk would."""
    with closing(sqlite3.connect(site.home.state, isolation_level=None)) as conn:
        conn.execute(
            f"CREATE TRIGGER refuse BEFORE INSERT ON marks WHEN new.resident = '{name}' "
            "BEGIN SELECT RAISE(ABORT, 'database or disk is full'); END"
        )
        yield
        conn.execute("DROP TRIGGER refuse")


def standing(site):
    status = site.status()
    return {key: status[key] for key in ("paused", "next_rollover", "pid")}


def test_an_order_that_cannot_be_stored_has_no_effect(site):
    site.configure(schedule="0 4 1 1 *")
    site.start()
    steps = [
        (None, [["pause"], ["pause", "--for", "400d"], ["skip"]]),
        ("pause", [["unpause"]]),
        ("stop", [["start"], ["remove", "main"]]),
    ]
    for done, failing in steps:
        if done:
            site.run(done)
        before = standing(site)
        with marks_refused(site):
            for command in failing:
                assert "disk is full" in site.run(*command, status=1).stderr
                assert standing(site) == before
        assert standing(site) == before

    site.run("start")
    site.talk("an idea")
    assert site.json("flush-now")["outcome"] == "saved"


def test_a_pause_that_failed_leaves_the_waiting_night(site):
    site.configure()
    site.start().talk("still here")
    site.schedule_soon(quiet="1h")
    until(lambda: site.status()["rollover"])

    with marks_refused(site):
        site.run("pause", status=1)

    assert site.status()["rollover"]["outcome"] is None


def test_a_start_that_failed_leaves_the_resident_stopped(site):
    folder = site.root / "project"
    folder.mkdir()
    site.configure(dir=str(folder))
    site.start().run("stop")
    folder.rmdir()

    assert "does not exist" in site.run("start", status=2).stderr

    assert site.status()["state"] == "stopped"


def test_a_stop_that_failed_leaves_the_resident_to_be_started(site):
    site.configure(dir=str(site.root / "later"))
    site.start(wait_for="backoff")

    with marks_refused(site):
        site.run("stop", status=1)

    assert site.status()["state"] != "stopped"


def test_a_shutdown_that_fails_halfway_leaves_every_keeper_working(site):
    site.configure("a")
    site.configure("b")
    site.start()
    for name in "ab":
        site.run("stop", name)

    with marks_refused(site, "b"), pytest.raises(NezubanError, match="disk is full"):
        site.call("shut_down", start_next_time=["a", "b"])

    stays(lambda: [site.status(name)["state"] for name in "ab"] == ["stopped"] * 2, 0.5)
    site.run("start", "a")
    site.wait_for("idle", "a")
