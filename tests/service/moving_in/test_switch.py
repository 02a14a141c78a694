"""Giving a resident another agent."""

import shlex
import tomllib

import pytest

from nezuban.app.switching import instruction_warnings
from nezuban.home import own_command
from tests.service.agents.talk import ask, given
from tests.support.site import is_alive


def settings(site):
    return tomllib.loads(site.home.config.read_text())["residents"]


@pytest.mark.agent
def test_a_switch_saves_first_and_the_new_agent_knows_what_the_old_one_did(site, installed):
    old, new = installed("claude"), installed("codex")
    (site.work / "CLAUDE.md").write_text("Be brief.\n")
    site.configure(agent="claude", command=["claude", "--permission-mode", "default"], quiet="1m")
    site.start()
    ask(site, old, "the kiln is fired on Friday")
    site.add_routine("09:00", "read the news")
    [session] = site.json("stats")["sessions"]

    said = site.run("switch", "Codex")

    assert "Saved." in said.stdout
    assert "Codex reads AGENTS.md, not CLAUDE.md" in said.stderr
    assert 'command = ["claude", "--permission-mode", "default"]' in said.stderr
    assert settings(site)["main"].keys() == {"agent", "dir", "schedule", "quiet"}
    assert "fired on Friday" in given(ask(site, new, "when do we fire?"))
    assert [routine["text"] for routine in site.routines()] == ["read the news"]
    assert "session of Claude Code" in site.run("reopen", session["id"], status=2).stderr


def test_a_switch_that_cannot_work_or_cannot_save_changes_nothing(site):
    site.configure_pane_only()
    site.start().talk("an idea")
    site.talk("/lie", command=True)
    before, pid = settings(site), site.status()["pid"]

    assert 'Did you mean "codex"?' in site.run("switch", "codx", status=2).stderr
    assert "PATH" in site.run("switch", "demo", "--command", "absent -x", status=2).stderr
    assert "both must be agents" in site.run("switch", "none", status=2).stderr
    assert "--force" in site.run("switch", "demo", status=3).stderr

    assert (settings(site), is_alive(pid)) == (before, True)
    assert site.json("switch", "main", "demo", "--force")["was"] == "generic"
    assert "an idea" in site.strata()[0]


def test_an_agent_that_only_this_shell_can_find_does_not_end_the_old_one(site):
    site.configure()
    pid = site.start().status()["pid"]
    (program := site.root / "codex").write_text("#!/bin/sh\n")
    program.chmod(0o755)

    said = site.run("switch", "codex", status=2, env={"PATH": f"{site.root}:{site.env['PATH']}"})

    assert "not on the daemon's PATH" in said.stderr
    assert "--command" in said.stderr
    assert (settings(site)["main"]["agent"], is_alive(pid)) == ("demo", True)


def test_up_with_another_agent_offers_the_switch_on_a_terminal(site, own_tmux):
    site.configure_pane_only()
    site.start().talk("the flag is half red")

    own_tmux.open_nezuban("up", "up", site.work, "--agent", "demo", "--no-service")
    own_tmux.wait_to_see("up", "Switch it to demo, and keep its memory? [Y/n]")
    own_tmux.press("up", "Enter")
    own_tmux.wait_to_see("up", "ended with 0")

    assert [(name, each["agent"]) for name, each in settings(site).items()] == [("main", "demo")]
    site.talk("which flag?")
    assert "I remember: the flag is half red" in site.screen()


def test_off_a_terminal_it_asks_nothing_and_says_that_the_resident_is_a_second_one(site):
    site.configure_pane_only()
    up = ("up", site.work, "--agent", "demo", "--no-service")

    named = site.run(*up, "--name", "main", status=2).stderr
    said = site.run(*up).stderr

    assert "nezuban switch main demo" in named
    assert "work is a second resident" in said
    assert "nezuban switch main demo" in said
    assert list(settings(site)) == ["main", "work"]


def test_up_by_name_starts_the_resident_with_the_agent_that_it_has(site):
    site.configure_pane_only()

    done = site.run("up", "--name", "main", "--agent", "demo", "--no-service")

    assert "main keeps generic" in done.stderr
    assert site.status()["agent"] == "generic"


def test_up_asks_nothing_that_cannot_be_seen_or_cannot_be_done(site, own_tmux):
    site.configure_pane_only()
    up = shlex.join([*own_command(), "up", "--no-service", "--agent"])

    own_tmux.open("typo", f"{up} codx")
    own_tmux.open("logged", f"{up} demo >log 2>&1")

    assert "second resident" not in own_tmux.wait_to_see("typo", 'Did you mean "codex"?')
    own_tmux.wait_to_see("logged", "ended with 0")
    assert "work is a second resident" in (site.work / "log").read_text()


@pytest.mark.agent
def test_the_new_agent_may_run_in_a_shell_that_sets_it_up(site, installed):
    site.configure()
    site.start().talk("the kiln is fired on Friday")
    stub = installed("claude")
    profile = "".join(f"export {key}={shlex.quote(value)}\n" for key, value in site.env.items())
    (site.user_home / "my profile").write_text(profile)

    site.run("switch", "claude", "--command", """bash -c '. ~/"my profile"; claude'""")

    assert "fired on Friday" in given(ask(site, stub, "when do we fire?"))
    assert "Saved." in site.run("flush-now").stdout


def test_the_link_is_suggested_only_where_the_new_agents_file_is_missing(tmp_path):
    (tmp_path / "AGENTS.md").touch()

    assert "ln -s AGENTS.md GEMINI.md" in instruction_warnings(tmp_path, "codex", "gemini")[0]
    assert "ln -s" not in instruction_warnings(tmp_path, "claude", "codex")[0]
    assert " reads " not in "".join(instruction_warnings(tmp_path, "codex", "opencode"))
