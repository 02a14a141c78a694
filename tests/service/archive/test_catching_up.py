"""The archive catches up with the transcripts, and what was forgotten stays out."""

import json
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from tests.service.agents.talk import ask
from tests.service.test_host import FILLING
from tests.support.site import stays, until

PRIVATE = "the safe is behind the heron print"
KEY = "sk-ant-api03-" + "Ab1" * 12
real = pytest.mark.agent


def archive_of(site):
    return site.home.memory_of("main") / "archive.db"


def archived(site):
    return site.run("export", status=None).stdout


def transcripts(site):
    return list(map(Path, json.loads(archive_of(site).with_name("transcripts.json").read_text())))


def say(site, text):
    site.talk(text)
    until(lambda: text in archived(site), "the turn's capture")


def crash(site):
    site.kill_agent()
    return site.ended("crash")


def lose_tmux(site):
    site.tmux("kill-server")
    return site.ended("crash")


def holders(folder, text):
    return {p for p in folder.rglob("*") if p.is_file() and text.encode() in p.read_bytes()}


def diagnosis(site):
    findings = site.json("doctor", status=None)["findings"]
    return [(f["level"], f["text"]) for f in findings if f["check"] == "archive of main"]


@contextmanager
def locked(site, mode):
    with closing(sqlite3.connect(archive_of(site), timeout=60, isolation_level=None)) as database:
        database.execute(f"PRAGMA locking_mode = {mode}")
        database.execute("BEGIN IMMEDIATE")
        yield


@contextmanager
def damaged(site, repair):
    site.stop_daemon()
    sound = archive_of(site).read_bytes()
    archive_of(site).write_text("no database" * 1000)
    site.start()
    yield
    if repair == "moved aside":
        archive_of(site).unlink()
    else:
        archive_of(site).with_name("sound").write_bytes(sound)
        archive_of(site).with_name("sound").replace(archive_of(site))


@pytest.fixture(params=[pytest.param(name, marks=real) for name in ("claude", "codex", "gemini")])
def tell(request, site):
    """Starts each real agent in turn. Returns a function that has one turn with it."""
    if request.param == "claude":
        stub = request.getfixturevalue("api")
        request.getfixturevalue("claude")()
    else:
        stub = request.getfixturevalue("house")(request.param)
        site.start()

    def tell(text, *, captured=True):
        ask(site, stub, text)
        if captured:
            until(lambda: text in archived(site), "the turn's capture")

    return tell


@real
def test_five_sessions_while_the_daemon_is_down_are_all_archived(claude, api):
    site = claude()
    site.stop_daemon()
    words = [f"the plan for shelf {n}" for n in range(5)]

    def enter(text):
        site.type(text)
        site.wait_to_see(text)
        site.press("Enter")

    for n, text in enumerate(words):
        api.script(default=f"[[say Shelf {n} is noted.]]")
        enter(text)
        site.wait_to_see(f"Shelf {n} is noted.")
        until(lambda: "esc to interrupt" not in site.screen(), "the turn's end")
        enter("/clear")
        until(lambda: "is noted." not in site.screen(), "the new session")

    site.start()

    until(lambda: all(text in archived(site) for text in words), "the capture of all five")
    assert [level for level, _ in diagnosis(site)] == ["ok"]


@pytest.mark.parametrize(
    ("fault", "how"),
    [(locked, "NORMAL"), (locked, "EXCLUSIVE"), (damaged, "put back"), (damaged, "moved aside")],
)
def test_an_archive_that_fails_across_a_rollover_catches_up(site, fault, how):
    site.configure()
    say(site.start(), "the gate needs a hinge")
    with fault(site, how):
        site.talk("the pump needs a washer")

        record = site.json("flush-now")

        assert (record["outcome"], record["restarted"], record["briefed"]) == ("saved", True, True)
        site.talk("the roof needs a tile")
        stays(lambda: "archive" in site.notices(), 1)
    until(lambda: "archive" not in site.notices(), "the notice's end")
    assert all(word in archived(site) for word in ("hinge", "washer", "tile"))


