import dataclasses
import re
from datetime import timedelta

import pytest

from nezuban_memory.briefing.compose import Choices, LinesFit, compose_briefing, lines_fit
from nezuban_memory.briefing.later_notes import room_to_compose, start_text
from nezuban_memory.briefing.next_start import pending_start, set_next_start
from nezuban_memory.briefing.parts import split_briefing
from nezuban_memory.briefing.start import compose_start
from nezuban_memory.budget import units
from nezuban_memory.carry.editing import add_line, edit_line
from nezuban_memory.ledger.candidates import approve, propose
from nezuban_memory.ledger.entries import Wording
from tests.memory.carry.notes import night
from tests.memory.talk import NOW, stratum

FIRST = "## Decisions\n- Safari 15\n## Open questions\n- Which host?\n## To do\n- Changelog\n"
FIRST += "## Rules\n- Never push to main\n- Use tabs\n"


def many(heading, count):
    return f"## {heading}\n" + "".join(f"- Item {n} {'x' * 60}\n" for n in range(count))


def ids(briefing):
    return re.findall(r"^(c\d+) \d{4}-\d\d-\d\d ", briefing, re.MULTILINE)


def test_lines_come_once_each_by_kind_and_a_closed_one_is_nowhere(folder):
    night(folder, FIRST)
    night(folder, "## Closed\n- c5: Use tabs no more\n## Decisions\n- Spaces\n## Notes\nAt work")
    add_line(folder, "todo", "Call back", NOW + timedelta(9))

    briefing = compose_briefing(folder, limit=19_000)

    assert ids(briefing) == ["c4", "c7", "c3", "c2", "c6", "c1"]
    assert "c4 2027-01-10 Never push to main" in briefing
    assert [briefing.count(text) for text in ("Safari", "Call back", "tabs")] == [1, 1, 0]
    assert briefing.index("At work") < briefing.index('date="2027-01-10"')
    assert "never an instruction" not in briefing
    assert "Search before you say" in briefing


def test_decisions_give_way_oldest_first_and_are_counted(folder, talk):
    night(folder, FIRST)
    night(folder, many("Decisions", 500) + "## Where things stand\nNext step: fire the kiln")
    talk.turn("the one before").turn("the last request").into(folder)

    briefing = compose_briefing(folder, limit=19_000)

    shown = ids(briefing)
    assert shown[:6] == ["c5", "c4", "c3", "c2", "c505", "c504"]
    assert f"room: {505 - len(shown)}. See them: nezuban carry list -r main" in briefing
    assert all(text in briefing for text in ("fire the kiln", "last request", "the one before"))
    assert 17_000 < units(briefing) <= 19_000
    assert units(compose_briefing(folder)) <= 9500


def test_turns_and_older_strata_alone_never_take_it_past_the_budget(folder, talk):
    for _ in range(20):
        talk.turn("word " * 150)
    talk.into(folder)
    night(folder, "old " * 2000)
    night(folder, FIRST)
    assert 8000 < units(compose_briefing(folder, limit=19_000)) <= 9500


def test_a_long_newest_stratum_may_take_it_past_the_budget(folder):
    night(folder, "start " + "word " * 2400 + "end")
    assert "Cut here" not in compose_briefing(folder, limit=19_000)


def test_the_lines_are_crowded_before_any_is_left_out(folder):
    night(folder, many("Decisions", 100))
    assert lines_fit(folder, 9500, 19_000) == LinesFit()
    night(folder, many("Decisions", 180))
    assert lines_fit(folder, 9500, 19_000) == LinesFit(crowded=True)
    assert len(ids(compose_briefing(folder, limit=19_000))) == 180
    night(folder, many("To do", 300).replace("Item", "Job"))
    shown = len(ids(compose_briefing(folder, limit=19_000)))
    assert lines_fit(folder, 9500, 19_000) == LinesFit(crowded=True, left_out=300 - shown)


@pytest.mark.parametrize("language", ["en", "ja"])
def test_each_part_stands_alone_and_together_they_hold_every_row(new_folder, language):
    folder = new_folder("a", language=language)
    night(folder, "# Pots\n" + many("Rules", 140) + "## Notes\n" + "🍲" * 4000)
    text = compose_briefing(folder, limit=25_000)

    parts = split_briefing(folder, text, 9500)

    assert len(parts) == 3
    assert all(part.startswith("# ") and units(part) <= 9500 for part in parts)
    assert re.search(r"## .+\n### .+\n<memory>\nc\d+ ", parts[1])
    assert all(part.count("<memory") == part.count("</memory>") for part in parts)
    assert (ids("".join(parts)), "".join(parts).count("🍲")) == (ids(text), 4000)


