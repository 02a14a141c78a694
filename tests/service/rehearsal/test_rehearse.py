"""Rehearsals on the stand-in, and on real Claude Code."""

import json
import re
import shlex
import signal
import subprocess
from contextlib import suppress

import psutil
import pytest

from nezuban.home import Home, own_command
from tests.support.site import STAND_IN, Site, until

STEPS = ["start", "tell", "save", "restart", "ask", "clean"]
# It repeats the word on taking its briefing, and has forgotten it when asked.
ECHO_THEN_FORGET = (
    "import re; answer = Mind.answer; Mind._recall = lambda *_: 'No idea.'; "
    "Mind.answer = lambda mind, prompt: "
    "answer(mind, prompt) + ''.join(re.findall(r' word is [a-z]+', mind._briefing)[:1]) "
    "* prompt.startswith('nezuban (briefing)')"
)
WORD = r"rehearsal word is (\w+)"


def twin_of(site):
    return Home(site.home.run / "twins" / "main")


def twin_processes(site):
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            seen = " ".join([*process.cmdline(), process.environ().get("NEZUBAN_HOME", "")])
            if str(twin_of(site).root) in seen:
                found.append(process)
    return found


def assert_twin_is_gone(site):
    twin = twin_of(site)
    assert not twin.root.exists()
    assert not twin.tmux_socket.parent.exists()
    assert twin_processes(site) == []


def files_holding(site, word):
    files = (path for path in site.root.rglob("*") if path.is_file())
    return [path for path in files if word.encode() in path.read_bytes()]


def word_of(report):
    return re.search(r'"(\w+)"', report["steps"][1]["text"])[1]


def failure(report):
    [step] = [step for step in report["steps"] if not step["ok"]]
    assert report["ok"] is False
    return step["step"], step["text"]


def stand_in_that(change):
    """The stand-in's command, after a line of Python has changed its mind."""
    code = (
        "import runpy; from nezuban_supervisor.stand_in.mind import Mind; "
        f"{change}; runpy.run_module('nezuban_supervisor.stand_in', run_name='__main__')"
    )
    return [STAND_IN[0], "-c", code]


def test_a_rehearsal_passes_and_leaves_no_trace(site):
    site.configure(schedule="04:00", quiet="1h")
    site.start()
    site.talk("The heron is grey.")
    site.type("half a thought")
    before, screen = site.wait_for("draft"), site.screen()

    report = site.json("rehearse")

    assert [(step["step"], step["ok"]) for step in report["steps"]] == [(s, True) for s in STEPS]
    assert (report["rollover"]["outcome"], report["warnings"]) == ("saved", [])
    assert (site.status()["pid"], site.screen()) == (before["pid"], screen)
    assert (site.history(), site.strata(), site.notices()) == ([], [], [])
    assert files_holding(site, word_of(report)) == []
    assert_twin_is_gone(site)


def test_an_agent_without_hooks_is_rehearsed_in_an_odd_home(tmp_path):
    site = Site(tmp_path, home="寝ず 番 100% $HOME")
    try:
        site.config["language"] = "ja"
        site.configure_pane_only()
        said = site.start().run("rehearse", "main").stdout
        assert "gave the word back" in said
        assert "has no rollover ahead" in said
        assert_twin_is_gone(site)
    finally:
        site.close()


@pytest.mark.parametrize(
    ("change", "step", "words"),
    [
        ("Mind._flush = lambda *_: 'Saved.'", "save", "wrote no note"),
        ("Mind._flush = lambda *_: 'NOTHING'", "save", "nothing to save"),
        ("Mind._flush = lambda _, note: note.write_text('Hm.') and 'Saved.'", "save", "word out"),
        pytest.param(ECHO_THEN_FORGET, "ask", "did not give it", id="echo"),
    ],
)
def test_neither_an_echo_nor_recent_turns_pass_for_memory(site, change, step, words):
    agent = {"agent": "generic", "rules": "demo"} if step == "ask" else {}
    site.configure(command=stand_in_that(change), **agent)
    site.start()

    report = site.json("rehearse", status=1)

    assert failure(report)[0] == step, report
    assert words in failure(report)[1]
    assert step != "ask" or f"Ready. word is {word_of(report)}" in report["screen"]
    assert site.notices() == []
    assert_twin_is_gone(site)


