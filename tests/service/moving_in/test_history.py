"""The earlier sessions that `up` gives a new resident."""

import hashlib

import pytest

from nezuban.app.enrolment import built_in_agents
from nezuban.app.moving_in.history import import_sessions
from nezuban.config.model import Config
from nezuban_memory.transcripts.finding import find_sessions
from tests.memory.talk import Talk, write_rows

UP = ("up", "--agent", "demo", "--no-service")


def earlier(site, session, prompt, cwd=None):
    """All are in one folder, as those of projects with Japanese names can be."""
    folder = site.user_home / ".claude" / "projects" / "-Users-me----"
    folder.mkdir(parents=True, exist_ok=True)
    talk = Talk(folder, session).row("user", prompt, cwd=str(cwd or site.work))
    return talk.row("assistant", [{"type": "text", "text": "Noted."}])


def sessions(site):
    return find_sessions(site.work, built_in_agents(), [site.env]).sessions


def test_each_agents_sessions_are_found_by_the_folder_that_they_name(site):
    (link := site.root / "link").symlink_to(site.work)
    earlier(site, "here", "hello")
    earlier(site, "by-link", "hello", cwd=link)
    earlier(site, "below", "hello", cwd=site.work / "src")
    (site.user_home / ".codex" / "sessions" / "2026" / "07").mkdir(parents=True)
    (site.user_home / ".gemini" / "tmp" / "work").mkdir(parents=True)
    for name, place, meta in [
        ("rollout", "sessions/2026/07/16", {}),
        ("archived", "archived_sessions", {}),
        ("helper", "sessions/2026/07/16", {"source": {"subagent": "review"}}),
        ("other", "sessions/2026/07/16", {"cwd": str(site.root)}),
    ]:
        row = {"type": "session_meta", "payload": {"id": name, "cwd": str(site.work), **meta}}
        write_rows(site.user_home / ".codex" / place / f"rollout-{name}.jsonl", [row])
    for name, folder in [("chat", site.work), ("far", site.root)]:
        row = {"sessionId": name, "projectHash": hashlib.sha256(bytes(folder)).hexdigest()}
        write_rows(site.user_home / f".gemini/tmp/work/chats/session-{name}.jsonl", [row])

    assert {(each.agent.name, each.id) for each in sessions(site)} == {
        *[("claude", "here"), ("claude", "by-link")],
        *[("codex", "rollout"), ("codex", "archived")],
        ("gemini", "chat"),
    }


def test_the_first_agent_is_briefed_with_them_and_a_second_resident_is_not(site):
    earlier(site, "s1", "窯は金曜日に焚く")
    earlier(site, "s2", "another project's secret", cwd=site.root)

    first = site.json(*UP)
    second = site.run(*UP, "--name", "second")

    briefing = (site.home.run_of("main") / "briefing.txt").read_text()
    assert first["imported"]["turns"] == 1
    assert "窯は金曜日に焚く" in briefing
    assert "secret" not in briefing
    assert "fresh start" not in briefing
    assert "Left out 1 earlier session: in the memory of main" in second.stderr
    assert site.json("stats", "-r", "second")["totals"]["turns"] == 0


def test_fresh_declines_them_and_a_later_up_does_not_bring_them(site):
    earlier(site, "s1", "the kiln is fired on Friday")

    assert site.json(*UP, "--fresh")["imported"] is None
    site.run(*UP, site.work)

    assert "fresh start" in site.run("briefing").stdout


def test_a_session_with_a_turn_that_was_forgotten_in_the_project_is_left_out(site):
    site.run("import", "-r", site.work, earlier(site, "s1", "a private matter").path)
    site.run("forget", "-r", site.work, "--session", "s1", "--yes")

    assert "with turns that you had nezuban forget" in site.run(*UP).stderr
    assert "private" not in site.run("briefing").stdout


def test_an_interrupted_import_leaves_the_name_free(site):
    earlier(site, "s1", "the kiln is fired on Friday")

    def interrupt(_done, _total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        import_sessions(site.home, Config(), "main", sessions(site), interrupt)

    assert not site.home.memory_of("main").exists()
