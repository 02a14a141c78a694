"""When a routine is sent, and what its history then says."""

import math
from datetime import UTC, datetime

import pytest
from msgspec.structs import replace

from nezuban.errors import UsageError
from nezuban.resident import routine_commands
from nezuban.resident.routines import upkeep
from nezuban.state.queue import Message
from nezuban.state.routines import RUNS_KEPT
from nezuban_supervisor.drivers.holdings import Task
from nezuban_supervisor.rollover.events import Failure, NotSent, Turn
from nezuban_supervisor.rollover.state import Reason, Trigger
from nezuban_supervisor.screen.rules import State
from tests.service.resident.desk import Desk, KilledError, failure

HOUR, DAY = 3600, 86400


@pytest.fixture
def desk(make_resident):
    return Desk(make_resident())


def test_each_slot_is_sent_once_and_named_in_its_prompt(desk, clock):
    desk.add("07:00", "朝の確認\n二行目")

    assert upkeep.wake_at(desk.resident) == clock() + 7 * HOUR
    assert desk.passes(2 * DAY, 600) == [
        f"nezuban (routine 1, due 03-0{day} 07:00): 朝の確認\n二行目" for day in (1, 2)
    ]
    assert desk.outcomes() == ["done", "done"]


def test_a_routines_turn_is_news_but_not_the_person(desk):
    desk.add("1m", "approve 1")
    desk.passes(60)

    sight = desk.look()

    assert (sight.has_news, sight.spoke_at, desk.signals.unread) == (True, 0, [])


def test_slots_that_were_slept_through_are_one_run_that_says_it_is_late(desk, clock):
    desk.add("07:00")
    clock.advance(3 * DAY - 4 * HOUR)

    assert desk.passes(600) == ["nezuban (routine 1, due 03-03 07:00, 13h late): sweep"]
    assert [run.skipped for run in desk.resident.routines.history(9)] == [2]


@pytest.mark.parametrize("state", [State.BUSY, State.BLOCKED, State.UNKNOWN])
def test_runs_wait_for_a_ready_box_and_do_not_pile_up(desk, clock, state):
    desk.add("1m")
    for _ in range(30):
        clock.advance(60)
        assert desk.round(state) is None

    assert desk.passes(30, 1) == ["nezuban (routine 1, due 03-01 00:30): sweep"]
    assert [run.skipped for run in desk.resident.routines.history(9)] == [29]


def test_it_waits_for_a_pause_after_the_answer_to_the_person(desk, clock):
    desk.add("2026-03-01 00:01")
    desk.prompted("a long question")
    clock.advance(600)
    desk.answers()

    assert desk.passes(110, 10) == []
    assert len(desk.passes(10, 10)) == 1


def test_a_queued_message_goes_first(desk, clock):
    desk.add("1m")
    clock.advance(60)
    desk.resident.queue.add(Message("from the person"))

    assert desk.round() == "from the person"


@pytest.mark.parametrize("moment", ["killed before Enter", "killed after Enter"])
def test_a_killed_daemon_neither_misses_nor_doubles_a_slot(make_resident, clock, moment):
    first = Desk(make_resident(), moment)
    first.add("00:01")
    clock.advance(60)
    with pytest.raises(KilledError):
        first.round()

    second = Desk(make_resident())
    second.round()
    second.answers()
    second.passes(600)

    assert len(first.typed + second.typed) == 1
    assert second.outcomes() == ["done"]


@pytest.mark.parametrize(
    ("script", "outcome"),
    [
        ([failure(Failure.OVERTAKEN)] * 5, "done"),
        ([failure(Failure.NOT_TAKEN)] * 2, "done"),
        ([failure(Failure.NOT_TAKEN)] * 3, "not_sent"),
        ([failure(Failure.REJECTED)], "not_sent"),
    ],
)
def test_a_prompt_that_does_not_go_is_tried_a_few_times_and_reported(
    make_resident, script, outcome
):
    desk = Desk(make_resident(), *script)
    desk.add("00:01")

    assert len(desk.passes(600)) == (outcome == "done")
    assert desk.outcomes() == [outcome]
    assert desk.notices() == ["routine_not_sent"] * (outcome == "not_sent")


@pytest.mark.parametrize(
    ("turn", "outcome"), [(Turn.API_ERROR, "failed"), (Turn.INTERRUPTED, "interrupted")]
)
def test_the_history_tells_how_the_turn_ended(desk, clock, turn, outcome):
    desk.add("00:01")
    clock.advance(60)
    desk.round()
    assert desk.outcomes() == ["running"]

    desk.answers(turn)
    desk.round()

    assert desk.outcomes() == [outcome]


def test_a_start_routine_runs_after_each_restart_and_not_when_it_is_added(desk):
    desk.add("start")
    assert desk.passes(600) == []

    for _ in range(2):
        desk.restart(Trigger.SCHEDULE)
        assert len(desk.passes(600)) == 1


