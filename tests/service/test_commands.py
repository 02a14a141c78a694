"""The everyday commands, and what they say of bad input."""

import json
import os
import pty
import shutil
import stat
from pathlib import Path

import pytest

from nezuban.cli.group import COMMANDS
from nezuban.control.lock import daemon_pid
from nezuban.home import own_command
from tests.support.site import is_alive, until


def refusal(site, *arguments, status=2, **options):
    done = site.run(*arguments, status=status, **options)
    assert done.stderr.startswith("nezuban: ")
    assert done.stderr.count("\n") == 1, done.stderr
    return done.stderr


def test_up_talk_down_up_loses_nothing(site):
    said = site.run("up", "--agent", "demo", "--no-service").stdout
    assert "nezuban attach main" in said
    assert "04:00" in said
    pid = site.status()["pid"]
    site.run("send", "- the flag is half red")
    site.run("up", site.work, "--no-service")
    assert [r["pid"] for r in site.json("status")["residents"]] == [pid]

    site.run("down")

    assert (daemon_pid(site.home), is_alive(pid)) == (None, False)
    until(lambda: not site.tmux("display", "-p", "#{pid}"), "the end of tmux")
    assert "- - the flag is half red" in site.strata()[0]
    site.run("up", "--no-service")
    site.talk("which flag?")
    assert "I remember: the flag is half red" in site.run("screen").stdout


def test_up_keeps_the_language_above_the_residents(site):
    site.configure()

    site.run("up", "--language", "JA", "--no-service")

    assert site.home.config.read_text().startswith('language = "ja"')
    assert "地層" in site.run("briefing").stdout


def test_up_changes_the_schedule_of_a_resident_only_when_told_to(site):
    site.configure()

    changed = site.json("up", site.work, "--schedule", "05:30", "--no-service")
    again = site.json("up", "main")

    assert "T05:30" in changed["residents"][0]["next_rollover"]
    assert "T05:30" in again["residents"][0]["next_rollover"]


def test_stop_flushes_first_and_lasts_until_start(site):
    site.configure()
    site.start().talk("an idea")
    site.talk("/lie", command=True)
    site.run("stop", status=3)
    refusal(site, "down", status=3)
    site.talk("/mend", command=True)

    assert site.json("stop")["outcome"] == "saved"

    site.stop_daemon()
    assert site.start(wait_for="stopped").status()["pid"] is None
    assert "nezuban start main" in site.run("status").stdout
    assert "nezuban start main" in refusal(site, "flush-now", status=1)
    assert site.json("start")["residents"][0]["state"] == "idle"


def test_add_and_remove_keep_comments_and_memory(site):
    site.configure()
    site.home.config.write_text("# my own words\n" + site.home.config.read_text())
    site.start().run("add", "second", "--agent", "demo", "--schedule", "5:30")
    site.talk("an idea", "second")
    assert "main, second" in refusal(site, "flush-now")
    pid = site.status("second")["pid"]

    site.run("remove", "second")

    assert not is_alive(pid)
    assert "an idea" in site.strata("second")[0]
    assert site.home.config.read_text().startswith("# my own words\n")
    assert [resident["name"] for resident in site.json("status")["residents"]] == ["main"]
    site.run("add", "second", "--agent", "demo")
    site.talk("what idea?", "second")
    assert "I remember: an idea" in site.screen("second")


def test_a_new_resident_gets_neither_the_memory_nor_the_messages_of_a_removed_one(site):
    site.configure()
    site.start().talk("a private idea")
    site.run("stop")
    site.run("send", "main", "a private message", "--queue")
    site.run("remove", "main")

    said = site.run("up", "--agent", "demo", "--no-service").stderr

    assert "work starts with no memory. To take up that of main" in said
    assert "private" not in site.run("briefing").stdout
    assert "takes up the memory" in site.run("add", "main", "--agent", "demo").stderr
    assert site.status()["queued"] == 0
    kept = site.home.memory_of("main") / "drafts"
    assert [path.read_text() for path in kept.iterdir()] == ["a private message"]


def test_a_resident_cannot_restore_a_backup(site):
    site.configure(agent="none")
    inside = {"NEZUBAN_RESIDENT": "main"}

    assert "inside a resident" in refusal(site, "restore", "b.tar.gz", status=3, env=inside)


def test_a_running_daemon_keeps_the_last_good_config_and_says_so(site):
    site.configure()
    pid = site.start().status()["pid"]

    site.configure(shedule="05:00")

    (notice,) = site.json("status")["notices"]
    assert 'Did you mean "schedule"?' in notice["text"]
    assert site.status()["pid"] == pid
    assert site.json("flush-now")["restarted"]
    del site.config["residents"]["main"]["shedule"]
    site.configure(schedule="05:00")
    assert site.json("status")["notices"] == []
    assert "T05:00:00" in site.status()["next_rollover"]


