"""What a resident starts, and holds back, while a Mac is in a dark wake."""

from types import SimpleNamespace

import pytest
import tomlkit

from nezuban.config.load import load_config
from nezuban.daemon import companions
from nezuban.resident import triggers
from nezuban.resident.rollover_runner import RolloverRunner
from nezuban.resident.routines import slots
from nezuban_supervisor.rollover.events import Sent
from nezuban_supervisor.rollover.state import Phase, Trigger
from nezuban_supervisor.screen.rules import State
from tests.service.resident.desk import Desk
from tests.support.site import until

HOUR = 3600


@pytest.fixture
def desk(make_resident, on_mac):
    """Its uptime stands still, so each move of the clock is a sleep."""
    resident = make_resident()
    object.__setattr__(resident.household, "uptime", lambda: 0)
    resident.uptime = resident.household.uptime
    on_mac.wake(dark=True)
    return Desk(resident)


def wake_up(on_mac, clock):
    on_mac.wake(dark=False)
    clock.advance(HOUR)


def test_a_slot_stays_due_through_a_dark_wake(desk, on_mac, clock):
    assert triggers.take_slot(desk.resident) is None
    assert on_mac.calls("pmset") == []
    clock.advance(4 * HOUR + 1)
    assert triggers.take_slot(desk.resident) is None
    assert not triggers.way_is_clear(desk.resident, desk.look(), Trigger.RETRY)

    wake_up(on_mac, clock)

    assert triggers.take_slot(desk.resident) is Trigger.CATCH_UP
    assert triggers.way_is_clear(desk.resident, desk.look(), Trigger.RETRY)


def test_a_rollover_that_waits_does_not_ask_in_a_dark_wake(desk, on_mac, clock):
    desk.prompted("the pump needs a washer")
    desk.answers()
    desk.look()
    effects = SimpleNamespace(see=lambda _: desk.look(), perform=lambda *_: Sent())
    runner = RolloverRunner(desk.resident, effects, lambda _: None)
    runner.begin(Trigger.SCHEDULE, triggers.clock_policy(desk.resident.settings, Trigger.SCHEDULE))
    until(on_mac.holding)
    clock.advance(HOUR)

    runner.advance(lambda *_: False)
    assert (runner.active.phase, on_mac.holding()) == (Phase.WAITING, [])

    wake_up(on_mac, clock)
    runner.advance(lambda *_: False)
    assert runner.active.phase is Phase.FLUSHING
    until(on_mac.holding)


def test_a_routine_waits_for_a_real_wake_and_holds_it_while_it_works(desk, on_mac, clock):
    desk.add("01:00")
    clock.advance(2 * HOUR)
    assert desk.round() is None

    wake_up(on_mac, clock)

    assert desk.round().endswith("sweep")
    desk.round()
    until(on_mac.holding)
    desk.round(State.BLOCKED)
    assert on_mac.holding() == []
    desk.round()
    until(on_mac.holding)
    desk.answers()
    desk.round()
    assert (desk.outcomes(), on_mac.holding()) == (["done"], [])


def test_a_night_that_waits_for_a_real_wake_is_not_in_a_routines_way(desk, on_mac, clock):
    triggers.take_slot(desk.resident)
    clock.advance(4 * HOUR + 1)
    assert not triggers.is_next(desk.resident, desk.look(), None)

    wake_up(on_mac, clock)

    assert triggers.is_next(desk.resident, desk.look(), None)


def test_a_routine_that_is_run_by_hand_does_not_wait(desk, clock):
    desk.add("01:00")
    slots.come_due(desk.resident, desk.resident.routines.all[0], clock(), by_hand=True)

    assert desk.round().endswith("sweep")


def test_a_companions_night_waits_for_a_real_wake(desk, on_mac, clock, monkeypatch):
    household, started = desk.resident.household, []
    settings = {
        "timezone": "UTC",
        "engines": {"local": {"kind": "ollama", "model": "any"}},
        "residents": {"pal": {"agent": "companion", "distill_engine": "local"}},
    }
    household.home.config.write_text(tomlkit.dumps(settings))
    monkeypatch.setattr(companions, "distill_in_background", lambda *a: started.append(a[-1]))
    nights = companions.CompanionNights(household, SimpleNamespace(set=lambda *_: None))
    nights.configure(load_config(household.home))
    clock.advance(5 * HOUR)

    nights.start_due()
    assert started == []

    wake_up(on_mac, clock)
    nights.start_due()
    assert started == ["pal"]
