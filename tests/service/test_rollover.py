"""Rollovers through the real daemon and tmux, with the stand-in agent."""

import json
import os
import pty
import signal
import subprocess
import sys
from pathlib import Path

import psutil

from nezuban.home import own_command
from tests.support.site import STAND_IN, is_alive, stays, until


def test_the_record_keeps_the_contract(site):
    site.configure()
    site.start().talk("the tide table is in the shed")

    record = site.json("flush-now", "main")

    assert record.keys() >= {"id", "trigger", "outcome", "reason", "busy_seen", "stratum"}
    assert [step["step"] for step in record["steps"]] == [
        *("waiting", "sending", "flushing", "storing", "checking"),
        *("stopping", "starting", "briefing", "done"),
    ]
    assert site.history() == [record]
    (resident,) = site.json("status")["residents"]
    assert resident.keys() >= {"name", "state", "pid", "tmux", "next_rollover"}
    pane_pid = site.tmux("display", "-p", "-t", resident["tmux"]["pane"], "#{pane_pid}")
    assert int(pane_pid) == resident["pid"]
    given = (site.home.run_of("main") / "briefing.txt").read_text()
    assert site.run("briefing", "main").stdout.strip() == given.strip()


def test_nights_leave_no_file_open(site):
    site.configure()
    daemon = psutil.Process(site.start().daemon.pid)

    def night():
        site.talk("the tide table is in the shed")
        assert site.json("flush-now")["outcome"] == "saved"

    night()
    before = daemon.num_fds()
    for _ in range(4):
        night()

    until(lambda: daemon.num_fds() <= before + 2, "the closing of the nights' files")


def test_two_flushes_on_one_day_are_both_kept_and_each_briefed_once(site):
    site.configure()
    site.start().talk("first the mast")
    first = Path(site.json("flush-now", "--no-restart")["stratum"])
    before, pid = first.read_text(), site.status()["pid"]
    site.talk("then the sails")

    second = site.json("flush-now", "--no-restart")

    assert (second["restarted"], site.status()["pid"]) == (False, pid)
    assert first.read_text() == before
    briefing = site.run("briefing").stdout
    assert (briefing.count("- first the mast"), briefing.count("- then the sails")) == (1, 1)


def test_a_late_note_is_kept_and_marked_and_overwrites_no_stratum(site):
    site.configure()
    site.start().talk("the first thought")
    stratum = Path(site.json("flush-now", "--no-restart")["stratum"])
    before = stratum.read_text()

    (site.home.memory_of("main") / "inbox" / stratum.name).write_text("An afterthought.")
    site.talk("hello")

    until(lambda: len(site.strata()) == 2)
    assert stratum.read_text() == before
    assert any("mark: late" in text and "An afterthought." in text for text in site.strata())


def test_a_prompt_that_begins_as_ours_does_is_not_taken_for_it(site):
    site.configure()
    site.start().talk("n")

    assert site.json("flush-now", "--no-restart")["outcome"] == "saved"


def test_a_note_that_is_too_long_is_left_and_holds_nothing_up(site):
    site.configure()
    site.start().talk("/slow 2", command=True)
    inbox, pid = site.home.memory_of("main") / "inbox", site.status()["pid"]
    _, identifier = site.call("roll_over", name="main", order={})
    site.wait_for("busy")
    note = inbox / f"{identifier}-1.md"
    with note.open("w") as file:
        file.truncate(1 << 30)

    record = site.ended("manual")

    assert (record["reason"], site.status()["pid"]) == ("storage", pid)
    site.talk("an idea")
    assert site.json("flush-now")["outcome"] == "saved"
    assert list(inbox.iterdir()) == [note]
    until(lambda: site.notices() == ["chore"])


def test_an_agent_is_not_stopped_if_its_successors_settings_are_bad(site):
    site.configure()
    pid = site.start().status()["pid"]
    site.talk("an idea")
    site.configure(command=[*STAND_IN, "--settings", "missing.json"])

    record = site.json("flush-now", status=1)

    assert "missing.json" in record["error"]
    assert site.status()["pid"] == pid


def test_two_orders_at_once_make_one_prompt_and_one_restart(site):
    site.configure()
    site.start().talk("/slow 3", command=True)
    flush = [*own_command(), "flush-now", "--json"]
    both = [site.spawn(flush, stdout=subprocess.PIPE) for _ in range(2)]

    first, second = (json.loads(child.communicate()[0]) for child in both)

    assert first == second
    assert (first["prompts"], len(site.logged("started"))) == (1, 2)


def test_force_takes_over_from_a_flush_that_hangs(site):
    site.configure()
    site.start().talk("the buoy is loose")
    site.talk("/slow 300", command=True)
    site.call("roll_over", name="main", order={})
    site.wait_for("busy")

    record = site.json("flush-now", "--force", "--timeout", "1s", status=3)

    assert (record["reason"], record["restarted"]) == ("busy", True)
    assert "the buoy is loose" in site.strata()[0]