def test_one_daemon_per_home_with_private_files_and_json_logs(site):
    site.configure()
    site.start().talk("an idea")
    site.json("flush-now")

    assert "already runs" in refusal(site, "daemon", status=1)

    files = [site.home.root, site.home.control_socket, site.home.state, site.home.log]
    files += site.home.memory_of("main").rglob("*.md")
    assert [path for path in files if stat.S_IMODE(path.stat().st_mode) & 0o077] == []
    assert "saved" in [entry.get("outcome") for entry in site.json("logs", "main")["logs"]]
    assert "an idea" not in site.home.log.read_text()
    assert "saved" in site.run("history").stdout


def test_flush_now_shows_its_steps_on_a_terminal(site):

    site.configure()
    site.start().talk("an idea")
    ours, theirs = pty.openpty()

    assert site.spawn([*own_command(), "flush-now"], stdout=theirs).wait(60) == 0

    shown = os.read(ours, 10_000).decode()
    os.close(ours)
    os.close(theirs)
    assert shown.index("Asking it to save") < shown.index("Briefing it") < shown.index("Saved.")


def test_a_flush_that_fails_does_not_say_that_it_waits_again(site):
    site.configure()
    site.start().talk("an idea")
    site.talk("/lie", command=True)
    ours, theirs = pty.openpty()

    assert site.spawn([*own_command(), "flush-now"], stdout=theirs).wait(60) == 3

    shown = os.read(ours, 10_000).decode()
    os.close(ours)
    os.close(theirs)
    assert shown.count("Waiting until") == 1
    assert "wrote no note" in shown


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["status"], 1, "nezuban up"),
        (["flush-now"], 1, "not running"),
        (["flush-now", "--timeout", "soon"], 2, '"soon"'),
        (["history", "mian"], 2, 'Did you mean "main"?'),
        (["screen"], 1, "has no pane"),
        (["send", "main"], 2, "nothing to send"),
        (["add", "a.b", "--agent", "demo"], 2, "letters, digits"),
        (["add", "../up", "--agent", "demo"], 2, "letters, digits"),
        (["add", "main", "--agent", "demo"], 2, "already"),
        (["add", "MAIN", "--agent", "demo"], 2, "only in case"),
        (["add", "x", "--agent", "cluade"], 2, 'Did you mean "claude"?'),
        (["add", "x", "--agent", "demo", "--dir", "/no/such"], 2, "/no/such does not exist"),
        (["add", "x", "--agent", "demo", "--schedule", "4am"], 2, '"4am"'),
        (["add", "x", "--agent", "demo", "--", "no-such-program"], 2, "no-such-program"),
        (["classify", "--agent", "claude", "absent.txt"], 2, "absent.txt"),
        (["nonsense"], 2, "--help"),
        (["stauts"], 2, '"status"'),
        (["restart"], 2, 'Did you mean "flush-now"?'),
        (["up", "absent", "--agent", "demo", "--language", "ja"], 2, "or name another"),
        (["up", "--schedule", "4am"], 2, 'nezuban: "4am" is not a schedule'),
    ],
)
def test_bad_input_gets_one_line_and_changes_nothing(site, arguments, status, words):
    site.configure()
    before = site.home.config.read_text()

    assert words in refusal(site, *arguments, status=status)

    assert site.home.config.read_text() == before


def test_a_missing_tmux_or_agent_is_named(site):
    bare = {"PATH": str(site.root)}
    assert "install tmux" in refusal(site, "up", status=1, env=bare)
    (site.root / "tmux").symlink_to(shutil.which("tmux"))

    assert "nezuban demo" in refusal(site, "up", env=bare)
    assert not site.home.config.exists()


def test_an_error_under_json_is_one_json_value(site):
    assert "not running" in site.json("status", status=1)["error"]


def test_classify_names_the_state_and_the_rule(site):
    (site.work / "saved.txt").write_bytes(
        "\ufeff──────\r\n> \r\n──────\r\nworking (esc to interrupt)\r\n".encode()
    )

    answer = site.json("classify", "--agent", "demo", "saved.txt")

    assert (answer["state"], answer["rule"]) == ("busy", "working")


def test_help_lists_every_command(site):
    shown = site.run("--help").stdout

    assert all(f"\n  {name} " in shown for section in COMMANDS.values() for name in section)


def test_the_demo_plays_two_nights_and_leaves_nothing(site):
    played = json.loads(site.run("demo", "--json").stdout)

    assert [record["outcome"] for record in played["rollovers"]] == ["saved", "unconfirmed"]
    assert not Path(played["rollovers"][0]["stratum"]).parents[3].exists()
    assert list(site.home.root.iterdir()) == []
