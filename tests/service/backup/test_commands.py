"""`backup --all`, `restore` and `search --all`, as a person runs them."""

import json

import pytest

from tests.service.archive.talk import remember, turn
from tests.support.claude import claude_env
from tests.support.site import until

FRESH = "This is a fresh start"


def briefing(site):
    return (site.home.run_of("main") / "briefing.txt").read_text()


@pytest.mark.parametrize("form", [["--all"], []])
def test_a_running_agent_is_briefed_with_what_was_restored(site, new, form):
    remember(site)
    file = site.json("backup", *form, site.root)["path"]
    new.run("up", "--agent", "demo", "--no-service")
    assert FRESH in briefing(new)

    said = new.run("restore", file).stdout

    assert "is briefed with it" in said
    assert new.status()["briefed"]
    assert "celadon" in briefing(new)
    assert FRESH not in briefing(new)


@pytest.mark.parametrize(
    ("daemon_runs", "step"), [(True, "`nezuban status`"), (False, "`nezuban up`")]
)
def test_an_agent_that_was_not_briefed_again_is_named_with_the_next_step(site, daemon_runs, step):
    site.configure()
    site.start().talk("/ask make", command=True, then="blocked")
    file = site.json("backup")["path"]
    if not daemon_runs:
        site.stop_daemon()

    said = site.run("restore", file, "--timeout", "1s").stdout
    restored = site.json("restore", file, "--timeout", "1s")

    assert restored["briefed"] is False
    assert f"does not know what was restored yet. {restored['why_not_briefed']}" in said
    assert step in said
    assert "`nezuban flush-now main`" in said


@pytest.mark.agent
def test_a_restore_waits_until_codex_has_loaded(site, house):
    house("codex")
    site.start().talk("the heron vase")

    said = site.run("restore", site.json("backup", "--all")["path"]).stdout

    assert "main was started, and is briefed with it" in said


def test_turns_that_a_restore_leaves_out_are_counted(site):
    remember(site)
    file = site.json("backup")["path"]
    later = site.root / "later.jsonl"
    later.write_text(turn("wednesday", "unload the kiln"))
    site.run("import", later)
    later.unlink()

    assert "main's archive now lacks 1 turn" in site.run("restore", file).stdout


@pytest.mark.parametrize("form", [["--all"], []])
def test_a_backup_names_a_folder_of_strata_that_is_missing(site, form):
    site.configure(agent="none", strata=str(site.root / "unmounted"))

    assert f"{site.root}/unmounted are not in it" in site.run("backup", *form).stdout


def test_an_agent_that_cannot_save_stops_the_restore_and_no_other_agent(site, new):
    remember(site, "potter")
    file = site.json("backup", "--all", site.root)["path"]
    new.home.create()
    new.configure()
    new.configure("other")
    new.start().talk("/ask make", command=True, then="blocked")

    done = new.run("restore", file, "--timeout", "3s", status=3)

    assert "nothing was restored" in done.stderr
    assert not new.home.memory_of("potter").exists()
    assert new.wait_for("idle", "other")["pid"]


@pytest.mark.parametrize(
    "command", ["backup --all", "search kiln --all", "search -r main kiln --all"]
)
def test_a_resident_is_refused_every_memory(site, command):
    site.configure(agent="none")

    done = site.run(*command.split(), env={"NEZUBAN_RESIDENT": "main"}, status=3)

    assert ("only its own" in done.stderr, done.stdout) == (True, "")


def test_the_person_searches_every_resident(site):
    remember(site)
    remember(site, "other")
    site.configure("broken", agent="none")
    site.home.memory_of("broken").mkdir()
    (site.home.memory_of("broken") / "archive.db").write_bytes(b"damaged" * 999)

    found = site.json("search", "--all", "kiln", "--since", "2026-07-13", status=1)
    done = site.run("search", "heron", "--all", "--limit", 1, status=1)

    assert [(hit["resident"], hit["id"]) for hit in found["hits"]] == [
        ("main", "t1"),
        ("other", "t1"),
    ]
    assert list(found["skipped"]) == ["broken"]
    assert done.stdout.count(" 2026-07-14.md ") == 1
    assert done.stdout.split()[0] in {"main", "other"}
    assert "broken was not searched" in done.stderr
    assert "--all with -r" in site.run("search", "--all", "-r", "main", "x", status=2).stderr
    assert "with -r" in site.run("search", "--all", "--session", "monday", "x", status=2).stderr


@pytest.mark.agent
def test_the_first_request_in_a_new_home_knows_the_old_talk(claude, api, new):
    old = claude(dir="~/pots", wait_for=None)
    (old.user_home / "pots").mkdir()
    claude_env(old.user_home, old.user_home / "pots", api.url)
    old.run("start")
    old.talk("the heron vase needs celadon")
    assert old.json("flush-now")["briefed"]
    old.add_routine("07:00", "check the kiln")
    file = old.root / "home.tar.gz"
    assert "residents.main.env.ANTHROPIC_API_KEY" in old.run("backup", "--all", file).stdout
    old.run("down")
    old.user_home.rename(old.root / "left")

    said = new.run("restore", file).stdout

    for words in (f"{new.user_home}/pots is missing", "nezuban pair", "Next: nezuban up"):
        assert words in said
    (new.user_home / "pots").mkdir()
    claude_env(new.user_home, new.user_home / "pots", api.url)
    before = len(api.requests())
    new.run("up", "--no-service")
    new.talk("good morning")
    first = json.dumps(until(lambda: api.requests()[before:], "a request")[0].body)
    assert "good morning" in first
    assert "the heron vase needs celadon" in first
    assert FRESH not in first
    assert [night["trigger"] for night in new.history()] == ["manual"]
    assert [routine["text"] for routine in new.routines()] == ["check the kiln"]
    assert new.notices() == []