def test_a_scheduled_flush_that_keeps_failing_is_rescued_after_three_prompts(site):
    site.configure()
    site.start().talk("the chart is under the bunk")
    site.talk("/lie", command=True)

    site.schedule_soon(quiet="0s", deadline="20s")

    record = site.ended("schedule")
    assert (record["reason"], record["prompts"], record["briefed"]) == ("no_note", 3, True)
    assert "the chart is under the bunk" in Path(record["stratum"]).read_text()
    assert site.notices() == ["rescued"]


def test_keep_leaves_the_agent_and_tries_again_at_the_next_quiet_period(site):
    site.configure(on_unconfirmed="keep")
    site.start().talk("/lie", command=True)
    site.talk("the chart is under the bunk")
    pid = site.status()["pid"]
    site.schedule_soon(quiet="0s", deadline="4s")
    assert not site.ended("schedule")["restarted"]
    site.configure(deadline="1h")
    assert (site.status()["pid"], site.notices()) == (pid, ["unconfirmed"])

    site.configure(quiet="3s")
    site.talk("/mend", command=True)

    assert site.ended("retry")["outcome"] == "saved"
    assert site.notices() == []


def test_a_key_from_an_attached_person_is_activity_and_they_stay_attached(site):
    site.configure()
    site.start()
    phone, terminal = pty.openpty()
    env = {**site.env, "TERM": "xterm"}
    client = site.spawn([*own_command(), "attach"], stdin=terminal, stdout=terminal, env=env)
    until(lambda: site.tmux("list-clients"))
    site.talk("an idea")
    site.schedule_soon(quiet="3s", deadline="5s")

    def keeps_pressing():
        os.write(phone, b"\x1b[D")
        return (record := site.status()["rollover"]) and record["outcome"] and record

    assert until(keeps_pressing)["reason"] == "active"
    assert site.json("flush-now")["restarted"]
    assert client.poll() is None
    assert site.tmux("list-clients", "-F", "#{pane_id}").strip() == site.status()["tmux"]["pane"]
    os.close(phone)
    os.close(terminal)


def test_a_slow_resident_holds_up_no_other_and_shares_no_memory(site):
    site.configure("slow")
    site.configure("slow-2")
    site.start().talk("/slow 300", "slow", command=True)
    site.call("roll_over", name="slow", order={})
    site.talk("a secret of the second", "slow-2")

    assert site.json("flush-now", "slow-2")["outcome"] == "saved"

    assert site.status("slow")["rollover"]["outcome"] is None
    assert "a secret" not in site.run("briefing", "slow").stdout


def test_an_agent_is_not_killed_if_no_successor_could_start(site):
    site.configure()
    site.start().talk("an idea")
    pid = site.status()["pid"]
    site.configure(dir=str(site.root / "gone"))

    record = site.json("flush-now", status=1)

    assert (record["outcome"], record["restarted"]) == ("saved", False)
    assert "does not exist" in record["error"]
    assert is_alive(pid)


def test_spared_processes_outlive_a_rollover_and_are_named(site):
    wrapper = 'sleep 301 & sleep 302 & exec "$@"'
    site.configure(command=["sh", "-c", f"trap '' HUP; {wrapper}", "sh", *STAND_IN])
    site.configure(spare=["sleep 301"])

    record = site.start().json("flush-now")

    (spared,), (swept,) = record["spared"], record["swept"]
    assert is_alive(int(spared.split("(")[1][:-1]))
    assert not is_alive(int(swept.split("(")[1][:-1]))


def test_by_the_pane_alone_a_night_works_and_keeps_a_draft(site):
    site.configure_pane_only()
    site.start().talk("the anchor is new")
    site.type("half a thought")
    site.wait_for("draft")

    record = site.json("flush-now")

    assert (record["outcome"], record["busy_seen"], record["briefed"]) == ("saved", True, True)
    site.wait_to_see("> half a thought")
    site.talk("which anchor?", then="draft")
    assert "I remember: the anchor is new" in site.screen()
    assert "you: half a thought" not in site.screen()


def test_by_the_pane_alone_words_that_pass_for_the_flushs_own_are_rescued(site):
    site.configure_pane_only()
    site.start().talk("an idea")
    site.talk("/slow 2", command=True)
    phone, terminal = pty.openpty()
    attach = ["tmux", "-S", str(site.home.tmux_socket), "attach"]
    site.spawn(attach, stdin=terminal, stdout=terminal, env={**site.env, "TERM": "xterm"})
    until(lambda: site.tmux("list-clients"))
    site.call("roll_over", name="main", order={})
    until(lambda: site.status()["rollover"]["busy_seen"])
    site.daemon.send_signal(signal.SIGSTOP)  # so that it never sees the words as a draft
    site.wait_to_see("\nSaved.\n")

    os.write(phone, b"one more thing\r")
    site.wait_to_see("you: one more thing\nNoted.")
    site.daemon.send_signal(signal.SIGCONT)

    assert site.ended("manual")["restarted"]
    assert any("one more thing" in text for text in site.strata())
    os.close(phone)
    os.close(terminal)


