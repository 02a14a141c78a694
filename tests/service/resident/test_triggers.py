"""When a rollover is due, with a clock that the test sets."""

import pytest
from msgspec.structs import replace

from nezuban.activity import transitions
from nezuban.resident import commands, triggers
from nezuban.resident.loop import ResidentLoop
from nezuban.state.queue import Message
from nezuban_supervisor.rollover.events import Sight
from nezuban_supervisor.rollover.state import After, Reason, Rollover, Trigger
from nezuban_supervisor.screen.rules import Cause, State

HOUR, DAY = 3600, 86400
IDLE = Sight(state=State.IDLE)


def failed(reason):
    policy = triggers.crash_policy(restart=True)
    return Rollover(id="last", trigger=Trigger.SCHEDULE, policy=policy, reason=reason)


@pytest.mark.parametrize(
    ("after", "trigger"),
    [
        (4 * HOUR - 1, None),
        (4 * HOUR, Trigger.SCHEDULE),
        (4 * HOUR + triggers.LATE + 1, Trigger.CATCH_UP),
        (9 * DAY, Trigger.CATCH_UP),
    ],
)
def test_a_slot_is_taken_once_however_many_were_missed(make_resident, clock, after, trigger):
    resident = make_resident(schedule="04:00")
    clock.advance(after)

    assert [triggers.take_slot(resident), triggers.take_slot(resident)] == [trigger, None]


@pytest.mark.parametrize(
    ("seconds", "one_slot", "nights"),
    [(None, True, [0, 1, 1]), (2 * DAY, False, [0, 0, 1]), (None, False, [0, 0, 0])],
    ids=["skip", "pause for two days", "pause"],
)
def test_a_pause_or_a_skip_leaves_out_its_slots(make_resident, clock, seconds, one_slot, nights):
    commands.pause(ResidentLoop(make_resident(schedule="04:00")), seconds, one_slot=one_slot)
    resident = make_resident(schedule="04:00")
    clock.advance(4 * HOUR)

    for night in nights:
        assert triggers.take_slot(resident) is (Trigger.SCHEDULE if night else None)
        clock.advance(DAY)


def test_a_pause_outlives_the_daemon_and_leaves_no_slot_to_catch_up(make_resident, clock):
    assert commands.pause(ResidentLoop(make_resident()), None, one_slot=False).paused
    resident = make_resident()
    clock.advance(3 * DAY)
    assert triggers.take_slot(resident) is None

    status = commands.unpause(ResidentLoop(resident))

    assert triggers.take_slot(resident) is None
    assert status.next_rollover.timestamp() > clock()


@pytest.mark.parametrize(
    ("settings", "tokens", "window", "has_news", "due"),
    [
        ({}, 139_999, None, True, False),
        ({}, 140_000, None, True, True),
        ({}, 140_000, None, False, False),  # a briefing alone must not roll over for ever
        ({}, 140_000, 1_000_000, True, False),
        ({}, 250_000, None, True, False),  # so its window is the large one
        ({"context_window": 100_000}, 70_000, 1_000_000, True, True),
        ({"context_limit": "off"}, 199_000, None, True, False),
    ],
)
def test_a_context_past_its_share_is_due(make_resident, settings, tokens, window, has_news, due):
    resident = make_resident(**settings)
    resident.run.signals.tokens, resident.run.signals.window = tokens, window

    wanted = triggers.wanted(resident, replace(IDLE, has_news=has_news), None)

    assert wanted is (Trigger.CONTEXT if due else None)


def test_a_checkpoint_is_asked_for_once_after_some_turns_and_a_pause(make_resident, clock):
    resident = make_resident(checkpoint_turns=2, checkpoint_pause="5m")
    run = resident.run
    run.signals.turns = 1
    assert triggers.wanted(resident, IDLE, None) is None

    run.signals.turns = 2

    assert triggers.wanted(resident, IDLE, None) is Trigger.CHECKPOINT
    assert not triggers.way_is_clear(resident, replace(IDLE, away=299), Trigger.CHECKPOINT)
    assert triggers.way_is_clear(resident, replace(IDLE, away=300), Trigger.CHECKPOINT)
    assert triggers.clock_policy(resident.settings, Trigger.CHECKPOINT).after is After.KEEP
    run.apply(transitions.asked_to_save, run.turns, clock())
    assert triggers.wanted(resident, IDLE, None) is None


@pytest.mark.parametrize(
    ("reason", "spoke_since", "after", "due"),
    [
        (Reason.ACTIVE, False, 1, True),
        (Reason.API_ERROR, False, 2 * HOUR - 1, False),
        (Reason.API_ERROR, False, 2 * HOUR, True),
        (Reason.API_ERROR, True, 2, True),
    ],
)
def test_a_failed_night_is_retried_after_a_change_or_a_long_while(
    make_resident, clock, reason, spoke_since, after, due
):
    resident = make_resident()
    resident.marks.owed_at = clock()
    sight = replace(IDLE, spoke_at=clock() + 1 if spoke_since else 0)
    clock.advance(after)

    assert triggers.wanted(resident, sight, failed(reason)) is (Trigger.RETRY if due else None)


def test_retries_are_limited_in_any_one_day(make_resident, clock):
    resident = make_resident()
    resident.marks.owed_at = clock()
    resident.marks.retries = [clock()] * triggers.RETRIES_A_DAY

    clock.advance(DAY - 1)
    assert triggers.wanted(resident, IDLE, failed(Reason.ACTIVE)) is None
    clock.advance(1)
    assert triggers.wanted(resident, IDLE, failed(Reason.ACTIVE)) is Trigger.RETRY


def test_nothing_is_due_during_a_pause_or_before_the_agent_is_up(make_resident, clock):
    resident = make_resident()
    resident.marks.owed_at, resident.marks.paused_until = clock(), clock() + 60
    assert triggers.wanted(resident, IDLE, None) is None

    clock.advance(61)
    assert triggers.wanted(resident, IDLE, None) is Trigger.RETRY
    resident.run.activity = replace(resident.run.activity, came_up=False)
    assert triggers.wanted(resident, IDLE, None) is None


@pytest.mark.parametrize(
    ("change", "busy_for", "frozen"),
    [
        ({}, HOUR, True),
        ({}, HOUR - 1, False),  # the machine slept through the rest
        ({"stalled": HOUR - 1}, DAY, False),
        ({"state": State.BLOCKED}, DAY, False),
        ({"away": 60}, DAY, False),
        ({"draft_unreadable": True}, DAY, False),
        ({"cause": Cause.USAGE_LIMIT}, DAY, False),
        ({"reachable": False}, DAY, False),
        ({"came_up": False}, DAY, False),
    ],
)
def test_frozen_is_busy_with_no_progress_and_nobody_there(make_resident, change, busy_for, frozen):
    sight = replace(Sight(state=State.BUSY, stalled=DAY), **change)

    assert triggers.is_frozen(make_resident(), sight, busy_for) is frozen


@pytest.mark.parametrize(
    ("attempts", "away", "message_first"), [(0, HOUR, True), (1, HOUR, False), (1, 60, True)]
)
def test_a_night_that_can_begin_goes_before_a_retry_but_not_before_a_new_message(
    make_resident, attempts, away, message_first
):
    resident = make_resident()
    resident.queue.add(Message("hello"))
    resident.queue.update(replace(resident.queue.all[0], attempts=attempts))
    policy = triggers.clock_policy(resident.settings, Trigger.SCHEDULE)

    assert triggers.yields_to_queue(resident, policy, replace(IDLE, away=away)) is message_first