def test_a_pause_drops_its_slots_and_a_run_by_hand_moves_none(desk):
    desk.add("0 * * * *")
    routine_commands.pause(desk, 1, paused=True)
    assert desk.passes(2.5 * HOUR) == []

    routine_commands.run_now(desk, 1)
    assert len(desk.passes(60)) == 1
    entry = routine_commands.pause(desk, 1, paused=False)

    assert entry.next == datetime(2026, 3, 1, 3, tzinfo=UTC)
    assert desk.passes(HOUR) == ["nezuban (routine 1, due 03-01 03:00): sweep"]


@pytest.mark.parametrize(
    ("at", "text"), [("2026-02-28 09:00", "late"), ("99999999d", "far"), ("07:00", " \n\u200b")]
)
def test_a_time_that_is_past_or_no_text_is_refused(desk, at, text):
    with pytest.raises(UsageError, match="cannot add"):
        desk.add(at, text)
    assert desk.resident.routines.all == []


def test_a_routine_that_the_agent_never_survives_is_paused(desk, clock):
    desk.add("start")
    desk.restart(Trigger.SCHEDULE)

    for _ in range(10):
        clock.advance(60)
        if desk.round():
            desk.restart()

    assert len(desk.typed) <= 6
    assert desk.resident.routines.get(1).paused
    assert "routine_paused" in desk.notices()


def test_the_history_is_bounded_and_a_routine_that_is_over_leaves_the_list(desk):
    desk.add("30m")
    desk.add("2026-03-01 00:01")

    desk.passes(8 * DAY, 1800)

    assert [routine.id for routine in desk.resident.routines.all] == [1]
    assert len(desk.outcomes()) == RUNS_KEPT


def test_a_set_time_follows_a_change_of_zone_and_an_interval_does_not(desk, clock):
    desk.add("12:00")
    desk.add("12h")
    resident = desk.resident
    resident.configure(replace(resident.config, timezone="Asia/Tokyo"))

    desk.round()

    assert [each.next_at - clock() for each in resident.routines.all] == [3 * HOUR, 12 * HOUR]


def test_a_clock_that_is_set_back_doubles_no_slot_and_one_far_ahead_blocks_none(desk, clock):
    desk.add("07:00")
    assert len(desk.passes(8 * HOUR, 600)) == 1
    clock.advance(-3 * HOUR)
    assert desk.passes(6 * HOUR, 600) == []

    clock.advance(365 * DAY)
    desk.passes(60)
    clock.advance(-365 * DAY)

    assert len(desk.passes(DAY, 600)) == 1


def task(identifier="t1", **fields):
    return Task(
        **{"id": identifier, "cron": "0 * * * *", "prompt": "tick", "recurring": True, **fields}
    )


def test_the_agents_tasks_are_taken_over_until_they_expire(make_resident, clock):
    desk = Desk(make_resident(env={"TZ": "UTC"}))
    tasks = [
        task(expires_at=clock() + 2.5 * HOUR),
        task("once", prompt="wake", recurring=False, next_at=clock() + 90),
        task("durable", durable=True),
        task("odd", cron="@fortnightly"),
    ]
    desk.signals.held.tasks = {each.id: each for each in tasks}

    left = desk.restart(Trigger.SCHEDULE)

    assert (left.taken_over, left.ended) == ((1, 2), ("@fortnightly: tick",))
    assert [prompt[-4:] for prompt in desk.passes(DAY)] == ["wake", "tick", "tick"]


def test_a_task_that_the_new_agent_creates_again_is_not_doubled(desk):
    desk.signals.held.tasks = {"t1": task()}
    desk.restart(Trigger.SCHEDULE)

    desk.signals.held.tasks = {"t2": task("t2")}

    assert desk.passes(2 * HOUR) == []
    assert desk.restart(Trigger.SCHEDULE).taken_over == (2,)


def test_a_run_that_the_agent_died_before_taking_goes_to_the_next(desk, clock):
    desk.add("00:01")
    clock.advance(60)
    desk.round()
    desk.signals.receipts[-1].recorded = False

    desk.restart()

    assert desk.passes(600) == desk.typed[:1]
    assert desk.outcomes() == ["done"]


def test_the_loop_looks_again_for_the_end_of_a_turn_that_no_hook_reports(desk, clock):
    desk.add("00:01")
    clock.advance(60)
    desk.round()
    desk.answers()
    assert desk.dispatcher.routines.rest(desk.look()) == 0

    desk.round()

    assert desk.dispatcher.routines.rest(desk.look()) == math.inf


def test_a_draft_that_cannot_be_lifted_is_left_in_peace_for_a_while(make_resident):
    desk = Desk(make_resident(), NotSent(Reason.DRAFT))
    desk.add("00:01")

    assert (len(desk.passes(300)), len(desk.passes(60))) == (0, 1)
