"""On real Claude Code, "Sent" means that a turn took the text, whatever else is on the screen."""

import json

import pytest

from nezuban_supervisor.polling import poll
from tests.service.agents.talk import heard
from tests.support.site import stays, until

pytestmark = pytest.mark.agent


def test_the_list_of_agents_is_blocked_and_gets_no_key(claude, api):
    site = claude()
    site.talk("an idea")

    def opened():
        site.press("Left")
        return poll(lambda: site.status()["state"] != "idle", 2)

    until(opened, "the list of agents")
    site.wait_for("blocked")

    assert "a dialog is open" in site.run("send", "main", "hello", status=3).stderr
    assert site.json("flush-now", "--timeout", "2s", status=3)["reason"] == "blocked"
    assert heard(api) == ["an idea"]
    assert list((site.home.memory_of("main") / "drafts").iterdir()) == []


def test_a_survey_does_not_take_a_digit(claude, api):
    site = claude("2.0.76", env={"CLAUDE_FORCE_DISPLAY_SURVEY": "1"})
    site.talk("an idea")
    site.wait_to_see("0: Dismiss")

    site.run("send", "main", "2")

    until(lambda: heard(api) == ["an idea", "2"])
    assert "Thanks for" not in site.screen()


def test_a_message_that_a_hook_blocks_is_set_aside_and_the_next_goes(claude, api, site):
    blocker = f"test -e {site.root}/allowed || ! grep -q heron || exit 2"
    hooks = {"UserPromptSubmit": [{"hooks": [{"type": "command", "command": blocker}]}]}
    (site.work / ".claude").mkdir()
    (site.work / ".claude" / "settings.json").write_text(json.dumps({"hooks": hooks}))
    claude()

    assert "hooks blocked it" in " ".join(
        site.run("send", "main", "a heron", status=3).stderr.split()
    )
    site.wait_for("idle")
    site.run("send", "main", "another heron", "--queue", status=None)
    site.run("send", "main", "an egret", "--queue")

    until(lambda: heard(api) == ["an egret"])
    (entry,) = until(lambda: len(m := site.json("queue", "list")["messages"]) == 1 and m)
    assert (entry["text"], entry["state"], entry["reason"]) == (
        "another heron",
        "set_aside",
        "rejected",
    )
    assert site.notices() == ["set_aside"]
    (site.root / "allowed").touch()
    site.run("queue", "retry", entry["id"])
    until(lambda: heard(api) == ["an egret", "another heron"])
    until(lambda: site.notices() == [])


def test_a_message_whose_hook_event_is_lost_is_proved_by_the_transcript(claude, api, site):
    claude().talk("an idea")
    spool = site.home.run_of("main") / "events"
    spool.rename(spool.with_name("elsewhere"))
    spool.write_text("")

    assert site.run("send", "main", "a heron").stdout == "Sent.\n"

    until(lambda: heard(api) == ["an idea", "a heron"])
    stays(lambda: len(heard(api)) == 2, 1)