def test_a_real_agents_session_is_archived_after_a_lock(site, tell):
    tell("the gate needs a hinge")
    with locked(site, "NORMAL"):
        tell("the pump needs a washer", captured=False)
        assert crash(site)["restarted"]
        assert "washer" in site.strata()[0]
        assert "archive" in site.notices()
    until(lambda: "archive" not in site.notices(), "the notice's end")
    assert "washer" in archived(site)


def test_a_gap_is_reported_and_outlasts_the_agent_and_the_daemon(site):
    site.configure()
    say(site.start(), "the gate needs a hinge")
    with locked(site, "NORMAL"):
        site.talk("the pump needs a washer")
        site.run("stop")
        assert "archive" in site.notices()
        site.stop_daemon(signal.SIGKILL)
    [(level, text)] = diagnosis(site)
    assert level == "fault"
    assert str(transcripts(site)[0]) in text

    site.start(wait_for="stopped")

    until(lambda: "archive" not in site.notices(), "the notice's end")
    assert "washer" in archived(site)
    assert [level for level, _ in diagnosis(site)] == ["ok"]


def test_doctor_names_a_transcript_that_was_deleted_unread(site):
    site.configure()
    say(site.start(), "the gate needs a hinge")
    with locked(site, "NORMAL"):
        site.talk("the pump needs a washer")
        site.run("stop")
        transcripts(site)[0].unlink()
    [(level, text)] = diagnosis(site)
    assert (level, "now deleted" in text) == ("advice", True)


def test_a_restore_keeps_newer_turns_and_brings_no_forgotten_one_back(site):
    site.configure()
    say(site.start(), "the gate needs a hinge")
    backup = site.json("backup")["path"]
    say(site, PRIVATE)
    say(site, "the pump needs a washer")
    site.run("stop")
    site.run("forget", "--yes", site.json("recall")["turns"][1]["id"])

    site.run("restore", backup)

    assert "washer" in archived(site)
    assert PRIVATE not in site.run("recall", "--level", "l2").stdout


@real
@pytest.mark.parametrize("then", ["night", "crash"])
def test_talk_on_a_full_disk_is_news(claude, api, then):
    site = claude()
    site.stop_daemon()
    site.start(command=[sys.executable, "-c", FILLING])
    # The hooks cannot write either, but the agent's transcript is on another disk.
    hook = site.home.run_of("main") / "hook.sh"
    hook.write_text(hook.read_text().replace("umask 077", "umask 077; [ -e full ] && ulimit -f 0"))
    (site.work / "full").touch()
    until(lambda: site.run("unpause", status=None).returncode == 1)
    api.script(default="[[say A washer it is.]]")
    site.type("the pump needs a washer")
    site.wait_to_see("needs a washer")
    site.press("Enter")
    site.wait_to_see("A washer it is.")
    until(lambda: holders(site.user_home / ".claude" / "projects", "A washer it is."))
    site.wait_for("idle")
    assert not holders(site.home.root, "washer")
    (site.work / "full").unlink()
    until(lambda: site.run("unpause", status=None).returncode == 0)

    if then == "night":
        site.schedule_soon(quiet="1s")
        assert site.ended("schedule")["outcome"] == "saved"
    else:
        assert crash(site)["rescued"]
        assert "the pump needs a washer" in site.strata()[0]
    until(lambda: "A washer it is." in archived(site), "the turn's capture")


def test_a_rescue_uses_the_archive_when_the_transcript_is_gone(site, tell):
    tell("the pump needs a washer")
    for path in transcripts(site):
        path.unlink()

    assert lose_tmux(site)["rescued"]

    assert "the pump needs a washer" in site.strata()[0]
    assert "was kept" in site.status()["notices"][0]["text"]


def test_status_does_not_call_kept_what_was_not(site):
    site.configure()
    say(site.start(), "the gate needs a hinge")
    site.json("flush-now")
    with locked(site, "NORMAL"):
        site.talk("the pump needs a washer")
        until(lambda: "archive" in site.notices())
        transcripts(site)[-1].unlink()
        lose_tmux(site)
    [text] = [n["text"] for n in site.status()["notices"] if n["kind"] == "rescued"]
    assert "No conversation was found" in text
    assert "kept" not in text


