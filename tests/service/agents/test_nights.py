"""What must hold for every agent, on the real programs. They start slowly, so a test asks much."""

from pathlib import Path

import pytest

from tests.service.agents.talk import ask, flushes, given
from tests.support.site import is_alive, until
from tests.support.stubs.keywords import NOTE

pytestmark = [pytest.mark.agent, pytest.mark.parametrize("agent", ["codex", "gemini", "opencode"])]
NEEDS_APPROVAL = {"codex": "ESCALATE", "gemini": "RUN:touch escalated.txt", "opencode": "BASH"}
DRAFT = "half a thought, 書きかけ"


def test_the_note_and_the_carried_lines_reach_the_new_agent_and_a_draft_is_kept(site, house, agent):
    stub = house(agent)
    lines = [f"窯 {number} は {'ゆっくり' * 15}冷ます" for number in range(150)]
    site.run("strata", "new", text="## Rules\n- " + "\n- ".join(lines))
    site.start()
    assert NOTE not in given(ask(site, stub, "let us make a plan"))
    site.type(DRAFT)
    old = site.wait_for("draft")

    record = site.json("flush-now")

    assert (record["outcome"], record["reason"]) == ("saved", None)
    assert (record["busy_seen"], record["restarted"], record["briefed"]) == (True, True, True)
    assert NOTE in Path(record["stratum"]).read_text()
    assert site.wait_for("draft")["tmux"] == old["tmux"]
    assert not is_alive(old["pid"])
    assert len(flushes(stub)) == 1
    assert stub.requests()[-1].flush, "the briefing cost a model turn"
    assert DRAFT in site.screen()
    morning = given(ask(site, stub, "good morning", then="draft"))
    assert all(text in morning for text in (NOTE, *lines))
    assert not any(DRAFT in given(request) for request in stub.requests())


def test_text_goes_once_as_text_and_an_approval_is_left_alone(site, house, agent):
    stub = house(agent)
    site.start()
    texts = ["!touch ran.txt", "/quit", "exit", "?", "two\nlines, to @nobody"]
    for text in texts:
        ask(site, stub, text)
    assert [request.prompt.strip().lstrip("\\") for request in stub.requests()] == texts
    ask(site, stub, NEEDS_APPROVAL[agent], then="blocked")
    pid, before = site.status()["pid"], len(stub.requests())

    record = site.json("flush-now", "--timeout", "3s", status=3)

    assert (record["outcome"], record["reason"]) == ("unconfirmed", "blocked")
    site.run("send", "main", "yes", status=3)
    assert (site.status()["state"], site.status()["pid"]) == ("blocked", pid)
    assert len(stub.requests()) == before
    assert not list(site.work.glob("*.txt"))


def test_an_api_error_keeps_the_agent_and_force_rescues_the_talk(site, house, agent):
    stub = house(agent)
    stub.script(flush="E400")
    site.start()
    ask(site, stub, "hello")
    old = site.status()

    kept = site.json("flush-now", status=3)
    assert (kept["reason"], kept["restarted"]) == ("api_error", False)
    assert (site.status()["pid"], site.status()["state"]) == (old["pid"], "error")

    ask(site, stub, "the kiln needs a new door")  # opencode's rescue holds only what is in view
    forced = site.json("flush-now", "--force", status=3)
    assert (forced["outcome"], forced["reason"]) == ("unconfirmed", "api_error")
    assert (forced["restarted"], forced["briefed"]) == (True, True)
    rescue = Path(forced["stratum"]).read_text()
    assert "the kiln needs a new door" in rescue
    assert agent == "opencode" or old["session"] in rescue
    assert "the kiln needs a new door" in given(ask(site, stub, "good morning"))

    ask(site, stub, "E401", then="error")
    assert agent == "opencode" or until(lambda: "login" in site.notices())