def test_the_daemons_path_counts_and_not_the_shells(site):
    tools = site.root / "tools"
    tools.mkdir()
    (tools / "my-agent").write_text(f'#!/bin/sh\nexec {shlex.join(STAND_IN)} "$@"\n')
    (tools / "my-agent").chmod(0o700)
    site.configure()
    site.start().configure(command=["my-agent"])

    report = site.json("rehearse", status=1, env={"PATH": f"{tools}:{site.env['PATH']}"})

    step, text = failure(report)
    assert step == "start"
    assert '"my-agent" is not on the daemon\'s PATH' in text
    assert "would not come back" in text


def test_the_twin_never_joins_the_live_conversation(site):
    site.configure()
    site.start().talk("The heron is grey.")
    session = site.status()["session"]
    [transcript] = site.root.rglob(f"{session}.jsonl")
    before = transcript.read_bytes()
    site.configure(command=[*STAND_IN, "--resume", session])

    assert "existing conversation" in site.run("rehearse", status=3).stderr
    assert transcript.read_bytes() == before


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_twin_does_not_outlast_its_daemon(site, number):
    site.configure(command=stand_in_that("Mind._flush = lambda *_: __import__('time').sleep(999)"))
    site.start()
    client = site.spawn([*own_command(), "rehearse"], stdout=subprocess.PIPE, text=True)
    until(lambda: "told" in client.stdout.readline())
    assert "under way" in site.run("rehearse", status=3).stderr
    assert twin_processes(site)

    site.stop_daemon(number)
    if number == signal.SIGKILL:
        site.start()

    assert_twin_is_gone(site)
    assert client.wait(60) == 1
    client.stdout.close()


@pytest.mark.agent
@pytest.mark.parametrize("version", ["2.1.358", "2.0.76"])
def test_claude_code_gives_the_word_back(claude, api, version):
    api.script(
        flush=f"[[find {WORD}]][[write {{note}} The noted word is {{found}}.]]",
        default=r"[[find noted word is (\w+)]][[say It is {found}.]]",
    )
    site = claude(version)
    site.talk("The heron is grey.")
    before = site.status()

    report = site.json("rehearse")

    assert [step["step"] for step in report["steps"]] == STEPS
    assert report["steps"][-1]["text"] == "The twin is gone."
    assert sum("heron" in json.dumps(request.body) for request in api.requests()) == 1
    assert site.status()["pid"] == before["pid"]
    assert "rehearsal word" not in site.screen()
    holders = {path.name for path in files_holding(site, word_of(report))}
    assert holders <= {"history.jsonl"}, "only Claude Code's own list of typed prompts"
    assert list(site.user_home.rglob(f"{before['session']}.jsonl"))
    assert_twin_is_gone(site)


@pytest.mark.agent
def test_a_wrapper_that_continues_a_conversation_is_told_nothing(claude, api):
    site = claude()
    site.talk("The heron is grey.")
    command = shlex.join(site.config["residents"]["main"]["command"])
    (site.root / "start.sh").write_text(f'exec {command} --continue "$@"')
    site.configure(command=["/bin/sh", str(site.root / "start.sh")])
    [transcript] = site.user_home.rglob(f"{site.status()['session']}.jsonl")
    until(lambda: '"assistant"' in transcript.read_text())

    step, text = failure(site.json("rehearse", status=1))

    assert (step, len(api.requests())) == ("start", 1)
    assert "existing conversation" in text
    assert "The heron is grey." in transcript.read_text()


@pytest.mark.agent
def test_a_trust_dialog_is_reported_and_left_alone(claude):
    site = claude(trusted=False, wait_for="blocked")

    report = site.json("rehearse", status=1)

    assert failure(report)[0] == "start"
    assert "stands at a dialog" in failure(report)[1]
    assert "trust" in report["screen"]
    assert "main" in report["warnings"][0]
    assert_twin_is_gone(site)


def test_the_twin_gets_no_remote_control(site):
    log = site.root / "arguments"
    note = f"open({str(log)!r}, 'a').write(repr(__import__('sys').argv[1:]) + chr(10))"
    command = [*stand_in_that(note), "--remote-control", "mine", "--model", "m"]
    site.configure(command=command, remote_control=True)
    site.start().run("rehearse")

    live, *twins = log.read_text().splitlines()

    assert "--remote-control" in live
    assert [line.partition(", '--settings'")[0] for line in twins] == ["['--model', 'm'"] * 2
    assert not any("remote" in line.partition("settings.json")[2] for line in twins)
