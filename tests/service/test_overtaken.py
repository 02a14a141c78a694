"""A turn begins between nezuban's paste and its Enter, and the paste stays in the box as a chip."""

import sys

import pytest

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
def overtaken(site):
    rules = site.home.root / "agents" / "folding.toml"
    rules.parent.mkdir(exist_ok=True)
    rules.write_text(RULES, encoding="utf-8")
    site.configure_pane_only(rules="folding", command=[sys.executable, "-c", AGENT])
    site.start()
    site.wait_to_see("nezuban (briefing)")
    site.call("roll_over", name="main", order={"restart": False})
    assert site.ended("manual")["reason"] == "no_turn"
    site.press("C-c")
    site.wait_for("draft")
    return site


def test_the_next_flush_takes_our_own_chip_away(overtaken):
    overtaken.run("flush-now", "--no-restart")

    assert "A heron." in overtaken.strata()[0]
    assert overtaken.screen().count("nezuban (flush)") == 1
    assert not list((overtaken.home.memory_of("main") / "drafts").glob("*"))


def test_a_chip_of_the_persons_that_looks_the_same_is_left_alone(overtaken):
    overtaken.press("BSpace")
    overtaken.wait_for("idle")
    overtaken.type("a long thought")
    overtaken.wait_for("draft")

    refusal = overtaken.run("send", "main", "hello", status=3)

    assert "(draft)" in refusal.stderr
    overtaken.press("Enter")
    overtaken.wait_to_see("a long thought")
