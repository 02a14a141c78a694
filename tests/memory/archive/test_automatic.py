"""Turns that no person began are kept, and are never taken for the person's."""

from datetime import timedelta

import pytest

from nezuban_memory.archive.recall import recall
from nezuban_memory.archive.schema import open_archive
from nezuban_memory.archive.turns import load_messages
from nezuban_memory.briefing.compose import compose_briefing
from nezuban_memory.distillation.chunks import pending_chunks
from nezuban_memory.saving.rescue import Rescue, write_rescue
from tests.memory.talk import NOW, list_strata, said


def tick(talk, text):
    talk.time += timedelta(minutes=1)
    talk.row("user", text, isMeta=True, turnOrigin="scheduled", promptSource="system")
    return talk.row("assistant", [{"type": "text", "text": "All is well."}])


def routine(talk, text):
    return talk.turn(f"nezuban (routine 3, due 01-09 10:00, 2h late): {text}", "All is well.")


def carry_on(talk, text):
    return talk.turn(f"nezuban (carry on): {text}", "All is well.")


def distilled(folder):
    numbers = [number for chunk in pending_chunks(folder, 0, NOW) for number, _ in chunk.turns]
    with open_archive(folder) as conn:
        return [message.text for number in numbers for message in load_messages(conn, number)]


each_kind = pytest.mark.parametrize("automatic", [tick, routine, carry_on])


@each_kind
def test_it_is_recalled_under_its_own_label_and_does_not_feed_the_profile(folder, talk, automatic):
    automatic(talk.turn("I like blue", "So do I."), "check the kiln").into(folder)

    turns = recall(folder, level="l2").turns

    assert sorted([message.role for message in turn.messages] for turn in turns) == [
        ["automatic", "agent"],
        ["person", "agent"],
    ]
    assert said(folder, "person") == ["I like blue"]
    assert distilled(folder) == ["I like blue", "So do I."]
    assert sum("(automatic)" in turn.summary for turn in turns) == 1


@each_kind
def test_a_night_of_them_crowds_the_person_out_of_no_briefing_or_rescue(folder, talk, automatic):
    talk.turn("Plan the firing for Sunday", "Cone six, then.")
    for number in range(400):
        automatic(talk, f"check {number} " + "the kiln " * 30)
    talk.into(folder)

    agenda = compose_briefing(folder).partition("## Agenda")[2].partition("\n## ")[0]
    write_rescue(folder, Rescue("k", "died", None, (), (talk.path,), ""), NOW)

    assert "Plan the firing for Sunday" in agenda
    (rescue,) = list_strata(folder)
    assert all(text in rescue.body for text in ("Plan the firing for Sunday", "check 399"))


def test_the_persons_words_in_the_middle_of_one_are_their_own_turn(folder, talk):
    tick(talk, "check the kiln")
    talk.row("attachment", attachment={"type": "queued_command", "prompt": "I like blue"})
    talk.row("assistant", [{"type": "text", "text": "So do I."}]).into(folder)

    assert distilled(folder) == ["I like blue", "So do I."]


def test_a_tick_that_runs_a_skill_is_kept_as_its_command(folder, talk):
    markup = "<command-message>check</command-message>\n<command-name>/check</command-name>"

    tick(tick(talk, markup), f"{markup}\n<command-args>the kiln</command-args>").into(folder)

    assert said(folder, "automatic", "person") == ["/check", "/check the kiln"]


def test_the_result_of_a_job_belongs_to_whoever_began_it(folder, talk):
    def begins(call):
        talk.row("assistant", [{"type": "tool_use", "id": call, "name": "Agent", "input": {}}])

    def ends(call, report):
        talk.turn(f"<task-notification>\n<tool-use-id>{call}</tool-use-id>", report)

    talk.turn("Look into the glaze")
    begins("toolu_theirs")
    tick(talk, "check the kiln")
    begins("toolu_ticks")
    ends("toolu_ticks", "The kiln is warm.")
    ends("toolu_theirs", "The glaze needs more silica.")
    talk.into(folder)

    assert distilled(folder) == ["Look into the glaze", "Noted.", "The glaze needs more silica."]