def test_by_the_pane_alone_a_briefing_taller_than_the_window_is_given_as_a_file(site):
    strata = site.home.memory_of("main") / "strata"
    strata.mkdir(parents=True)
    (strata / "2026-01-01.md").write_text("# Stores\n" + "- a tin\n" * 60 + "- the anchor is aft\n")
    site.configure_pane_only(screen={"launch": {"multiline": True}})

    site.start().talk("which anchor?")

    assert "nezuban (briefing): Read" in site.screen()
    assert "I remember: the anchor is aft" in site.screen()


def test_by_the_pane_alone_nothing_and_errors_are_told_apart(site):
    site.configure_pane_only()
    site.start().talk("/slow 1", command=True)
    assert site.json("flush-now", "--no-restart")["outcome"] == "nothing"

    site.talk("/lie", command=True)  # NOTHING still stands further up, and in each echo
    assert site.json("flush-now", "--timeout", "9s", status=3)["reason"] == "no_note"

    site.talk("/fail", command=True)
    assert site.json("flush-now", status=3)["reason"] == "api_error"


def test_by_the_pane_alone_a_session_with_no_turn_is_skipped(site):
    site.configure_pane_only()
    site.start().schedule_soon(quiet="0s")

    assert site.ended("schedule")["outcome"] == "skipped"


# A program with a one-line prompt, which logs each line that it is given.
PROGRAM = r"""
import itertools, os, re, select, sys, time, tty
tty.setraw(0)
log, mode = open("heard.txt", "a", buffering=1), sys.argv[1]
line, last, spinning = "", 0, False
for tick in itertools.count():
    status = f"pondering {'◢◣◤◥'[tick % 4]}" if spinning else "at rest"
    menu = "────\r\n Limit reached\r\n ❯ 1. Upgrade your plan\r\n   2. Stop and wait for the reset"
    if mode == "menu":
        print(f"\x1b[2J\x1b[H{menu}", end="", flush=True)
    else:
        print(f"\x1b[2J\x1b[H{status}\r\n$ {line}", end="", flush=True)
    if not select.select([0], [], [], 0.2 if spinning else None)[0]:
        continue
    for char in os.read(0, 65536).decode():
        if spinning or mode == "menu":
            log.write(f"stray {char!r}\n")
        elif char != "\r":
            line, last = line + char, time.time()
        elif mode == "eager" and time.time() - last < 0.7:
            log.write("took Enter for a newline\n")
        else:
            log.write(line + "\n")
            if note := re.search(r"/\S+\.md", line):
                open(note[0], "w").write("Kept.")
            line, spinning = "", line == "ponder"
"""


def small_program(site, mode, **screen):
    (site.work / "program.py").write_text(PROGRAM)
    command = [sys.executable, "program.py", mode]
    site.configure(agent="generic", command=command, screen={"prompt": r"^\$ ", **screen})
    return site.work / "heard.txt"


def test_an_enter_taken_for_a_newline_still_makes_exactly_one_submit(site):
    heard = small_program(site, "eager")

    assert site.start().json("flush-now", "--no-restart")["outcome"] == "saved"

    assert "took Enter for a newline" in heard.read_text()
    assert heard.read_text().count("nezuban (flush)") == 1


def test_work_behind_a_spinner_that_we_do_not_know_gets_no_key_and_no_kill(site):
    heard = small_program(site, "plain")
    site.start().talk("ponder", then=None)
    site.wait_to_see("pondering")
    pid = site.status()["pid"]

    site.schedule_soon(quiet="0s", deadline="5s")

    assert site.ended("schedule")["reason"] == "busy"
    assert site.json("flush-now", "--timeout", "3s", status=3)["reason"] == "busy"
    assert "stray" not in heard.read_text()
    assert site.status()["pid"] == pid


def test_a_usage_limit_menu_gets_no_enter_and_one_notice(site):
    heard = small_program(site, "menu")
    site.configure(rules="claude", screen={})
    site.start(wait_for="blocked")

    assert site.json("flush-now", "--timeout", "2s", status=3)["reason"] == "blocked"
    site.run("send", "main", "hello", status=3)

    stays(lambda: heard.read_text() == "", 0.5)
    assert [notice["kind"] for notice in site.logged("notice")] == ["usage_limit"]


def test_a_screen_that_the_rules_do_not_know_gets_no_key(site):
    heard = small_program(site, "plain", prompt="^never> ")
    site.start(wait_for="starting")

    assert site.json("flush-now", "--timeout", "2s", status=3)["reason"] == "unknown_screen"
    assert heard.read_text() == ""
