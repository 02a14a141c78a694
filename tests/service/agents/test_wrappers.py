"""Real agents under a login shell, and under a script that drops our flags."""

import json
import shlex

import pytest

from nezuban.config.load import load_config
from nezuban.errors import RefusedError
from nezuban.rehearsal.twin import check_separable
from tests.service.agents.talk import ask, given, signals, start
from tests.support.site import until
from tests.support.stubs.keywords import NOTE

RULE = "Cool the kiln slowly"


def wrap(site, make):
    site.configure(command=make(shlex.join(site.config["residents"]["main"]["command"])))


def faults(site):
    findings = site.json("doctor", status=None)["findings"]
    return [f["text"] for f in findings if (f["check"], f["level"]) == ("resident main", "fault")]


@pytest.mark.agent
def test_a_night_works_under_a_login_shell_that_outlives_the_agent(site, house):
    stub = house("claude", "--permission-mode", "default")
    (site.user_home / ".profile").write_text(f"PATH={shlex.quote(site.env['PATH'])}\n")
    wrap(site, lambda agent: ["bash", "-lc", f". ~/.profile; {agent}; exec sleep 600"])
    start(site)
    ask(site, stub, "let us make a plan")
    until(lambda: signals(site)["status"] == "idle", "the status file's word")

    record = site.json("flush-now")

    assert (record["outcome"], record["briefed"]) == ("saved", True)
    assert NOTE in given(ask(site, stub, "good morning"))
    assert (faults(site), site.notices()) == ([], [])
    site.talk("/exit", command=True, then=None)
    assert site.ended("crash")["restarted"]


@pytest.mark.agent
@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_a_script_that_drops_our_flags_is_briefed_by_a_prompt_and_named(site, house, agent):
    stub = house(agent, *(["--no-daemon"] if agent == "codex" else []))
    site.run("strata", "new", text=f"## Rules\n- {RULE}")
    script = site.root / "start.sh"
    wrap(site, lambda command: script.write_text(f"{command}\nexit\n") and ["sh", str(script)])

    start(site)

    assert RULE in until(stub.requests, "the briefing's request")[0].prompt
    until(lambda: "unwired" in site.notices(), "the notice")
    assert ['"$@"' in fault for fault in faults(site)] == [True]


@pytest.mark.parametrize(
    ("command", "settings", "named"),
    [
        (["sh", "-c", "claude --bare"], {}, "--bare turns hooks off"),
        (["sh", "-c", "claude"], {"disableAllHooks": True}, "settings.json turns hooks off"),
        (["sh", "-c", "while :; do claude; done"], {}, '["bash", "-lc", ". ~/.profile; exec'),
    ],
)
def test_doctor_names_the_cause_before_any_start(site, command, settings, named):
    (site.user_home / ".claude").mkdir()
    (site.user_home / ".claude" / "settings.json").write_text(json.dumps(settings))
    site.configure(agent="claude", command=command)
    assert [named in fault for fault in faults(site)] == [True]


def test_a_rehearsal_sees_a_flag_inside_the_shells_string(site):
    site.configure(agent="claude", command=["sh", "-c", ". ./profile; claude -c"])
    settings = load_config(site.home).residents["main"]
    with pytest.raises(RefusedError, match='"-c" in its command'):
        check_separable("main", settings)
