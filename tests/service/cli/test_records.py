"""What a terminal is shown while a rollover runs."""

import sys
from datetime import UTC, datetime

import click
import pytest
from msgspec.structs import replace

from nezuban.cli.records import StepPrinter
from nezuban.state.journal import Record, StepRecord
from nezuban.wording import REASONS, STEPS
from nezuban_supervisor.rollover.state import Outcome, Phase, Reason, Trigger

NIGHT = datetime(2026, 7, 13, 4, tzinfo=UTC)
BEGUN = Record(
    id="first",
    trigger=Trigger.STOP,
    steps=(StepRecord(Phase.WAITING, NIGHT),),
    prompts=0,
    **dict.fromkeys(("outcome", "reason", "stratum", "briefing", "waiting_for", "error")),
    **dict.fromkeys(("busy_seen", "restarted", "briefed", "rescued", "stopped", "cleared"), False),
    **dict.fromkeys(("strata", "swept", "spared"), ()),
)
HELD_UP = replace(BEGUN, waiting_for=Reason.BUSY)
SENDING = replace(BEGUN, steps=(*BEGUN.steps, StepRecord(Phase.SENDING, NIGHT)))
ENDED = replace(SENDING, outcome=Outcome.NOTHING, steps=(*SENDING.steps, *BEGUN.steps))
WAITS, SENDS = (f"04:00:00 {STEPS[phase]}" for phase in (Phase.WAITING, Phase.SENDING))
NOTHING = "There was nothing to save."


@pytest.mark.parametrize(
    ("terminal", "shown"),
    [(True, [WAITS, f"({REASONS[Reason.BUSY]})", SENDS, NOTHING, WAITS]), (False, [NOTHING])],
)
def test_each_step_and_obstacle_is_shown_once_and_only_on_a_terminal(
    capsys, monkeypatch, terminal, shown
):
    monkeypatch.setenv("COLUMNS", "200")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: terminal)
    printer = StepPrinter()

    for record in (BEGUN, HELD_UP, HELD_UP, SENDING, SENDING, ENDED, replace(BEGUN, id="second")):
        printer.with_outcome("main", record)

    printed = click.unstyle(capsys.readouterr().out)
    assert [line.strip() for line in printed.splitlines()] == shown
