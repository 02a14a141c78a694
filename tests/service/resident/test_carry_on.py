"""Which request is carried on after a cut-off, and when."""

from datetime import UTC, datetime

import pytest
from msgspec.structs import replace

from nezuban.activity import transitions
from nezuban.resident import triggers
from nezuban.resident.routines import carry_on
from nezuban.resident.watcher import NO_AGENT
from nezuban_supervisor.drivers.signals import Limit, Origin, Signals
from nezuban_supervisor.rollover import machine
from nezuban_supervisor.rollover.events import Turn
from nezuban_supervisor.rollover.state import Trigger
from nezuban_supervisor.screen.rules import Cause, State
from tests.memory.talk import KEY, Talk
from tests.service.resident.desk import Desk

HOUR = 3600


@pytest.fixture
def desk(make_resident):
    return Desk(make_resident())


def meets_limit(desk, seconds, **facts):
    now = desk.resident.clock()
    desk.answers(Turn.API_ERROR, Cause.USAGE_LIMIT)
    desk.signals.limit = Limit(at=now, resets_at=seconds and now + seconds, **facts)
    desk.round()


def test_the_prompt_quotes_the_request_and_says_when_it_is_stale(desk, clock, tmp_path):
    talk = Talk(tmp_path, start=datetime.fromtimestamp(clock(), UTC))
    desk.signals.in_session("s1", str(talk.turn(f"Deploy\nwith {KEY}", None).path))
    desk.prompted("Deploy")
    clock.advance(5 * HOUR)

    desk.restart()

    (prompt,) = desk.passes(HOUR)
    assert prompt.startswith("nezuban (carry on): Your last session froze")
    assert "The request is 5 h old" in prompt
    assert prompt.endswith("Deploy with (masked)")


def test_a_request_is_carried_on_once_however_often_it_is_cut_off(desk, clock):
    desk.prompted("Deploy")

    for _ in range(4):
        desk.restart()
        clock.advance(60)
        desk.round()

    assert len(desk.typed) == 1
    assert "h old" not in desk.typed[0]
    assert (desk.outcomes(), desk.notices()) == (["cut_off"], ["cut_off"])


def test_a_routines_run_is_carried_on_too(desk, clock):
    desk.add("00:01")
    clock.advance(60)
    desk.round()

    desk.restart()

    assert [prompt[:18] for prompt in desk.passes(600)] == ["nezuban (carry on)"]
    assert desk.outcomes() == ["cut_off", "done"]


@pytest.mark.parametrize("turn", [Turn.DONE, Turn.INTERRUPTED, Turn.API_ERROR])
def test_a_turn_that_had_ended_is_left(desk, turn):
    desk.prompted("Deploy")
    desk.answers(turn)

    desk.restart()

    assert desk.passes(600) == []


@pytest.mark.parametrize("origin", [Origin.NEZUBAN, Origin.SCHEDULE])
def test_a_flush_or_a_tick_is_not_carried_on(desk, origin):
    desk.prompted("save", origin)

    desk.restart()

    assert desk.passes(600) == []


@pytest.mark.parametrize(
    ("trigger", "state"), [(Trigger.MANUAL, None), (Trigger.SCHEDULE, State.BLOCKED)]
)
def test_a_turn_that_the_person_ended_or_left_at_a_dialog_is_left(desk, trigger, state):
    desk.prompted("Deploy")

    desk.restart(trigger, state)

    assert desk.passes(600) == []


def test_the_setting_turns_it_off(make_resident):
    desk = Desk(make_resident(carry_on=False))
    desk.prompted("Deploy")

    desk.restart()

    assert desk.passes(600) == []


def test_a_person_who_speaks_first_has_taken_over(desk):
    desk.prompted("Deploy")
    desk.restart()

    desk.prompted("never mind")
    desk.answers()

    assert (desk.passes(600), desk.outcomes()) == ([], ["cancelled"])


