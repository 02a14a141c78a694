"""A turn begins between nezuban's paste and its Enter, and the paste stays in the box as a chip."""

import sys

import pytest

from tests.support.site import until

RULES = r"""
[[boxes]]
name = "input"
top = '─{3,}'
prompt = '> '
indent = '  '
bottom = '─{3,}$'
footer = 'working|ready'
footer_rows = 1
partial = '\[Pasted\]'

[[rules]]
name = "working"
region = "footer"
pattern = '^working'
state = "busy"
"""

# It folds every paste, and works from the first flush prompt until it is sent Ctrl-C.
AGENT = r"""
import os, re, tty

tty.setraw(0)
pending, pastes, said, working, overtaken = "", [], "", False, False
while True:
    rule, footer = "─" * 40, "working" if working else "ready"
    rows = [said, rule, "> " + "[Pasted]" * len(pastes), rule, footer]
    print("\x1b[?2004h\x1b[2J\x1b[H" + "\r\n".join(rows), end="", flush=True)
    pending += os.read(0, 65536).decode()
    while key := re.match(r"(?s)\x1b\[200~(.*?)\x1b\[201~|[^\x1b]", pending):
        pending = pending[key.end():]
        if key[1]:
            pastes.append(key[1])
            if "(flush)" in key[1] and not overtaken:
                working = overtaken = True
        elif key[0] == "\x03":
            working = False
        elif key[0] == "\x7f":
            pastes = pastes[:-1]
        elif key[0] == "\r":
            said, pastes = "".join(pastes), []
            for note in re.findall(r"\S+/inbox/\S+\.md", said):
                with open(note, "w") as file:
                    file.write("- A heron.\n")
"""


@pytest.fixture
def folding(site):
    rules = site.home.root / "agents" / "folding.toml"
    rules.parent.mkdir(exist_ok=True)
    rules.write_text(RULES, encoding="utf-8")
    site.configure_pane_only(rules="folding", command=[sys.executable, "-c", AGENT])
    site.start()
    site.wait_to_see("nezuban (briefing)")
    return site


@pytest.fixture
def overtaken(folding):
    """The flush ran out of time while the turn went on, and then the turn ended."""
    record = folding.json("flush-now", "--no-restart", "--timeout", "2s", status=3)
    assert record["reason"] == "busy"
    folding.press("C-c")
    return folding


def test_the_flush_asks_again_when_the_turn_is_over(folding):
    folding.call("roll_over", name="main", order={"restart": False})
    folding.wait_to_see("working")
    until(lambda: len(folding.status()["rollover"]["steps"]) > 2, "the wait for the turn")

    folding.press("C-c")

    assert folding.ended("manual")["outcome"] == "saved"
    assert "A heron." in folding.strata()[0]
    assert folding.screen().count("nezuban (flush)") == 1
    assert not list((folding.home.memory_of("main") / "drafts").glob("*"))


def test_our_own_chip_is_taken_away_and_is_no_draft(overtaken):
    overtaken.wait_for("idle")

    assert "[Pasted]" not in overtaken.screen()
    assert not list((overtaken.home.memory_of("main") / "drafts").glob("*"))


def test_a_chip_of_the_persons_that_looks_the_same_is_left_alone(overtaken):
    overtaken.wait_for("idle")
    overtaken.type("a long thought")
    overtaken.wait_for("draft")

    refusal = overtaken.run("send", "main", "hello", status=3)

    assert "(draft)" in refusal.stderr
    overtaken.press("Enter")
    overtaken.wait_to_see("a long thought")
