from dataclasses import replace

import pytest

from nezuban_supervisor.drivers.claude.listening import hear_hook, hear_prompt_row, hear_subagents
from nezuban_supervisor.drivers.registry import load_kit
from nezuban_supervisor.drivers.signals import Origin, Signals
from nezuban_supervisor.errors import BadSettingError
from nezuban_supervisor.rollover.events import Turn
from nezuban_supervisor.screen.rules import State

SKILL = "<command-message>check</command-message>\n<command-name>/check</command-name>"


@pytest.mark.parametrize("row_first", [False, True])
@pytest.mark.parametrize(
    ("words", "written"),
    [
        ("check the kiln", "check the kiln"),
        ("/check", SKILL),
        ("/check the kiln", f"{SKILL}\n<command-args>the kiln</command-args>"),
    ],
)
def test_a_tick_of_its_own_schedule_is_told_from_the_same_words_of_the_person(
    place, row_first, words, written
):
    signals, hook = Signals(), {"hook_event_name": "UserPromptSubmit", "prompt": words}
    row = {
        "type": "user",
        "message": {"role": "user", "content": written},
        "isMeta": True,
        "timestamp": "1970-01-01T00:01:00.000Z",
        "promptSource": "system",
        "turnOrigin": "scheduled",
    }
    hear_hook(place, signals, hook, 30)
    hear_hook(place, signals, {"hook_event_name": "Stop"}, 31)

    if row_first:
        hear_prompt_row(place, signals, row)
    hear_hook(place, signals, hook, 60.01)
    if not row_first:
        hear_prompt_row(place, signals, row)

    turns = [(receipt.origin, receipt.ended_at) for receipt in signals.receipts]
    assert turns == [(Origin.PERSON, 31), (Origin.SCHEDULE, None)]
    assert (signals.spoke_at, signals.unread) == (30, [words])


def test_an_old_server_is_not_made_fresh_work_by_a_tick_or_by_its_short_job(place):
    signals, seen = Signals(), []

    for at, origin, jobs in [
        (10, Origin.PERSON, ["server"]),
        (20, Origin.SCHEDULE, ["server"]),
        (30, Origin.SCHEDULE, ["server", "job"]),
        (40, Origin.SCHEDULE, ["server"]),
        (50, Origin.PERSON, ["server"]),
    ]:
        signals.prompted("go", at, origin=origin)
        listed = [{"id": job, "command": job} for job in jobs]
        hear_hook(place, signals, {"hook_event_name": "Stop", "background_tasks": listed}, at)
        seen.append(signals.background_at)

    assert seen == [10, 10, 30, 10, 50]


def test_a_slot_that_has_ticked_is_no_longer_its_tasks_next(place):
    signals = Signals()
    listed = {"id": "t", "schedule": "0 9 * * *", "recurring": True, "next_fire_at": 60_000}
    hear_hook(place, signals, {"hook_event_name": "Stop", "session_crons": [listed]}, 1)
    assert signals.held.tasks["t"].next_at == 60

    hear_prompt_row(place, signals, {"turnOrigin": "scheduled", "scheduledTaskId": "t"})

    assert signals.held.tasks["t"].next_at is None


def test_a_status_that_lags_behind_a_turns_end_is_no_background_work(tmp_path):
    signals = Signals(
        transcripts=[str(tmp_path / "s.jsonl")], background_at=5, turn=Turn.DONE, status=State.BUSY
    )

    hear_subagents(signals)
    assert signals.background_at == 5

    signals.unexplained_since -= 3
    hear_subagents(signals)
    assert signals.background_at > 5


@pytest.mark.parametrize(
    ("theirs", "fault"),
    [
        ('{"hooks": []}', "hooks"),
        ('{"hooks": {"Stop": {}}}', "hooks"),
        ('{"permissions": {"allow": "Read"}}', "permissions.allow"),
    ],
)
def test_settings_of_the_wrong_shape_are_refused_with_the_place(place, opening, theirs, fault):
    place = replace(place, command=("agent", "--settings", theirs))

    with pytest.raises(BadSettingError, match=rf"\$\.{fault}.* Mend the file"):
        load_kit("demo").driver.launch(place, opening)


def test_a_rules_file_says_how_a_session_is_reopened(place, opening, tmp_path):
    (tmp_path / "claude.toml").write_text(
        '[launch]\nresume = ["-r", "{session}", "--fork-session"]'
    )
    driver = load_kit("claude", folder=tmp_path).driver

    argv = driver.launch(replace(place, command=("true",)), replace(opening, resume="s1")).argv

    assert list(argv[-3:]) == ["-r", "s1", "--fork-session"]