def test_after_a_usage_limit_it_and_the_routines_wait_for_the_reset(desk):
    desk.add("00:10")
    desk.prompted("Deploy")
    meets_limit(desk, HOUR)

    assert desk.passes(HOUR - 60) == []
    prompts = desk.passes(HOUR)

    assert sorted(prompt[9:14] for prompt in prompts) == ["carry", "routi"]
    assert any("A usage limit stopped you" in prompt for prompt in prompts)


def test_an_agent_that_continues_by_itself_is_not_prompted_as_well(desk):
    desk.prompted("Deploy")
    meets_limit(desk, HOUR, continues=True)
    assert desk.passes(HOUR + 120) == []

    desk.prompted("continue", Origin.CONTINUATION)
    desk.answers()

    assert desk.passes(HOUR) == []


def test_a_wait_that_the_person_cancelled_is_not_made_up_for(desk):
    desk.prompted("Deploy")
    meets_limit(desk, HOUR, continues=True)

    desk.signals.limit.cancelled = True

    assert desk.passes(2 * HOUR) == []


def test_the_reset_outlasts_the_agent(desk):
    desk.prompted("Deploy")
    meets_limit(desk, HOUR, continues=True)

    desk.restart(Trigger.SCHEDULE)

    assert desk.passes(HOUR - 60) == []
    assert len(desk.passes(120)) == 1


def test_with_no_known_reset_only_the_next_agent_is_prompted(desk):
    desk.prompted("Deploy")
    meets_limit(desk, None)
    assert desk.passes(5 * HOUR, 600) == []

    desk.restart(Trigger.SCHEDULE)

    assert len(desk.passes(HOUR)) == 1


def test_a_turn_that_goes_well_ends_the_limit_early(desk, clock):
    desk.prompted("Deploy")
    meets_limit(desk, HOUR)
    clock.advance(60)

    desk.prompted("I have bought more")
    desk.answers()

    assert desk.look().limited_for == 0


def test_a_ticks_hook_is_not_the_person_taking_over(desk, clock):
    desk.prompted("Deploy")
    meets_limit(desk, HOUR)
    clock.advance(60)

    desk.signals.prompted("tick", clock(), by_hook=True)
    desk.round()

    assert desk.outcomes() == ["waiting"]


def test_a_request_that_the_agent_took_up_by_itself_still_has_its_one_prompt(desk):
    desk.prompted("Deploy")
    meets_limit(desk, 60, continues=True)
    desk.passes(120)
    desk.prompted("continue", Origin.CONTINUATION)
    desk.round()

    desk.restart()

    assert len(desk.passes(HOUR)) == 1


def test_with_no_known_reset_a_session_that_was_cleared_earlier_is_not_prompted(desk):
    desk.resident.current.cleared_by = "last night"
    desk.prompted("Deploy")
    meets_limit(desk, None)
    assert desk.passes(HOUR) == []

    desk.resident.current.cleared_by = "tonight"

    assert len(desk.passes(HOUR)) == 1


def test_a_restart_that_the_person_orders_drops_a_prompt_that_waits(desk):
    desk.prompted("Deploy")
    meets_limit(desk, HOUR)

    desk.restart(Trigger.MANUAL)

    assert (desk.passes(2 * HOUR), desk.outcomes()) == ([], ["cancelled"])


@pytest.mark.parametrize(("last_seen", "cut_off"), [(State.BUSY, True), (State.IDLE, False)])
def test_by_the_pane_alone_a_crash_cuts_off_only_a_turn_that_looked_busy(desk, last_seen, cut_off):
    resident = desk.resident
    resident.current.signals = Signals()
    resident.current.activity = replace(resident.current.activity, own_since=resident.clock())
    resident.current.apply(transitions.sent_message, resident.clock())
    desk.look(last_seen)
    crash = machine.begin("r", Trigger.CRASH, triggers.crash_policy(restart=True), resident.clock())

    assert resident.current.activity.open_turn
    assert bool(carry_on.at_stop(resident, crash, NO_AGENT)) == cut_off
