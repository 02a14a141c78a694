"""Keeps when a resident's usage limit ends. It belongs to the account, so it outlasts the agent."""

from nezuban.config.model import ResidentConfig
from nezuban.resident.resident import Resident
from nezuban_supervisor.rollover.events import Sight, Turn
from nezuban_supervisor.screen.reading import Reading
from nezuban_supervisor.screen.rules import Cause
from nezuban_supervisor.usage_limit import read_reset


def follow(resident: Resident, sight: Sight, reading: Reading) -> None:
    run, marks = resident.current, resident.marks
    turn = run.activity.history[-1] if run.activity.history else None
    began_at = turn.began_at if turn else run.started_at
    if sight.cause is not Cause.USAGE_LIMIT:
        if turn and turn.outcome is Turn.DONE and 0 < marks.limit_at <= began_at:
            _lift(resident)
        return
    # The same words, read again after their time, would mean the next day.
    if began_at == marks.limit_at and marks.limited_until:
        return
    limit = run.signals.limit if run.signals.limit and run.signals.limit.at >= began_at else None
    words = f"{limit.words if limit else ''} {reading.explanation}"
    said = read_reset(words, limit.at if limit else began_at, resident.agent_zone)
    marks.limit_at, marks.limited_until = began_at, (limit and limit.resets_at) or said


def follow_settings(resident: Resident, before: ResidentConfig) -> None:
    """These may now name another account or model."""
    now = resident.settings
    if (now.agent, now.command, now.env) != (before.agent, before.command, before.env):
        _lift(resident)


def _lift(resident: Resident) -> None:
    marks, now = resident.marks, resident.clock()
    if marks.limit_at:
        marks.limited_until = min(marks.limited_until or now, now)
