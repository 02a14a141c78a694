"""What the engine is told: dates, what came of the work, and how to treat fiction."""

from datetime import UTC, datetime, timedelta, timezone

import pytest

from nezuban_memory.companion.chat import Companion
from nezuban_memory.companion.settings import ChatSettings
from nezuban_memory.distillation.settings import SummarySettings
from nezuban_memory.distillation.summaries import Summariser
from tests.memory.distillation.days import day, distiller, scripted, tastes


@pytest.mark.parametrize(("language", "weekday"), [("en", "Tuesday"), ("ja", "火曜")])
def test_every_request_has_the_local_date_of_its_talk(new_folder, talk, model, language, weekday):
    folder = new_folder("east", language=language, zone=timezone(timedelta(hours=14)))
    folder.prompts_file.write_text('distill_manner = "My own words."')
    day(folder, talk, 4, "Tomorrow we ship.", "At the weekend I rest.")
    distiller(folder, model).run()
    assert len(model.calls()) == 9
    for call in model.calls():
        for date in (f"2027-01-05 ({weekday})", "2027-01-06", "2027-01-09/2027-01-10"):
            assert date in call.system, call.step


def test_a_turns_summary_is_told_its_date(folder, talk, model):
    day(folder, talk, 4, "Tomorrow we ship. " * 50)
    Summariser(folder, [scripted(model)], SummarySettings(keep_turns=0)).run()
    assert "2027-01-04 (Monday)" in model.calls("turn")[0].system


def test_a_companion_and_its_summary_are_told_the_date(folder, model):
    now = datetime(2027, 1, 4, 9, tzinfo=UTC)
    settings = ChatSettings(keep_turns=1, fold_turns=1)
    friend = Companion(folder, [scripted(model)], settings, clock=lambda: now)
    list(friend.say("My exam is tomorrow."))
    now += timedelta(days=2)
    list(friend.say("Hello."))
    friend.tend()
    assert "Today is 2027-01-06 (Wednesday)" in model.calls("chat")[-1].system
    assert "2027-01-04 (Monday)\nPerson: My exam" in model.calls("fold")[0].given


def test_the_diary_reads_what_came_of_the_work_though_the_reports_lose_it(folder, talk, model):
    model.answers |= {"merge": "They worked.", "tastes": "They like work."}
    model.answers["chunk"] = lambda given: {"note": given.splitlines()[-2], "fiction": False}
    talk.turn("Fix the discount.", "Fixed: 12 tests pass.")
    talk.time += timedelta(minutes=10)
    talk.turn("Deploy it.", "The deploy failed.").into(folder)
    distiller(folder, model).run()
    (diary,) = model.calls("diary")
    assert ("12 tests pass" in diary.given, "deploy failed" in diary.given) == (True, True)
    assert all("came of" in call.system for call in (diary, *model.calls("chunk")))


@pytest.mark.parametrize(
    ("language", "words"),
    [("en", "note all the rest as usual"), ("ja", "それ以外の部分はすべて通常どおり")],
)
def test_the_engine_is_told_to_keep_what_is_not_fiction(new_folder, talk, model, language, words):
    day(folder := new_folder(language, language=language), talk, 1, "Hello.")
    distiller(folder, model).run()
    assert words in model.calls("chunk")[0].system


def test_of_a_long_chunk_only_the_piece_of_fiction_is_left_out(folder, talk, model):
    talk.turn("(in character) I like gold. " * 60).turn("I like tea. " + "Well. " * 250)
    talk.into(folder)
    distiller(folder, model, engine=scripted(model, context=2100, reply_tokens=500)).run()
    assert len(model.calls("chunk")) > 1
    assert list(tastes(folder)) == ["Likes tea"]