@real
def test_a_crash_in_the_turn_that_entered_a_worktree(claude, api, site):
    who = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for arguments in (["init", "-q"], [*who, "commit", "-q", "--allow-empty", "-m", "start"]):
        subprocess.run(["git", *arguments], cwd=site.work, env=site.env, check=True)
    claude(flags=["--allowedTools=EnterWorktree,Bash"])
    say(site, "the gate needs a hinge")
    site.stop_daemon()
    api.script(default='[[tool EnterWorktree {"name": "kiln"}]] [[bash sleep 600]]')
    site.type("the pump needs a washer")
    site.wait_to_see("needs a washer")
    site.press("Enter")
    [moved] = until(lambda: holders(site.user_home / ".claude" / "projects", "sleep 600"))
    assert moved not in transcripts(site)
    site.tmux("kill-server")

    site.start().ended("crash")

    for text in (site.strata()[0], archived(site)):
        assert all(words in text for words in ("hinge", "washer"))
    assert "sleep 600" in archived(site)
    assert site.strata()[0].count("hinge") == 1
    assert transcripts(site)[0] == moved


def test_a_forgotten_turn_stays_forgotten_after_a_crash(site, tell):
    tell(PRIVATE)
    tell("the pump needs a washer")
    report = site.json("forget", "--yes", site.json("recall")["turns"][0]["id"])

    record = crash(site)

    assert "washer" in site.strata()[0]
    assert "washer" in Path(record["briefing"]).read_text()
    assert holders(site.home.root, PRIVATE) == set()
    assert holders(site.user_home, PRIVATE) - set(site.user_home.glob(".codex/*.sqlite*")) == set(
        map(Path, report["transcripts"])
    )
    site.wait_for("idle")
    site.stop_daemon()
    archive_of(site).unlink()
    site.start()
    until(lambda: "washer" in archived(site), "the new archive")
    assert holders(site.home.root, PRIVATE) == set()


@real
def test_forget_names_every_copy_that_a_rollover_has_made(claude, api):
    site = claude()
    say(site, PRIVATE)
    site.json("flush-now")
    say(site, "the pump needs a washer")
    (site.home.memory_of("main") / "drafts" / "old.txt").write_text(PRIVATE)
    (site.home.run_of("main") / "output").write_text(f"> {PRIVATE}\r\n")

    report = site.json("forget", "--yes", site.json("recall")["turns"][0]["id"])

    named = {Path(path) for key in ("files", "strata", "transcripts") for path in report[key]}
    assert site.home.run_of("main") / "briefing.txt" in named
    assert holders(site.root, PRIVATE) <= named


def test_run_holds_no_secret_that_was_said_or_set(site, tell):
    tell(f"log in with {KEY}", captured=False)
    until(lambda: "log in with" in archived(site), "the turn's capture")
    until(lambda: not holders(site.home.run, KEY), "the secret's removal")
    assert not (site.home.run_of("main") / "launch.sh").exists()
    crash(site)
    site.wait_for("idle")
    site.run("stop", "--force")
    assert holders(site.home.root, KEY) == set()


def test_the_recording_of_a_pane_is_masked_and_ends_with_its_agent(site):
    site.configure_pane_only(env={"KILN_TOKEN": KEY})
    site.start().talk(f"log in with {KEY} please")
    recording = site.home.run_of("main") / "output"
    until(lambda: site.status() and not holders(site.home.run, KEY), "the secret's removal")

    lose_tmux(site)

    assert "log in with (masked) please" in site.strata()[0]
    site.wait_for("idle")
    site.run("stop", "--force")
    assert not recording.exists()


# The real daemon, in which all typing outside a flush fails.
JAMMED = """
import sys
from nezuban.cli import main
from nezuban.resident.delivery.dispatcher import Dispatcher
from nezuban_supervisor.errors import TmuxError

def fail(*_, **__):
    raise TmuxError("cannot paste.")

Dispatcher.do = fail
sys.argv[1:] = ["daemon"]
main()
"""


def test_archiving_and_approvals_go_on_while_typing_fails(site):
    site.configure()
    site.start(command=[sys.executable, "-c", JAMMED])
    site.run("memory", "propose", "The kiln fires at 1260 degrees.")

    site.run("send", "main", "approve 1")

    until(lambda: "approve 1" in archived(site), "the turn's capture")
    until(lambda: "1260" in site.run("memory", "list").stdout, "the approval")
    assert "chore" in site.notices()
