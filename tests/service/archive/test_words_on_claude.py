"""On real Claude Code, the person's words are kept by every route, and a hollow note is no save."""

import json
import os
import signal

import pytest

from tests.support.site import until

pytestmark = pytest.mark.agent
PASTE = "glaze one\nglaze two\nglaze three\nglaze four\nglaze five"
OPTIONS = [{"label": label, "description": "a clay"} for label in ("Red", "White")]
QUESTION = {"question": "Which clay?", "header": "Clay", "multiSelect": False, "options": OPTIONS}
HOLLOW = r"# Handover\n## Rules\n- none\n## やること\n-\n## Where things stand\n"


def ends_in_a_reply(site, api, key):
    before = len(api.requests())
    site.press(key)
    until(lambda: api.requests()[before:], "a request")
    site.wait_for("idle")


def answer(site, api, keys, words):
    """Move to the dialog's line for free text, and type there."""
    for key in keys:
        before = site.screen()
        site.press(key)
        until(lambda before=before: site.screen() != before, f"the effect of {key}")
    site.tmux("send-keys", "-t", "=main:", "-l", words)
    site.wait_to_see(words)
    ends_in_a_reply(site, api, "Enter")


@pytest.mark.parametrize(
    ("version", "to_rejection"), [("2.1.358", ["Up", "Tab"]), ("2.0.76", ["Down", "Down"])]
)
def test_a_hollow_night_and_a_crash_lose_none_of_the_persons_words(
    claude, api, site, version, to_rejection
):
    (site.work / ".claude" / "commands").mkdir(parents=True)
    (site.work / ".claude" / "commands" / "ponder.md").write_text("Think about $ARGUMENTS")
    (site.work / "log.txt").write_text("fired")
    api.script(flush=f"[[write {{note}} {HOLLOW}]]")
    claude(version)
    said = ["/ponder a kiln by the river", PASTE, "/clear the shelf, as @log.txt says"]

    for words in said[:2]:
        site.type(words)
        site.wait_for("draft")
        ends_in_a_reply(site, api, "Enter")
    site.talk(said[2])
    dialogs = [
        ("[[bash touch pot]]", to_rejection, "use the tenmoku"),
        (
            f"[[tool AskUserQuestion {json.dumps({'questions': [QUESTION]})} ]]",
            ["Down"] * 2,
            "信楽",
        ),
    ]
    for script, keys, words in dialogs:
        api.script(default=script)
        site.talk("go on", then="blocked")
        answer(site, api, keys, words)
        said += ["go on", words]

    record = site.json("flush-now", status=3)
    assert (record["reason"], record["restarted"], site.strata()) == ("no_note", False, [])
    os.kill(site.status()["pid"], signal.SIGKILL)
    assert site.ended("crash")["rescued"]

    turns = site.json("recall", "-r", "main", "--level", "l2")["turns"]
    messages = [message for turn in turns for message in turn["messages"]]
    assert [each["text"] for each in messages if each["role"] == "person"] == said
    assert len(turns) == 5
    for query in ("river", "tenmoku", "信楽"):
        assert query in site.run("search", "-r", "main", "--only", "archive", query).stdout
    (rescue,) = site.strata()
    for text in (rescue, site.run("briefing", "main").stdout):
        assert all(line in text for words in said for line in words.split("\n"))
        assert not any(mark in text for mark in ("pasted_content", "command-args", "\\/", "\\@"))
    assert list((site.home.memory_of("main") / "inbox").iterdir()) == []
