"""Typing at a real agent as a person does, and finding the words wherever nezuban shows them."""

import html
import os
import re
import signal

from nezuban_supervisor.polling import poll
from tests.support.site import DEADLINE, until


def _enter(site, api):
    """An agent may drop an Enter that comes close upon the text, so let the screen settle."""
    screens = []

    def still():
        screens.append(site.screen())
        return screens[-5:] == [screens[-1]] * 5

    until(still, "a still screen")
    before = len(api.requests())
    site.press("Enter")
    assert poll(lambda: api.requests()[before:], DEADLINE, every=0.1), site.screen()
    site.wait_for("idle")


def submit(site, api, words):
    site.type(words)
    site.wait_for("draft")
    _enter(site, api)


def answer(site, api, sign, keys, words):
    """Move to the line for free text in the dialog that shows `sign`, and type there."""

    def dialog():
        return site.screen().rpartition(sign)[2]

    site.wait_to_see(sign)  # a hook tells of the dialog before it is drawn
    for key in keys:
        before = dialog()
        site.press(key)
        until(lambda before=before: dialog() != before, f"the effect of {key}")
    site.tmux("send-keys", "-t", "=main:", "-l", words)
    site.wait_to_see(words)
    _enter(site, api)


def assert_kept(site, said, *, turns, queries):
    """Kill the agent, and look in recall, search, the rescue, the briefing and the console."""
    os.kill(site.status()["pid"], signal.SIGKILL)
    assert site.ended("crash")["rescued"]

    recalled = site.json("recall", "-r", "main", "--level", "l2")["turns"]
    messages = [message for turn in recalled for message in turn["messages"]]
    assert [each["text"] for each in messages if each["role"] == "person"] == said
    assert len(recalled) == turns
    for query in queries:
        assert site.json("search", "-r", "main", "--only", "archive", query)["hits"]
    (rescue,) = site.strata()
    for text in (rescue, site.run("briefing", "main").stdout):
        assert all(f"> {line}\n" in text for words in said for line in words.split("\n"))
        assert not re.search("pasted_content|command-args", text)
    until(site.listens, "the console's start")
    with site.device() as device:
        shown = re.findall(r'<p class="said">(.*?)</p>', device.get("/r/main").text, re.DOTALL)
    assert list(map(html.unescape, shown)) == said
