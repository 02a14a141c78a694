"""A message that cannot go is set aside whole, and holds up neither the rest nor the night."""

import sys

import pytest

from tests.support.site import until

RULES = r"""
[launch]
multiline = true

[[boxes]]
name = "input"
top = '─{3,}'
prompt = '> '
indent = '  '
bottom = '─{3,}$'
"""

# It ignores Enter for "jam" until a file says otherwise, drops "vanish" without a turn, and
# corrects a spelling.
AGENT = r"""
import os, re, tty

tty.setraw(0)
pending, box, said = "", "", []
while True:
    first, *more = re.findall(r"[^\r]{1,116}", box) or [""]
    rows = [*said[-6:], "─" * 40, "> " + first, *("  " + row for row in more), "─" * 40]
    print("\x1b[?2004h\x1b[H" + "\x1b[K\r\n".join(rows) + "\x1b[J", end="", flush=True)
    pending += os.read(0, 65536).decode()
    while key := re.match(r"(?s)\x1b\[200~(.*?)\x1b\[201~|\x1b\[3~|[^\x1b]", pending):
        pending = pending[key.end():]
        if key[1]:
            box += key[1].replace("teh", "the")
        elif key[0] == "\x15":
            box = ""
        elif key[0] == "\r" and ("jam" not in box or os.path.exists("unjammed")):
            if os.path.exists("deaf"):
                said += ["Pardon?"]
            elif "vanish" not in box:
                said += ["you: " + box[:60].replace("\r", " "), "Noted."]
            for note in re.findall(r"\S+/inbox/\S+\.md", box):
                with open(note, "w") as file:
                    file.write("- A heron.\n")
            box = ""
"""
JAM = "a jam 👍🏽\n二行目"


@pytest.fixture
def fussy(site):
    rules = site.home.root / "agents" / "fussy.toml"
    rules.parent.mkdir(exist_ok=True)
    rules.write_text(RULES, encoding="utf-8")
    site.configure_pane_only(
        rules="fussy", command=[sys.executable, "-c", AGENT, "{briefing_file}"]
    )
    return site.start()


def enqueue(site, text):
    site.run("send", "main", text, "--queue", status=None)


def listed(site):
    return site.json("queue", "list")["messages"]


def test_a_message_that_keeps_failing_is_set_aside_and_can_be_retried(fussy):
    enqueue(fussy, JAM)
    enqueue(fussy, "the next one")

    fussy.wait_to_see("you: the next one")

    (entry,) = until(lambda: len(entries := listed(fussy)) == 1 and entries)
    assert entry == {
        "id": 1,
        "text": JAM,
        "state": "set_aside",
        "attempts": 3,
        "reason": "not_taken",
    }
    assert "jam" not in fussy.screen()
    assert (fussy.notices(), fussy.status()["queued"]) == (["set_aside"], 0)
    assert list((fussy.home.memory_of("main") / "drafts").iterdir()) == []
    fussy.stop_daemon()
    fussy.start()
    assert "  a jam 👍🏽\n  二行目\n" in fussy.run("queue", "list").stdout

    (fussy.work / "unjammed").touch()
    fussy.run("queue", "retry", "main", "1")

    fussy.wait_to_see("you: a jam")
    until(lambda: (listed(fussy), fussy.notices()) == ([], []))


def test_a_paste_that_the_agent_alters_is_not_sent_and_does_not_stay_as_a_draft(fussy):
    refusal = fussy.run("send", "main", "keep teh typo", status=3)

    assert "did not show it" in " ".join(refusal.stderr.split())
    assert "typo" not in fussy.screen()
    assert (fussy.status()["state"], fussy.status()["held_drafts"]) == ("idle", [])


def test_our_own_retries_do_not_put_off_the_night(fussy):
    fussy.talk("an idea")
    enqueue(fussy, JAM)
    fussy.schedule_soon(quiet="20s", deadline="25s")

    record = fussy.ended("schedule")

    assert (record["outcome"], record["restarted"]) == ("saved", True)


def test_a_box_that_merely_emptied_is_no_proof_and_the_message_is_not_typed_again(fussy):
    refusal = fussy.run("send", "main", "vanish", "--queue", status=None)

    (entry,) = until(lambda: [entry for entry in listed(fussy) if entry["reason"]])
    assert "Sent" not in refusal.stdout
    assert (entry["reason"], entry["attempts"]) == ("unproved", 1)
    assert fussy.json("queue", "cancel", f"#{entry['id']}") == {"cancelled": entry}
    assert (listed(fussy), fussy.notices()) == ([], [])


def test_an_earlier_echo_of_the_same_words_is_no_proof(fussy):
    fussy.talk("once more")
    (fussy.work / "deaf").touch()

    assert "cannot confirm" in fussy.run("send", "main", "once more", status=1).stderr


def test_a_waiting_message_can_be_cancelled(site):
    site.configure()
    site.start().talk("/slow 10", command=True)
    site.talk("take your time", then="busy")
    enqueue(site, "never mind")
    enqueue(site, "this one goes")
    first, second = listed(site)
    assert (first["state"], second["text"]) == ("waiting", "this one goes")

    assert "never mind" in site.run("queue", "cancel", first["id"]).stdout

    site.wait_to_see("you: this one goes")
    assert "never mind" not in site.screen()


@pytest.mark.parametrize("action", ["cancel", "retry"])
def test_an_id_that_names_no_message_is_an_error_that_says_where_to_look(site, action):
    site.configure()
    site.start()

    for words in (["7"], ["main"], ["main", "1", "2"], ["9" * 30]):
        assert "queue list" in " ".join(site.run("queue", action, *words, status=2).stderr.split())
    assert site.run("queue", "list").stdout == "No message waits.\n"


def test_doctor_names_the_messages_of_a_resident_that_was_renamed(site):
    site.configure()
    site.start().run("stop")
    enqueue(site, "while you were out")
    site.config["residents"] = {"work": site.config["residents"]["main"]}
    site.write_config()

    findings = site.json("doctor", status=None)["findings"]

    assert ["queue list main" in f["text"] for f in findings if f["check"] == "queues"] == [True]
