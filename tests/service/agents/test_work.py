"""Routines, carrying on and plan mode on real Codex and Gemini CLI."""

import json
import os
import re
import signal
import subprocess
import time
import zoneinfo
from datetime import datetime

import pytest

from tests.service.agents.talk import ask, given, start
from tests.support.site import stays, until
from tests.support.zones import write_shifting_zone

pytestmark = [pytest.mark.agent, pytest.mark.parametrize("agent", ["codex", "gemini"])]
PLAN_SIGNS = {"codex": r"Plan mode", "gemini": r"(?m)^ plan\b"}
HOUR = 3600


def prompts(stub, ending):
    found = [request.prompt.strip() for request in stub.requests() if not request.tool_results]
    return [prompt for prompt in found if prompt.endswith(ending)]


def in_a_moment(seconds):
    return time.strftime("%Y-%m-%d %H:%M:%S", time.gmtime(time.time() + seconds))


def test_routines_run_once_across_a_rollover_and_a_killed_daemon(site, house, agent):
    site.config["timezone"] = "UTC"
    stub = house(agent, routine_pause="0s")
    start(site)
    site.add_routine("start", "Open the shop.")
    site.add_routine(in_a_moment(3), "Sweep the floor.")

    assert site.json("flush-now")["outcome"] == "saved"

    until(lambda: site.outcomes() == ["done"] * 2, "both routines")
    site.add_routine(in_a_moment(2), "SLOW4 Count the till.")
    until(lambda: prompts(stub, "Count the till."), "the routine that the daemon dies in")
    missed = site.add_routine(in_a_moment(3), "Lock the door.")
    site.stop_daemon(signal.SIGKILL)
    until(lambda: time.time() > datetime.fromisoformat(missed["next"]).timestamp())
    site.start(wait_for=None)

    until(lambda: site.outcomes() == ["done"] * 4, "the routines after the kill")
    for text in ("Open the shop.", "Sweep the floor.", "Count the till.", "Lock the door."):
        assert len(prompts(stub, text)) == 1
    site.schedule_soon(quiet="1h", deadline="10s")  # which a routine that counted would hold up
    assert site.ended("schedule")["outcome"] == "saved"


def test_routines_run_once_on_both_nights_of_a_clock_change(site, house, agent):
    site.env["PYTHONTZPATH"] = os.pathsep.join([str(site.root / "zones"), *zoneinfo.TZPATH])
    stub = house(agent, routine_pause="0s")
    start(site)

    def change_clocks_soon(name, *, forward):
        moment = int(time.time()) + 6
        write_shifting_zone(site.root / "zones" / name, moment, forward=forward)
        site.config["timezone"] = name
        site.write_config()
        return moment

    def hours_to_next(moment):
        times = (datetime.fromisoformat(each["next"]).timestamp() for each in site.routines())
        return [round((at - moment) / HOUR, 1) for at in times]

    spring = change_clocks_soon("Spring", forward=True)
    skipped = site.add_routine("02:30", "in the hour that is skipped")
    until(lambda: site.outcomes() == ["done"], "the routine")
    assert hours_to_next(spring) == [23.5]
    assert stub.requests()[-1].started >= spring
    assert len(prompts(stub, "in the hour that is skipped")) == 1
    site.run("routine", "remove", skipped["id"])

    autumn = change_clocks_soon("Autumn", forward=False)
    site.add_routine("01:59:59", "late in the hour that repeats")
    site.add_routine("01:00:01", "early in it, and so already past")
    until(lambda: site.outcomes() == ["done"], "the routine")
    stays(lambda: not prompts(stub, "already past"), 3)
    assert hours_to_next(autumn) == [25, 24]
    assert len(prompts(stub, "late in the hour that repeats")) == 1


def test_after_a_kill_the_new_agent_knows_the_task_and_the_repository(site, house, agent):
    subprocess.run(["git", "init", "-qb", "glaze"], cwd=site.work, env=site.env, check=True)
    (site.work / "釉薬.txt").touch()
    stub = house(agent, routine_pause="1s")
    start(site)
    stub.script(default="HANG")
    ask(site, stub, "Rewire the thermostat", then="busy")
    stub.script(default="")

    site.kill_agent()

    until(lambda: site.outcomes() == ["done"], "the turn that carries on")
    _, again = prompts(stub, "Rewire the thermostat")
    assert again.startswith("nezuban (carry on): Your last session crashed")
    work = given(stub.requests()[-1]).partition("The git branch")[2][:300]
    assert "glaze" in work
    assert "?? 釉薬.txt" in work


def test_a_background_command_is_named_as_the_agent_gave_it(site, house, agent):
    stub = house(agent, *(["--yolo"] if agent == "gemini" else []))
    start(site)
    serving = json.dumps({"command": "sleep 8499", "is_background": True})
    ask(site, stub, {"codex": "SHELL8499 BG", "gemini": f"TOOL:run_shell_command {serving}"}[agent])

    assert site.json("flush-now")["left"]["ended"] == ["sleep 8499"]

    assert "sleep 8499" in given(ask(site, stub, "hello")).partition("restart ended them")[2][:99]


def test_plan_mode_is_kept_and_the_note_is_still_written(site, house, agent):
    stub = house(agent, routine_pause="0s")
    start(site)
    while not re.search(PLAN_SIGNS[agent], before := site.screen()):
        site.press("BTab")
        until(lambda: site.screen() != before, "the next mode")
    ask(site, stub, "let us only think")
    site.add_routine("start", "Think on.")

    record = site.json("flush-now")

    assert (record["outcome"], record["left"]["kept_modes"]) == ("saved", ["plan"])
    until(lambda: prompts(stub, "Think on."), "the routine")
    assert "plan mode" in given(stub.requests()[-1]).lower()
    until(lambda: re.search(PLAN_SIGNS[agent], site.screen()), "plan mode")


def test_the_reset_of_a_usage_limit_is_shown_and_holds_routines_back(site, house, agent):
    stub = house(agent, routine_pause="0s")
    start(site)
    ask(site, stub, "an idea")
    stub.limited_until = time.time() + HOUR

    ask(site, stub, "one more", then=None)

    shown = until(lambda: site.status()["limit_resets_at"], "the time of the reset")
    assert -60 < datetime.fromisoformat(shown).timestamp() - stub.limited_until < 120
    asked = len(stub.requests())
    site.add_routine("1s", "Sweep the floor.")
    site.schedule_soon(quiet="0s", deadline="5s", on_unconfirmed="keep")
    assert site.ended("schedule")["prompts"] == 0
    assert len(stub.requests()) == asked
