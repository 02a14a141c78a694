from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from nezuban_memory.archive.recall import recall
from nezuban_memory.archive.scope import Scope, parse_scope
from nezuban_memory.errors import BadInputError
from nezuban_memory.lookup.detail import detail
from nezuban_memory.lookup.render import render_detail, render_recall
from tests.memory.talk import NOW, START, Talk, stratum

TOKYO = ZoneInfo("Asia/Tokyo")


@pytest.fixture
def two_days(folder, tmp_path):
    """The later session is read first, so ids are not in order of time."""
    for name, days in (("late", 0), ("early", 1)):
        talk = Talk(tmp_path, name, START - timedelta(days))
        for n in range(10):
            talk.turn(f"{name} {n}", output=f"output of {name} {n}")
        talk.into(folder)
    return folder


def prompts(recalled):
    return [turn.summary.partition(" →")[0] for turn in recalled.turns]


def test_turns_are_chosen_by_count_session_and_time(two_days):
    assert prompts(recall(two_days, last=2)) == ["late 8", "late 9"]
    assert prompts(recall(two_days, Scope("ear"), last=1)) == ["early 9"]
    span = parse_scope(two_days.zone, NOW, since="2027/1/8 10:09", until="10:01")
    assert prompts(recall(two_days, span)) == ["early 9", "late 0", "late 1"]


@pytest.mark.parametrize("level", ["l1", "l2"])
def test_pages_fit_the_budget_and_together_hold_every_turn_once(two_days, level):
    seen, before = [], None
    for _ in range(20):
        page = recall(two_days, level=level, before=before, budget=500)
        seen = prompts(page) + seen
        assert len(render_recall(two_days, page).partition("\n\n")[0]) <= 500
        if not (before := page.before):
            break
        assert page.more == f"nezuban recall -r main --level {level} --before {before}"
    assert seen == [f"{name} {n}" for name in ("early", "late") for n in range(10)]


def test_l1_is_short_and_l2_is_every_word(folder, talk):
    prompt, reply = "Fix it. " * 100, "```\ncode\n```\nIt is fixed. " + "More. " * 100
    talk.turn(prompt, reply).into(folder)
    (short,), (full,) = recall(folder).turns, recall(folder, level="l2").turns
    assert len(short.summary) < 250
    assert "→ It is fixed." in short.summary
    assert [message.text for message in full.messages] == [prompt, reply]
    cut = render_recall(folder, recall(folder, level="l2", budget=400))
    assert len(cut) < 550
    assert "Whole: nezuban detail -r main t1" in cut


@pytest.mark.parametrize(
    ("written", "start"),
    [
        ("2027-01-09", "2027-01-09T00:00+09:00"),
        ("2027年1月9日 ９：０５", "2027-01-09T09:05+09:00"),
        ("20270109", "2027-01-09T00:00+09:00"),
        ("Jan 9, 2027, 9:05", "2027-01-09T09:05+09:00"),
        ("2027-01-09T09:05", "2027-01-09T09:05+09:00"),
        ("2027-01-09T09:05:01Z", "2027-01-09T09:05:01Z"),
        ("Yesterday 2:30pm", "2027-01-09T14:30+09:00"),
        ("12:00", "2027-01-10T12:00+09:00"),
        ("14:00", "2027-01-09T14:00+09:00"),
        ("3h", "2027-01-10T10:00+09:00"),
    ],
)
def test_times_are_read_in_the_residents_zone(written, start):
    assert parse_scope(TOKYO, NOW, since=written).since == datetime.fromisoformat(start)


@pytest.mark.parametrize(
    "written", ["", "soon", "25:00", "01/02/2027", "2027-02-30", "9" * 30 + "d"]
)
def test_a_time_that_cannot_be_read_is_refused_with_examples(written):
    with pytest.raises(BadInputError, match="Write it like"):
        parse_scope(TOKYO, NOW, until=written)


@pytest.mark.parametrize(
    "written",
    [
        "2027-01-09 3pm",
        "2027年1月9日15時",
        "2027-01-09 evening",
        "2027-01-09 14:30 JST",
        "2027-01-09 14:30 +09:00",
        "202701091430",
        "2027-01-08 to 2027-01-09",
    ],
)
def test_a_time_that_is_half_understood_is_not_taken_for_an_earlier_one(written):
    with pytest.raises(BadInputError, match="Write it like"):
        parse_scope(TOKYO, NOW, since=written)


def test_detail_finds_a_turn_by_id_or_by_time_of_day(two_days):
    for reference, text in [("t3", "late 2"), ("10:02", "late 2"), ("2027-01-08 10:02", "early 2")]:
        assert f"output of {text}" in render_detail(detail(two_days, reference, NOW))
    assert detail(two_days, "10:02", NOW + timedelta(days=30)).id == "t3"


def test_detail_finds_the_turn_that_was_running(folder, talk):
    talk.turn("long job", None)
    talk.time += timedelta(minutes=30)
    talk.row("assistant", "done").into(folder)
    assert detail(folder, "10:15", NOW).id == "t1"


def test_the_pages_of_a_long_output_join_up_to_all_of_it(folder, talk):
    output = "".join(f"line {n}\n" for n in range(9000))
    talk.turn("run it", output=output).into(folder)
    pages = [detail(folder, "t1", NOW)]
    while pages[-1].more:
        pages.append(detail(folder, pages[-1].more.split()[-1], NOW))
    assert len(pages) == pages[0].pages > 3
    assert all(len(render_detail(page)) < 20_200 for page in pages)
    parts = [part for page in pages for part in page.parts]
    assert "".join(part.text for part in parts if part.kind == "tool_result") == output


def test_detail_shows_a_stratum_and_never_steers_the_terminal(folder):
    stratum(folder, "day", "an \x1b[2Jidea\x07")
    assert render_detail(detail(folder, "day.md", NOW)).endswith("an idea")


@pytest.mark.parametrize("reference", ["t99", "t1/2", "03:00", "../archive.db", "9" * 30, ""])
def test_detail_refuses_what_it_does_not_have(two_days, reference):
    with pytest.raises(BadInputError, match="cannot"):
        detail(two_days, reference, NOW)


def test_an_unknown_session_is_an_error_and_not_an_empty_page(two_days):
    with pytest.raises(BadInputError, match='session "%"'):
        recall(two_days, Scope("%"))
