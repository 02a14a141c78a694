"""A message that the agent turns down, or a kill cuts short, is not sent and blocks nothing."""

import json
import signal

import pytest

from nezuban_supervisor.polling import poll
from tests.service.agents.talk import ask, heard, start
from tests.support.site import DEADLINE, until

pytestmark = pytest.mark.agent
HOOK = """
case "$(cat)" in
*heron*) echo no >&2; exit 2;;
*egret*) echo '{"continue": false, "stopReason": "no"}';;
esac
"""


def lines(word, count):
    return "\n".join(f"{word} {number}." for number in range(count))


def add_prompt_hook(site, agent):
    (site.root / "hook.sh").write_text(HOOK)
    hooks = [{"hooks": [{"type": "command", "command": f"sh {site.root}/hook.sh"}]}]
    if agent == "gemini":
        path = site.user_home / ".gemini" / "settings.json"
        settings = json.loads(path.read_text()) | {"hooks": {"BeforeAgent": hooks}}
    else:
        (site.work / ".claude").mkdir()
        path = site.work / ".claude" / "settings.json"
        settings = {"hooks": {"UserPromptSubmit": hooks}}
    path.write_text(json.dumps(settings))


@pytest.mark.parametrize("agent", ["claude", "claude-2.0", "gemini"])
def test_what_a_hook_blocks_or_stops_is_set_aside_and_the_next_goes(site, house, agent):
    stub = house(agent)
    add_prompt_hook(site, agent)
    start(site)
    ask(site, stub, "an idea")
    refused = ["a heron", lines("heron", 40), lines("heron", 120), "an egret"]

    for text in [*refused, "a wren"]:
        site.run("send", "main", text, "--queue", status=None)

    until(lambda: site.status()["queued"] == 0, "an empty queue")
    listed = site.json("queue", "list")["messages"]
    assert [(m["text"], m["reason"]) for m in listed] == [(text, "rejected") for text in refused]
    until(lambda: "a wren" in heard(stub)[-1])
    assert site.json("flush-now")["outcome"] == "saved"


def test_a_paste_that_a_kill_cut_short_is_begun_again(site, house):
    stub = house("claude")
    start(site)
    site.talk("[[wait 3]] at work", then="busy")
    for text in (lines("row", 99), "the next one"):
        site.run("send", "main", text, "--queue")
    assert poll(lambda: "row 45." in site.screen(), DEADLINE, every=0.02)

    site.stop_daemon(signal.SIGKILL)
    site.start(wait_for=None)

    until(lambda: heard(stub)[-1] == "the next one")
    assert heard(stub)[1:] == [lines("row", 99), "the next one"]


@pytest.mark.parametrize("agent", ["claude", "claude-2.0", "codex", "gemini"])
def test_a_mistyped_command_is_not_completed_into_another(site, house, agent):
    stub = house(agent)
    start(site)
    ask(site, stub, "an idea")

    site.run("send", "main", "/cle", "--command", status=None)

    assert "an idea" in json.dumps(ask(site, stub, "and now").body)
