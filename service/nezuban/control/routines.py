"""What `routine list` and `routine history` say. Fields may be added, and never changed."""

from datetime import datetime, tzinfo

from msgspec import Struct

from nezuban.state.routines import Cause, Progress, Routine, RoutineBook, RoutineRun
from nezuban.timing import START
from nezuban_supervisor.rollover.events import Failure


class RunEntry(Struct, frozen=True, kw_only=True):
    """One run of a routine or, with `carries_on`, the prompt after a turn that was cut off."""

    routine: int | None
    carries_on: Cause | None
    due: datetime
    sent: datetime | None
    ended: datetime | None
    outcome: Progress
    reason: Failure | None
    skipped: int
    by_hand: bool


class RoutineEntry(Struct, frozen=True, kw_only=True):
    """`owner` is "person" or "agent". `state` is "active", "paused" or "ended"."""

    id: int
    at: str
    text: str
    owner: str
    taken_over: bool
    state: str
    next: datetime | None
    expires: datetime | None
    last: RunEntry | None
    report: bool = False  # it sends an alert when a run ends


def state_of(routine: Routine) -> str:
    if routine.paused:
        return "paused"
    return "active" if routine.next_at or routine.at == START else "ended"


def routine_entry(book: RoutineBook, routine: Routine, zone: tzinfo) -> RoutineEntry:
    return RoutineEntry(
        id=routine.id,
        at=routine.at,
        text=routine.text,
        owner="agent" if routine.by_agent else "person",
        taken_over=routine.task is not None,
        state=state_of(routine),
        next=None if routine.paused else _local(routine.next_at, zone),
        expires=_local(routine.expires_at, zone),
        last=next((run_entry(run, zone) for run in book.history(1, routine.id)), None),
        report=routine.report,
    )


def run_entry(run: RoutineRun, zone: tzinfo) -> RunEntry:
    return RunEntry(
        routine=run.routine,
        carries_on=run.cut_off.cause if run.cut_off else None,
        due=datetime.fromtimestamp(run.slot, zone),
        sent=_local(run.began_at, zone),
        ended=_local(run.ended_at, zone),
        outcome=run.progress,
        reason=run.failure,
        skipped=run.skipped,
        by_hand=run.by_hand,
    )


def _local(moment: float | None, zone: tzinfo) -> datetime | None:
    return None if moment is None else datetime.fromtimestamp(moment, zone)
