from dataclasses import replace

import pytest

from nezuban_supervisor.drivers.claude.listening import hear_hook, hear_prompt_row, hear_subagents
from nezuban_supervisor.drivers.registry import load_kit
from nezuban_supervisor.drivers.signals import Origin, Signals
from nezuban_supervisor.errors import BadSettingError
from nezuban_supervisor.rollover.events import Turn
from nezuban_supervisor.screen.rules import State


@pytest.mark.parametrize("row_first", [False, True])
def test_a_tick_of_its_own_schedule_is_told_from_the_same_words_of_the_person(place, row_first):
    signals, hook = Signals(), {"hook_event_name": "UserPromptSubmit", "prompt": "check the kiln"}
    row = {
        "type": "user",
        "message": {"role": "user", "content": "check the kiln"},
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
