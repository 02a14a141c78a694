"""The `routine` commands, under a real daemon, with the stand-in."""

import pytest

from tests.support.site import stays, until

NEW_YEAR = "0 4 1 1 *"


def test_the_commands_from_adding_to_removing(site):
    site.configure()
    site.start()
    assert "routine add" in site.run("routine", "list").stdout

    added = site.json(
        "routine", "add", "-r", "main", "--at", NEW_YEAR, "-", text="\ufeff窯を\r\n見る\r\n"
    )

    assert added["routine"] | {"next": None} == {
        "id": 1,
        "at": NEW_YEAR,
        "text": "窯を\n見る",
        "owner": "person",
        "taken_over": False,
        "state": "active",
        "next": None,
        "expires": None,
        "last": None,
        "report": False,
    }
    assert site.status()["next_routine"] == added["routine"]["next"]
    assert site.json("routine", "pause", "#1")["routine"]["state"] == "paused"
    site.run("routine", "run", 1)
    site.wait_to_see("窯を\n見る\nNoted.")
    until(lambda: site.outcomes(1) == ["done"])
    assert "by hand: done" in site.run("routine", "list").stdout
    assert site.json("routine", "unpause", 1)["routine"]["state"] == "active"
    assert "見る" in site.run("routine", "remove", 1).stdout
    assert "routine list" in site.run("routine", "remove", 1, status=2).stderr
    refusal = site.run("routine", "add", "--at", "every morning", "sweep", status=2).stderr
    assert '"0 7 * * 1-5"' in " ".join(refusal.split())
    site.stop_daemon()
    assert site.routines() == []


@pytest.mark.parametrize("hooks", [True, False])
def test_a_routine_that_is_always_due_does_not_keep_the_night_from_its_turn(site, hooks):
    (site.configure if hooks else site.configure_pane_only)(routine_pause="0s")
    site.start().add_routine("1s", "sweep the floor")
    until(lambda: site.outcomes().count("done") >= 2)

    site.schedule_soon(quiet="2s" if not hooks else "1h", deadline="50s")

    night = site.ended("schedule")
    assert (night["outcome"], night["prompts"], night["restarted"]) == ("saved", 1, True)
    assert len(site.strata()) == 1
    done = site.outcomes().count("done")
    until(lambda: site.outcomes().count("done") > done, "a run in the new session")


@pytest.mark.parametrize("hooks", [True, False])
def test_a_crash_in_mid_turn_is_carried_on_once(site, hooks):
    (site.configure if hooks else site.configure_pane_only)(routine_pause="0s")
    site.start().talk("/slow 60", command=True)
    site.talk("fire the kiln", then="busy")

    site.kill_agent()

    until(lambda: site.outcomes() == ["done"])
    stays(lambda: site.screen().count("nezuban (carry on)") == 1, 2)


def test_a_removed_resident_leaves_no_routine_to_a_new_one_of_its_name(site):
    site.configure()
    site.configure("other")
    site.start().add_routine(NEW_YEAR, "sweep", "other")

    site.run("remove", "other")
    site.write_config()

    assert site.routines("other") == []
