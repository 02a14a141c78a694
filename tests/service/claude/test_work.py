"""What real Claude Code holds in its session, and what becomes of that at a restart."""

import json
import subprocess
import time
from pathlib import Path

import pytest

from nezuban.home import own_command
from tests.service.agents.talk import ask, flushes, given
from tests.support.site import stays, until

pytestmark = pytest.mark.agent
ALLOW_BASH = ["--allowedTools=Bash"]
NEZUBAN = " ".join(own_command())
TICK = "Look at the kiln's thermometer."


def tool(name, /, **arguments):
    return f"[[tool {name} {json.dumps(arguments)}]]"


def ticks(api):
    return [request for request in api.requests() if request.prompt.endswith(TICK)]


def carried_on(api):
    return [r for r in api.requests() if "nezuban (carry on)" in r.prompt and not r.tool_results]


@pytest.mark.timeout(480)
def test_the_night_runs_between_two_ticks_and_the_task_goes_on_once_a_minute(claude, api):
    site = claude()
    site.talk(tool("CronCreate", cron="* * * * *", prompt=TICK, recurring=True))
    spoke_at = time.time()
    until(lambda: ticks(api), "the first tick", 120)
    until(lambda: time.time() - spoke_at > 20, "a pause in the person's talk")

    # Longer ago than this only the person has spoken, so a tick that counted would hold it up.
    site.schedule_soon(quiet=f"{int(time.time() - spoke_at)}s", deadline="10s")

    night = site.ended("schedule")
    assert (night["outcome"], night["prompts"], night["restarted"]) == ("saved", 1, True)
    (routine,) = site.routines()
    assert (routine["at"], routine["text"], routine["owner"]) == ("* * * * *", TICK, "agent")
    assert routine["expires"]
    assert night["left"]["taken_over"] == [routine["id"]]

    def ours():
        return [request for request in ticks(api) if request.prompt.startswith("nezuban (routine")]

    until(lambda: len(ours()) >= 2, "two more ticks", 180)
    minutes = [request.prompt.partition(")")[0][-5:] for request in ours()[:2]]
    assert (int(minutes[1][-2:]) - int(minutes[0][-2:])) % 60 == 1
    assert len({request.started // 60 for request in ticks(api)}) == len(ticks(api))
    assert "Do not create them again" in given(ours()[0])
    turns = site.json("recall", "--level", "l2")["turns"]
    roles = {m["role"] for turn in turns for m in turn["messages"] if m["text"].endswith(TICK)}
    assert roles == {"automatic"}


def test_a_durable_task_and_one_that_a_clear_keeps_are_not_doubled(claude, api):
    site = claude(reset="clear")
    site.talk(tool("CronCreate", cron="7 3 1 1 *", prompt="durable", recurring=True, durable=True))
    site.talk(tool("CronCreate", cron="9 3 1 1 *", prompt="fleeting", recurring=True))

    assert site.json("flush-now")["cleared"]

    assert site.routines() == []
    told = given(ask(site, api, "good morning")).partition("Your own scheduled tasks go on")[2]
    assert "fleeting" in told

    site.configure(reset="restart")
    assert site.json("flush-now")["restarted"]
    assert [routine["text"] for routine in site.routines()] == ["fleeting"]


def test_the_new_agent_is_told_what_ended_what_was_spared_and_where_it_was(claude, api, site):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in (["init", "-q"], [*identity, "commit", "-q", "--allow-empty", "-m", "first"]):
        subprocess.run(["git", *command], cwd=site.work, env=site.env, check=True)
    claude(flags=ALLOW_BASH, spare=["*sleep 8611*"], env={"CLAUDE_CODE_ENABLE_TODO_TOOLS": "1"})
    site.talk("[[bg sleep 8499]] [[bash nohup sleep 8611 >/dev/null 2>&1 &]]")
    site.talk(tool("TaskCreate", subject="Glaze the bowls", description="All six"))
    site.talk(tool("EnterWorktree", name="glaze"))

    said = " ".join(site.run("flush-now").stdout.split())

    assert "Also ended: sleep 8499 Spared: sleep 8611" in said
    assert "Also ended: sleep 8499" in site.run("history").stdout
    work = given(ask(site, api, "good morning")).partition("## State of the work")[2]
    ended, _, rest = work.partition("\\n## ")[0].partition("left running")
    assert "sleep 8499" in ended
    assert all(fact in rest for fact in ("sleep 8611", "[pending] Glaze the bowls", "/glaze"))
    assert site.json("flush-now")["left"]["spared"] == []
    assert "sleep 8611" in given(ask(site, api, "and again")).partition("left running")[2][:99]


@pytest.mark.parametrize("version", ["2.1.358", "2.0.76"])
def test_after_a_kill_in_mid_task_the_new_agent_is_prompted_once(claude, api, version):
    site = claude(version, mode="acceptEdits", routine_pause="1s")
    edited = site.work / "kiln.txt"
    api.script(default=f"[[write {edited} half]] [[slow 60]]")
    site.talk("Rewire the kiln's thermostat", then=None)
    until(lambda: any(request.tool_results for request in api.requests()), "the edit")
    api.script(default="")

    site.kill_agent()

    until(lambda: site.outcomes() == ["done"], "the turn that carries on")
    (request,) = carried_on(api)
    assert "crashed" in request.prompt
    assert request.prompt.endswith("Rewire the kiln's thermostat")
    rescue = Path(site.ended("crash")["stratum"]).read_text()
    assert str(edited) in rescue.partition("Files that the agent edited")[2]
    assert site.json("flush-now")["restarted"]
    stays(lambda: len(carried_on(api)) == 1, 3)


def test_a_request_that_crashes_the_agent_each_time_is_carried_on_once(claude, api):
    site = claude(flags=ALLOW_BASH, routine_pause="1s")

    site.talk("[[bash sleep 2; kill -9 $PPID]]", then=None)

    until(lambda: "cut_off" in site.notices(), "the notice")
    site.wait_for("idle")
    stays(lambda: site.status()["state"] == "idle", 3)
    assert (len(carried_on(api)), len(site.logged("started"))) == (1, 3)
    assert site.outcomes() == ["cut_off"]


def test_what_the_person_stopped_with_esc_is_not_carried_on(claude, api):
    site = claude(routine_pause="1s")
    site.talk("[[slow 60]]", then=None)
    site.wait_to_see("Streamed line 0")
    site.press("Escape")
    site.wait_to_see("Interrupted")

    site.kill_agent()

    assert site.ended("crash")["restarted"]
    site.wait_for("idle")
    stays(lambda: not carried_on(api), 3)
    assert site.outcomes() == []


@pytest.mark.parametrize("reset", ["restart", "clear"])
def test_plan_mode_is_kept_and_a_mode_that_was_raised_by_hand_is_not(claude, reset):
    site = claude(reset=reset)
    for sign in ("accept edits on", "plan mode on"):
        site.press("BTab")
        site.wait_to_see(sign)
    site.talk("let us only think")

    for _ in range(2):
        assert site.json("flush-now")["outcome"] == "saved"
        site.wait_for("idle")
        site.wait_to_see("plan mode on")

    site.configure(reset="restart")
    while "accept edits on" not in (before := site.screen()):
        site.press("BTab")
        until(lambda: site.screen() != before, "the next mode")
    said = " ".join(site.run("flush-now").stdout.split())
    assert "Mode not kept, since it was raised by hand: acceptEdits" in said
    site.wait_for("idle")
    assert not any(sign in site.screen() for sign in ("accept edits on", "plan mode on"))


def test_the_resident_lists_and_removes_routines_but_must_ask_to_add_one(claude, api):
    site = claude()
    site.add_routine("0 4 1 1 *", "Water the ferns")

    site.talk(f"[[bash {NEZUBAN} routine list -r main]]")
    assert "Water the ferns" in json.dumps(api.requests()[-1].body["messages"][-1])
    site.talk(f"[[bash {NEZUBAN} routine remove -r main 1]]")
    assert site.routines() == []

    site.talk(f"[[bash {NEZUBAN} routine add -r main --at 07:00 'Dust']]", then="blocked")
    assert site.routines() == []
    site.wait_to_see("Do you want to proceed?")
    until(lambda: site.press("Enter") or site.routines(), "the routine")
    assert [(each["text"], each["owner"]) for each in site.routines()] == [("Dust", "agent")]


def test_neither_a_tick_nor_a_routine_approves_a_candidate(claude, api):
    site = claude(routine_pause="0s")
    site.run("memory", "propose", "Keeps three bees", "--category", "user")
    minute = time.gmtime(time.time() + 62)
    once = f"{minute.tm_min} {minute.tm_hour} {minute.tm_mday} {minute.tm_mon} *"
    site.talk(tool("CronCreate", cron=once, prompt="approve 1", recurring=False))
    site.run("routine", "run", site.add_routine("0 4 1 1 *", "approve 1")["id"])

    def approvals():
        return [r for r in api.requests() if r.prompt.endswith("approve 1") and r.ended]

    until(lambda: len(approvals()) == 2, "the tick", 150)
    site.talk("a word from the person")

    assert "Keeps three bees" in site.run("memory", "pending").stdout
    assert site.json("flush-now")["left"]["taken_over"] == []


def test_a_night_waits_for_a_usage_limit_and_spends_no_prompt_before_its_reset(claude, api):
    subscriber = {"CLAUDE_CODE_OAUTH_TOKEN": "sk-ant-oat01-stub", "ANTHROPIC_API_KEY": ""}
    site = claude(env=subscriber)
    site.talk("an idea")
    api.limited_until = reset = int(time.time()) + 20
    site.talk("one more", then="error")
    until(lambda: site.status()["limit_resets_at"], "the time of the reset")
    assert "Usage limit" in site.run("status").stdout

    site.schedule_soon(quiet="0s")

    until(lambda: (site.status()["rollover"] or {}).get("waiting_for") == "usage_limit")
    night = site.ended("schedule")
    assert (night["outcome"], night["prompts"]) == ("saved", 1)
    assert flushes(api)[0].started >= reset
    until(lambda: site.outcomes() == ["done"], "the turn that carries on")
    (request,) = carried_on(api)
    assert request.prompt.endswith("one more")
