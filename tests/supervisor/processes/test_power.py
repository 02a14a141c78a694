"""Dark wakes and staying awake, against a scripted pmset and caffeinate."""

import os
import signal
import sys
from itertools import count

import pytest

from nezuban_supervisor.processes import power
from tests.support.site import until

HOUR = 3600


def wakes(hours):
    """What the gate says at an hourly wake of a few seconds."""
    return [power.GATE.is_open(hour * HOUR, hour * 5) for hour in hours]


def test_dark_wakes_hold_work_until_the_first_real_one(on_mac):
    on_mac.wake(dark=True)
    assert wakes(range(3)) == [False] * 3

    on_mac.wake(dark=False)
    assert wakes([3]) == [True]

    on_mac.wake(dark=True)
    assert wakes([24]) == [False]


@pytest.mark.parametrize(("source", "opens"), [("AC Power", True), ("Battery Power", False)])
def test_a_mac_that_never_wakes_fully_goes_on_after_six_hours_on_mains(on_mac, source, opens):
    on_mac.wake(dark=True)
    on_mac.supply(source)

    assert wakes([0, 5, 6, 24]) == [False, False, opens, opens]


def test_a_dark_wake_that_lasts_counts_as_awake_until_the_next_sleep(on_mac):
    on_mac.wake(dark=True)

    assert [power.GATE.is_open(at, at) for at in (0, 240, 300)] == [False, False, True]
    assert not power.GATE.is_open(HOUR, 305)


@pytest.mark.parametrize("said", [None, "", "Usage: pmset", "Current System Capabilities are:\n"])
def test_a_pmset_that_fails_holds_nothing(on_mac, said):
    on_mac.answer("systemstate", said)

    assert wakes([0]) == [True]


def test_an_answer_is_reused_briefly_but_not_across_a_jump_of_the_clock(on_mac):
    assert all(power.GATE.is_open(at, at) for at in range(100, 110))
    assert len(on_mac.calls("pmset")) == 1
    on_mac.wake(dark=True)

    assert not power.GATE.is_open(50, 110)


def test_one_caffeinate_serves_all_work_and_ends_with_the_last(on_mac):
    power.AWAKE.set("one", needed=True)
    with power.AWAKE.during():
        power.AWAKE.set("one", needed=False)
        until(lambda: on_mac.holding() == [f"-i -s -w {os.getpid()}"])

    assert (on_mac.holding(), len(on_mac.calls("caffeinate"))) == ([], 1)


def test_a_caffeinate_that_somebody_ended_is_replaced(on_mac):
    power.AWAKE.set("night", needed=True)
    until(on_mac.holding)
    os.kill(int(on_mac.calls("caffeinate")[0].split()[0]), signal.SIGTERM)
    until(lambda: not on_mac.holding())

    power.AWAKE.set("night", needed=True)

    until(on_mac.holding)


@pytest.mark.parametrize("end", ["review", "close"])
def test_abandoned_work_does_not_keep_a_mac_awake(on_mac, monkeypatch, end):
    power.AWAKE.set("abandoned", needed=True)
    until(on_mac.holding)
    if end == "review":
        later = count(power.time.monotonic() + power.LEASE)
        monkeypatch.setattr(power.time, "monotonic", later.__next__)

    getattr(power.AWAKE, end)()

    assert on_mac.holding() == []


def test_work_goes_on_without_either_program(on_mac, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))

    with power.AWAKE.during():
        assert wakes([0]) == [True]


@pytest.mark.skipif(sys.platform == "darwin", reason="this is a Mac")
def test_other_systems_run_neither_program(on_mac, monkeypatch):
    monkeypatch.setattr("nezuban_common.macos.sys", sys)
    on_mac.wake(dark=True)

    with power.AWAKE.during():
        assert wakes([0]) == [True]

    assert on_mac.calls("pmset") + on_mac.calls("caffeinate") == []
