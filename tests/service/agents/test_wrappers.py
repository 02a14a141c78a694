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
    outside = site.root / "would have joined their tmux"
    (site.user_home / ".profile").write_text(
        f"PATH={shlex.quote(site.env['PATH'])}\n[ -n \"$TMUX\" ] || touch '{outside}'\n"
    )
    wrap(site, lambda agent: ["bash", "-lc", f". ~/.profile; {agent}; exec sleep 600"])
    start(site)
    ask(site, stub, "let us make a plan")
    until(lambda: signals(site)["status"] == "idle", "the status file's word")

    record = site.json("flush-now")

    assert (record["outcome"], record["briefed"]) == ("saved", True)
    assert NOTE in given(ask(site, stub, "good morning"))
    assert "let us make a plan" in site.run("search", "plan").stdout
    assert (faults(site), site.notices(), outside.exists()) == ([], [], False)
    site.talk("/exit", command=True, then=None)
    assert site.ended("crash")["restarted"]


@pytest.mark.agent
@pytest.mark.parametrize(
    ("agent", "flags", "in_script"),
    [
        ("codex", ["--sandbox", "workspace-write"], True),
        ("gemini", [], False),
        ("opencode", [], False),
    ],
)
def test_a_briefing_in_flags_gets_through_a_wrapper(site, house, agent, flags, in_script):
    stub = house(agent, *flags)
    site.run("strata", "new", text=f"## Rules\n- {RULE}")
    script = site.root / "start.sh"
    (site.user_home / ".profile").write_text(f"PATH={shlex.quote(site.env['PATH'])}\n")
    if in_script:
        wrap(site, lambda line: script.write_text(f'{line} "$@"\nexit\n') and ["sh", str(script)])
    else:
        wrap(site, lambda line: ["bash", "-lc", f". ~/.profile; {line}; true"])

    start(site)

    assert stub.requests() == []  # nothing had to be typed
    assert RULE in given(ask(site, stub, "good morning"))
    assert (faults(site), site.notices()) == ([], [])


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


def test_claude_codes_settings_are_no_fault_of_the_stand_in(site):
    (site.user_home / ".claude").mkdir()
    (site.user_home / ".claude" / "settings.json").write_text('{"disableAllHooks": true}')
    site.configure()
    assert faults(site) == []


def settings_with(site, command):
    site.configure(agent="claude", command=command)
    return load_config(site.home).residents["main"]


@pytest.mark.parametrize(
    "command",
    [
        ["sh", "-c", ". ./profile; claude -c"],
        ["bash", "-lc", 'claude -c "$@" || claude "$@"', "bash"],
        ["zsh", "-ic", "my-alias -c"],
        ["./start.sh", "-c"],
        ["npx", "@anthropic-ai/claude-code", "-c"],
    ],
)
def test_a_rehearsal_sees_a_flag_that_resumes_under_a_wrapper(site, command):
    with pytest.raises(RefusedError, match='"-c" in its command'):
        check_separable("main", settings_with(site, command))


@pytest.mark.parametrize(
    "command",
    [
        ["sh", "-c", "grep -c x notes; claude"],
        ["sh", "-c", "./start.sh"],
        ["sh", "-c", './start.sh "$@" | cat', "sh"],
        ["nix", "develop", "-c", "claude"],
    ],
)
def test_a_rehearsal_does_not_take_a_wrappers_flag_for_the_agents(site, command):
    assert check_separable("main", settings_with(site, command)) is None
