"""Nights says what became of each rollover, and offers the next step."""

from contextlib import closing
from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect

from nezuban.console.areas.nights.outcomes import mark_of_day, nights_of
from nezuban.state.journal import Journal
from nezuban.state.store import Store
from nezuban_supervisor.rollover.state import (
    Outcome,
    Phase,
    Policy,
    Reason,
    Rollover,
    Step,
    Trigger,
)
from tests.service.console.test_phone import tap
from tests.support.site import until

FAILED = {"verdict": Outcome.UNCONFIRMED, "reason": Reason.API_ERROR}
SAVED = {"verdict": Outcome.SAVED, "stopped": True}
RESCUED = FAILED | {"rescued": True, "stopped": True}
SKIPPED = {"verdict": Outcome.SKIPPED}
WAITED = SKIPPED | {"obstacle": Reason.BUSY}
RUNNING = {"phase": Phase.FLUSHING}


def rollover(time, **fields):
    usual = {"trigger": Trigger.SCHEDULE, "phase": Phase.DONE, "id": f"r{time:.0f}"}
    steps = (Step(Phase.WAITING, time), Step(Phase.DONE, time + 10))
    return Rollover(policy=Policy(deadline=1, flush_timeout=1), steps=steps, **usual | fields)


def nights(*oldest_first, gap=100):
    made = [rollover(gap * place, **fields) for place, fields in enumerate(oldest_first)]
    return nights_of(made[::-1], UTC)


@pytest.mark.parametrize(
    ("day", "mark", "owed"),
    [
        ([FAILED], "unconfirmed", True),
        ([FAILED, SAVED], "saved", False),
        ([FAILED, FAILED, {"verdict": Outcome.SAVED}], "saved", False),
        ([FAILED, {"verdict": Outcome.NOTHING}], "saved_later", False),
        ([FAILED | {"rescued": True}, SAVED], "saved", False),
        ([SAVED, FAILED], "unconfirmed", True),
        ([FAILED, WAITED], "unconfirmed", True),
        ([FAILED, RUNNING], "unconfirmed", False),
        ([RESCUED, SAVED], "rescued", False),  # the agent that saved was another
        ([FAILED, RESCUED, SAVED], "unconfirmed", False),
        ([SKIPPED], "skipped", False),
    ],
)
def test_a_day_is_marked_by_the_worst_that_was_not_made_good(day, mark, owed):
    found = nights(*day)
    assert (mark_of_day(found).verdict, any(night.is_owed for night in found)) == (mark, owed)


def test_a_skip_has_its_own_reason():
    assert nights(SKIPPED, SAVED, gap=10)[-1].skip == "no_news"
    assert nights(WAITED, SAVED, gap=10)[-1].skip == "replaced"
    assert nights(WAITED, SAVED)[-1].skip == "called_off"


def test_a_night_with_nothing_new_says_so(phone, console):
    console.schedule_soon()
    skipped = console.ended("schedule")
    console.configure(schedule="off")
    phone.goto("/r/main/nights")
    phone.get_by_text("Nothing new").tap()
    expect(phone.locator("#night")).to_contain_text("no turn since the briefing")
    expect(phone.get_by_role("button", name="Save and restart now")).to_be_visible()
    assert phone.url.endswith(skipped["id"])


def test_the_page_of_a_running_rollover_follows_its_steps(phone, console):
    with closing(Store(console.home.state)) as store:
        journal, now = Journal(store, "other"), datetime.now(UTC).timestamp()
        journal.write(rollover(now, phase=Phase.WAITING, obstacle=Reason.BLOCKED))
        phone.goto(f"/r/other/nights/r{now:.0f}")
        expect(phone.locator("#night")).to_contain_text("A dialog is open")
        expect(phone.get_by_text("Look at the agent's screen")).to_be_visible()
        journal.write(rollover(now, **SAVED))
    expect(phone.locator("#night .pill")).to_have_text("Saved")
    expect(phone.locator("#night")).not_to_contain_text("A dialog is open")


def test_a_failed_flush_is_tried_again_from_its_page(phone, console):
    console.talk("Remember the lighthouse.")
    failed = rollover(datetime.now(UTC).timestamp(), **FAILED, id="failed")
    with closing(Store(console.home.state)) as store:
        Journal(store, "main").write(failed)
    phone.goto("/r/main/nights")
    phone.locator(".strip .is-unconfirmed").tap()
    expect(phone.locator("#night")).to_contain_text("has not saved this conversation")
    tap(phone, "Save and restart now")
    expect(phone.locator("#night .pill")).to_have_text("Saved")
    expect(phone.locator("#night .prose")).to_contain_text("lighthouse")
    phone.goto("/r/main/nights")
    expect(phone.locator(".strip .is-unconfirmed")).to_have_count(0)
    phone.get_by_text("Saved later").tap()
    expect(phone.get_by_text("A later rollover saved this conversation")).to_be_visible()
    expect(phone.get_by_role("button")).to_have_count(0)


def test_paused_nights_are_resumed_from_the_list(phone, console):
    console.run("pause", "main")
    phone.goto("/r/main/nights")
    tap(phone, "Resume nights")
    until(lambda: not console.status()["paused"])
    expect(phone.get_by_text("Nights are paused")).to_have_count(0)
