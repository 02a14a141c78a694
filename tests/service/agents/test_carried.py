"""Carried lines and hints, in what real agents send to their models."""

import json

import pytest

from nezuban.config.load import load_config
from nezuban.memory import memory_folder
from nezuban_memory.archive.export import export
from nezuban_memory.hints.given import given_hints
from nezuban_supervisor.polling import poll
from tests.service.agents.talk import ask, given
from tests.support.site import until

pytestmark = pytest.mark.agent
HINT = "nezuban (background)"
KEPT = ["Never push to main", "Write the changelog", "Which registrar should hold the domain?"]
DECIDED = ["The checkout page must work in Safari 15", "請求書の締め日は毎月二十五日にする"]
FIRST_NIGHT = f"""\
# Day one
## Rules
- {KEPT[0]}
## Decisions
- {DECIDED[0]}
- {DECIDED[1]}
- Sessions are kept in Memcached
## To do
- {KEPT[1]}
## Open questions
- {KEPT[2]}
"""
FILLER = "## Decisions\n" + "".join(
    f"- Module {number} keeps its own settings file, named after it\n" for number in range(500)
)


def night(site, api, note):
    api.script(flush="[[write {note} " + note.replace("\n", "\\n") + "]]")
    record = site.json("flush-now")
    assert (record["outcome"], record["briefed"]) == ("saved", True)
    return record


def new_words(request):
    """What came with the newest prompt, apart from the conversation before it."""
    messages = request.body["messages"]
    replies = [place for place, message in enumerate(messages) if message["role"] == "assistant"]
    return json.dumps(messages[replies[-1] + 1 :], ensure_ascii=False)


def assert_never_archived_as_talk(site, prompt, hinted):
    folder = memory_folder(site.home, load_config(site.home), "main")
    until(lambda: any(entry.text == prompt for entry in export(folder)), "the prompt's archiving")
    assert all(entry.ours for entry in export(folder) if hinted in entry.text)


def assert_kept_with_its_turn(site, prompt, hinted):
    folder = memory_folder(site.home, load_config(site.home), "main")
    turns = {entry.turn: entry.text for entry in export(folder) if entry.kind == "person"}
    (turn,) = (turn for turn, text in turns.items() if text == prompt)
    hints = until(lambda: given_hints(folder, [turn]), "the hints' archiving")
    assert [hint.text for hint in hints[turn]] == [hinted]


def test_the_fifth_night_knows_what_the_first_decided(claude, api):
    site = claude()
    night(site, api, FIRST_NIGHT)
    night(site, api, "# Day two\n## Closed\n- **c4**: we use cookies now")
    for day in (3, 4, 5):
        night(site, api, f"# Day {day}\n## Where things stand\n" + "Much went on. " * 300)

    morning = given(ask(site, api, "good morning"))
    assert all(morning.count(text) == 1 for text in (*KEPT, *DECIDED))
    assert "Memcached" not in morning

    assert len(night(site, api, FILLER)["lines_added"]) == 500
    morning = given(ask(site, api, "good morning"))
    assert all(text in morning for text in (*KEPT, "Module 499 keeps", "part 2 of"))
    assert [text for text in (*DECIDED, HINT, "Output too large") if text in morning] == []

    assert HINT not in new_words(ask(site, api, "run the tests"))
    question = "Which version of Safari does the checkout page have to support?"
    assert DECIDED[0] in new_words(ask(site, api, question))
    assert DECIDED[0] not in new_words(ask(site, api, question))
    assert DECIDED[1] in new_words(ask(site, api, "請求書の締め日はいつだっけ？"))
    closed = new_words(ask(site, api, "Are sessions still kept in Memcached?"))
    assert "we use cookies now" in closed
    assert_never_archived_as_talk(site, "Are sessions still kept in Memcached?", DECIDED[0])
    assert_kept_with_its_turn(site, "請求書の締め日はいつだっけ？", DECIDED[1])

    site.talk("/compact", command=True)
    until(lambda: api.requests("compact"))
    site.wait_to_see("ompacted")
    compacted = given(ask(site, api, question))
    assert all(text in compacted for text in (*KEPT, "Module 499 keeps", "part 2 of", DECIDED[0]))


def test_the_older_claude_code_gets_every_part_and_hints(site, claude, api):
    site.configure()
    site.run("strata", "new", text=FIRST_NIGHT)
    site.run("strata", "new", text=FILLER)
    claude("2.0.76")

    morning = given(ask(site, api, "good morning"))
    briefing = (site.home.run_of("main") / "briefing.txt").read_text()
    rows = [row for row in briefing.split("\n") if row.startswith("c")]
    assert len(rows) > 150
    assert [row for row in rows if row not in morning] == []
    assert DECIDED[1] in new_words(ask(site, api, "請求書の締め日はいつだっけ？"))
    assert_never_archived_as_talk(site, "請求書の締め日はいつだっけ？", DECIDED[1])


@pytest.mark.parametrize("agent", ["codex", "gemini"])
def test_installed_hooks_bring_hints_to_an_agent_that_takes_no_others(site, house, agent):
    stub = house(agent)
    site.run("strata", "new", text=FIRST_NIGHT)
    site.run("strata", "new", text=FILLER)
    site.run("hooks", "install", agent)
    site.start(wait_for=None)
    if agent == "codex":
        trust_hooks(site)
    site.wait_for("idle")
    question = "請求書の締め日はいつだっけ？"

    assert DECIDED[1] not in given(ask(site, stub, "run the tests"))
    assert given(ask(site, stub, question)).count(DECIDED[1]) == 1
    assert_never_archived_as_talk(site, question, DECIDED[1])
    assert_kept_with_its_turn(site, question, DECIDED[1])
    assert site.json("flush-now", "--no-restart")["outcome"] == "saved"


def trust_hooks(site):
    """As the person does, once. Codex drops keys that come just after it has drawn a dialog."""
    choice = "2. Trust all and continue"
    site.wait_to_see(choice)

    def answered():
        if choice not in (shown := site.screen()):
            return True
        site.press("Enter" if f"› {choice}" in shown else "2")
        poll(lambda: site.screen() != shown, 3)
        return False

    until(answered, "the end of Codex's question")