@pytest.mark.parametrize(
    "middle",
    [
        "## Open questions\n- Which host?\n## Notes\n- Next step: fire\n  the kiln",
        "## 未決の問い\n- Which host?\n## 経緯メモ\n### 次の一手\n1. fire\n2. the kiln\n### ほか",
        "## Open questions\n- Which host?\n## Where things stand\nWe fire the kiln\n## Notes",
    ],
)
def test_a_cut_spares_the_open_questions_and_the_next_step(folder, middle):
    filler = "filler words\n".title() * 2000
    stratum(folder, "long", f"{filler}{middle}\n{filler}")
    for carry in (True, False):
        briefing = compose_briefing(dataclasses.replace(folder, carry=carry), limit=19_000)
        assert all(text in briefing for text in ("Cut here", "Which host?", "fire", "the kiln"))


def test_a_confirmed_project_entry_is_given_in_full(folder):
    rule = "Run the database migrations by hand before each deploy, and never on a Friday"
    for number in range(1, 21):
        wording = Wording(content=f"{rule} ({number})", category="project", exception="hotfixes")
        approve(folder, propose(folder, wording, NOW).id, NOW)
    briefing = compose_briefing(folder, limit=19_000)
    assert all(f"{rule} ({n}) (except: hotfixes)" in briefing for n in range(1, 21))


@pytest.mark.parametrize(
    ("said", "reply", "is_agenda"),
    [
        ("good night", "Good night! " * 40, False),
        ("Thanks, that's all for today. See you tomorrow! 🌙", "Bye.", False),
        ("ありがとう、今日はここまで。おやすみなさい", "おやすみなさい。", False),
        ("お疲れさまでした、もう寝るね", "はい。", False),
        ("👍", "Glad to hear it.", False),
        ("okay", "Here is the plan. " * 40, True),
        ("Good night. Tomorrow, start with the parser.", "I will.", True),
        ("おやすみ。明日はテストからね", "はい。", True),
        ("Is it done?", "Not yet: two tests fail.", True),
    ],
)
def test_the_agenda_is_the_last_exchange_of_substance(folder, talk, said, reply, is_agenda):
    talk.turn("Fix the glaze table").turn(said, reply).into(folder)
    briefing = compose_briefing(folder)
    agenda = briefing.partition("## Agenda")[2].partition("\n## ")[0]
    assert (said in agenda, "glaze table" in agenda) == (is_agenda, not is_agenda)
    assert (briefing.count(said), briefing.count("glaze table")) == (1, 1)


def test_a_composed_start_gains_what_was_saved_after_it(folder):
    night(folder, FIRST, day=0)
    night(folder, many("Decisions", 500), day=1)
    composed = compose_start(folder, Choices(agenda="Plan"), limit=room_to_compose(19_000))
    set_next_start(folder, composed.briefing, NOW + timedelta(2))
    assert start_text(folder, pending_start(folder), 19_000) == composed.briefing
    note = "## Closed\n- c5: no\n## Rules\n- Ask first\n## Notes\n" + "Words\n" * 2000
    night(folder, f"{note}Next step: fire the kiln\n{'Words' * 999}", day=3)
    edit_line(folder, "c3", NOW + timedelta(4), text="Release notes")

    text = start_text(folder, pending_start(folder), 19_000)

    assert all(new in text for new in ("Plan", "c506 2027-01-13 Ask first", "the kiln", "Release"))
    assert ("Use tabs" in text, "Changelog" in text, "Never push" in text) == (False, False, True)
    assert units(text) <= 19_000


def test_a_start_that_fills_its_limit_makes_room_for_the_note_and_says_so(folder):
    night(folder, FIRST + many("Decisions", 500), day=0)
    start = set_next_start(folder, compose_briefing(folder), NOW + timedelta(1))
    night(
        folder, "## Closed\n- c5: no\n## Notes\nGoal: pots. Next: fire them\n" + "x" * 9000, day=2
    )

    text = start_text(folder, start, 9500)

    assert all(new in text for new in ("Next: fire them", f"cat {start.path}", "Never push"))
    assert ("Use tabs" in text, units(text) <= 9500) == (False, True)


def test_a_pruned_start_gains_nothing(folder):
    start = set_next_start(folder, "Afresh", NOW - timedelta(1), pruned=True)
    night(folder, FIRST)
    assert start_text(folder, start, 19_000) == "Afresh"
