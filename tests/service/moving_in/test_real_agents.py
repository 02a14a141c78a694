"""Moving in from an agent that the person runs in their own tmux."""

import re
import tomllib
from contextlib import closing

import pytest

from tests.service.agents.talk import ask, flushes, given
from tests.service.conftest import AGENTS
from tests.support.claude import claude_env
from tests.support.programs import bare_env, program
from tests.support.site import Site, is_alive, until

pytestmark = pytest.mark.agent

READY = {
    "claude": "shift+tab to cycle",
    "claude-2.0": "for shortcuts",
    "codex": "for shortcuts",
    "gemini": "Type your message",
}
ALONE = {"codex": "codex --no-daemon"}  # its background server would hold the conversation


def talk_outside(own_tmux, stub, agent, session, text, line=None):
    own_tmux.open(session, line or agent.removesuffix("-2.0"))
    own_tmux.wait_to_see(session, READY[agent])
    own_tmux.enter(session, text, lambda: any(text in each.prompt for each in stub.requests()))
    files = own_tmux.site.user_home.glob
    until(lambda: any(text in path.read_text() for path in files("**/*-*.jsonl")), "a transcript")
    until(lambda: stub.requests()[-1].ended, "the reply")


def close(own_tmux, session):
    own_tmux.enter(session, "/quit", lambda: "ended with" in own_tmux.screen(session))


def test_the_readmes_steps_move_in_and_then_move_to_a_new_home(site, own_tmux, installed):
    stub = installed("claude")
    (site.user_home / ".tmux.conf").write_text("set -g prefix C-a\nbind C-a send-prefix\n")
    (site.user_home / ".crontab").write_text(line := "0 4 * * * tmux kill-session -t work")
    talk_outside(own_tmux, stub, "claude", "yesterday", "釉薬は青磁に決めた")
    close(own_tmux, "yesterday")
    talk_outside(own_tmux, stub, "claude", "work", "the kiln is fired on Friday")

    own_tmux.open_nezuban("up", "up", site.work, "--no-service")
    assert line in own_tmux.wait_to_see("up", "[Y/n]")
    own_tmux.press("up", "Enter")
    close(own_tmux, "work")
    said = own_tmux.wait_to_see("up", "ended with 0")

    assert "Added 2 turns" in said
    assert "Leave it running: Ctrl-A Ctrl-A d" in said  # it runs inside their own tmux
    first = ask(site, stub, "hello again")
    assert "釉薬は青磁に決めた" in given(first)
    assert "the kiln is fired on Friday" in given(first)
    until(lambda: site.json("stats")["totals"]["turns"] == 3, "the new turn in the archive")
    assert site.json("stats")["totals"]["sessions"] == 2  # it went on in the one that was running
    assert (site.user_home / ".crontab").read_text() == line

    site.run("down")
    site.run("backup", "--all", file := site.root / "all.tar.gz")
    with closing(Site(site.root / "new")) as new:
        new.env = site.env | new.env | {"PATH": site.env["PATH"]}
        claude_env(new.user_home, site.work, stub.url)
        new.run("restore", file)
        new.run("up", "--no-service")

        moved = given(ask(new, stub, "hello from here"))

    assert "釉薬は青磁に決めた" in moved
    assert "fired on Friday" in moved


@pytest.mark.parametrize("agent", ["claude-2.0", "codex", "gemini"])
def test_up_resumes_the_running_conversation_once_it_is_closed(site, own_tmux, installed, agent):
    stub = installed(agent)
    talk_outside(own_tmux, stub, agent, "work", "the kiln is fired on Friday")

    own_tmux.open_nezuban("up", "up", site.work, "--no-service")

    offer = own_tmux.wait_to_see("up", "[Y/n]")
    assert 'in the tmux session "work"' in offer
    assert "Your last message there: the kiln is fired on Friday" in offer
    own_tmux.press("up", "Enter")
    own_tmux.wait_to_see("up", "Waiting")
    assert is_alive(int(re.search(r"pid (\d+)", offer)[1]))
    assert not site.home.config.exists()
    close(own_tmux, "work")
    if agent == "codex":
        own_tmux.wait_to_see("up", "`codex app-server daemon stop`")
        own_tmux.open("stop", "codex app-server daemon stop")
    own_tmux.wait_to_see("up", "ended with 0")
    [session] = site.json("stats")["sessions"]
    assert "fired on Friday" in given(ask(site, stub, "when do we fire?"))
    until(lambda: site.json("stats")["totals"]["turns"] == 2, "the new turn in the archive")
    assert [each["id"] for each in site.json("stats")["sessions"]] == [session["id"]]


def test_off_a_terminal_it_says_where_the_agent_runs_and_leaves_it_alone(site, own_tmux, installed):
    stub = installed("claude")
    talk_outside(own_tmux, stub, "claude", "一つ目", "the kiln is fired on Friday")
    talk_outside(own_tmux, stub, "claude", "second", "the glaze is celadon")
    (site.user_home / ".crontab").write_text("0 4 * * * tmux kill-session -t 一つ目\n")

    done = site.json("up", "--no-service")

    running = {each["tmux_session"]: each for each in done["running"]}
    assert (done["resumed"], done["imported"]["turns"]) == (None, 2)
    assert done["jobs"] == [{"kind": "crontab", "what": "0 4 * * * tmux kill-session -t 一つ目"}]
    assert running.keys() == {"一つ目", "second"}
    assert "kiln" in site.run("recall", "--session", running["一つ目"]["session"]).stdout
    site.run("down")
    assert all(is_alive(each["pid"]) for each in running.values())
    assert not any("nezuban" in own_tmux.screen(name) for name in running)


