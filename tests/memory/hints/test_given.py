"""Hints as the archive keeps them with a turn. Real agents' are in tests/service/agents."""

from datetime import date, timedelta

import pytest

from nezuban_memory.forgetting.forget import expire_detail, forget
from nezuban_memory.hints.given import GivenHint, given_hints
from nezuban_memory.hints.lookup import Context, find_hints
from nezuban_memory.prompts.fence import fence
from nezuban_memory.prompts.marks import BACKGROUND_PREFIX
from tests.memory.talk import NOW, stratum

FACT = "The invoice exporter writes <Parquet> because the auditors load it into DuckDB."
QUESTION = "Why does the invoice exporter write Parquet?"
HINT = GivenHint("t1", date(2027, 1, 9), f"Person: {FACT} Agent: Noted.")


def attach(talk, text, event="UserPromptSubmit", **fields):
    attachment = {"type": "hook_additional_context", "content": [text], "hookEvent": event}
    talk.row("attachment", attachment=attachment, **fields)


def hinted(folder, talk, before="", *, rendered=True):
    talk.turn(FACT).into(folder)
    text = before + find_hints(folder, QUESTION, Context()).text
    talk.turn(QUESTION, "")
    attach(talk, text, rendered=[{"content": f"<note>\n{text}\n</note>"}] * rendered)
    talk.turn("run the tests").into(folder)


@pytest.mark.parametrize("rendered", [True, False])
def test_only_the_turn_that_was_given_hints_has_them(folder, talk, rendered):
    tastes = f"{BACKGROUND_PREFIX}Tastes:\n{fence('- likes a.md 2027-01-01 best (strong)')}\n"
    hinted(folder, talk, tastes, rendered=rendered)

    assert given_hints(folder, ["t1", "t2", "t3"]) == {"t2": [HINT]}


def test_a_stratum_is_named_whole_though_its_name_has_spaces_and_a_date(folder, talk):
    stratum(folder, "notes 2026-05-01 audit", "Invoice exporter: Parquet.", date="2026-05-02")
    hinted(folder, talk)

    sources = {hint.source for hint in given_hints(folder, ["t2"])["t2"]}
    assert sources == {"t1", "notes 2026-05-01 audit.md"}


def test_a_briefing_that_quotes_hints_is_none(folder, talk):
    talk.turn(FACT).into(folder)
    quoted = find_hints(folder, QUESTION, Context()).text
    attach(talk, f"{fence('c1 2027-01-09 A rule')}\n{fence(quoted)}", "SessionStart")
    talk.into(folder)

    assert given_hints(folder, ["t1"]) == {}


@pytest.mark.parametrize(
    "erase",
    [
        lambda folder: forget(folder, turns=["t1"]),
        lambda folder: forget(folder, turns=["t2"]),
        lambda folder: expire_detail(folder, NOW + timedelta(1)),
    ],
    ids=["its source", "its turn", "old detail"],
)
def test_a_hint_is_erased_with(folder, talk, erase):
    hinted(folder, talk)
    erase(folder)
    talk.into(folder)

    assert given_hints(folder, ["t1", "t2", "t3"]) == {}