def test_a_loop_that_restarts_the_agent_is_told_of_and_ctrl_c_changes_nothing(
    site, own_tmux, installed
):
    stub = installed("claude")
    talk_outside(
        own_tmux, stub, "claude", "work", "the kiln is fired on Friday", "claude; claude -c"
    )
    own_tmux.open_nezuban("up", "up", "--no-service")
    pid = re.search(r"pid (\d+)", own_tmux.wait_to_see("up", "[Y/n]"))[1]
    own_tmux.press("up", "Enter")
    own_tmux.wait_to_see("up", "Waiting")

    own_tmux.enter("work", "/quit", lambda: not is_alive(int(pid)))

    own_tmux.wait_to_see("up", "Something has started it again")
    own_tmux.press("up", "C-c")
    own_tmux.wait_to_see("up", "ended with 130")
    assert list(site.home.root.iterdir()) == []


def test_the_first_night_saves_a_resumed_conversation_though_nothing_was_said_since(
    site, own_tmux, installed
):
    stub = installed("claude")
    talk_outside(own_tmux, stub, "claude", "work", "the kiln is fired on Friday")
    own_tmux.open_nezuban("up", "up", "--no-service")
    own_tmux.wait_to_see("up", "[Y/n]")
    own_tmux.press("up", "Enter")
    close(own_tmux, "work")
    own_tmux.wait_to_see("up", "ended with 0")

    site.config = tomllib.loads(site.home.config.read_text())
    site.schedule_soon(quiet="1s")

    assert site.ended("schedule")["outcome"] == "saved"
    assert "fired on Friday" in given(flushes(stub)[0])


@pytest.mark.parametrize("agent", ["claude", "codex", "gemini"])
def test_a_crash_before_the_first_night_rescues_the_conversation(site, own_tmux, installed, agent):
    stub = installed(agent)
    talk_outside(own_tmux, stub, agent, "work", "the kiln is fired on Friday", ALONE.get(agent))
    own_tmux.open_nezuban("up", "up", "--no-service")
    own_tmux.wait_to_see("up", "[Y/n]")
    own_tmux.press("up", "Enter")
    close(own_tmux, "work")
    own_tmux.wait_to_see("up", "ended with 0")
    site.wait_for("idle")

    site.kill_agent()

    site.ended("crash")
    [rescue] = site.strata()
    assert re.search(r"\*\* \(.*\)\n> the kiln is fired on Friday", rescue)


def test_the_offered_conversation_is_resumed_though_a_loop_began_another(site, own_tmux, installed):
    stub = installed("claude")
    talk_outside(own_tmux, stub, "claude", "work", "the kiln is fired on Friday", "claude; claude")
    own_tmux.open_nezuban("up", "up", "--no-service")
    pid = re.search(r"pid (\d+)", own_tmux.wait_to_see("up", "[Y/n]"))[1]
    own_tmux.press("up", "Enter")
    own_tmux.enter("work", "/quit", lambda: not is_alive(int(pid)))
    own_tmux.wait_to_see("up", "Something has started it again")
    own_tmux.wait_to_see("work", READY["claude"])

    close(own_tmux, "work")

    own_tmux.wait_to_see("up", "ended with 0")
    site.wait_to_see("the kiln is fired on Friday")


@pytest.mark.parametrize(
    ("agent", "line"),
    [
        ("claude", "npx --offline claude"),
        ("claude-2.0", "npx --offline claude"),
        ("codex", "sh -c 'node node_modules/.bin/codex --no-daemon; true'"),
    ],
)
def test_an_agent_that_is_not_on_path_is_taken_over(site, own_tmux, installed, agent, line):
    stub, pinned = installed(agent), program(AGENTS[agent][0])
    site.env["PATH"] = bare_env(site.user_home)["PATH"]
    (local := site.work / "node_modules" / ".bin").mkdir(parents=True)
    (local / pinned.name).symlink_to(pinned)
    (link := site.root / "link").symlink_to(site.work)
    talk_outside(own_tmux, stub, agent, "work", "the kiln is fired on Friday", line)

    own_tmux.open_nezuban("up", "up", link, "--no-service")
    own_tmux.wait_to_see("up", "[Y/n]")
    own_tmux.press("up", "Enter")
    close(own_tmux, "work")

    assert "is not on PATH" in own_tmux.wait_to_see("up", "ended with 0")
    assert "fired on Friday" in given(ask(site, stub, "when do we fire?"))


def test_the_printed_reopen_works_for_an_agent_with_its_own_settings(site, own_tmux, installed):
    stub = installed("claude")
    claude_env(other := site.user_home / "other", site.work, stub.url)
    line = f"CLAUDE_CONFIG_DIR={other} claude"
    talk_outside(own_tmux, stub, "claude", "work", "the kiln is fired on Friday", line)
    command = re.search(r"nezuban (reopen .*)", site.run("up", "--no-service").stderr)[1]
    close(own_tmux, "work")

    site.run(*command.split())

    site.wait_to_see("the kiln is fired on Friday")
