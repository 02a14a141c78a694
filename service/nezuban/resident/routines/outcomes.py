"""Follows each run that was typed to the end of its turn, and records how it went."""

from msgspec.structs import replace

from nezuban.activity.account import TURNS_KEPT, TurnRecord
from nezuban.notice_texts import Kind
from nezuban.resident.resident import Resident
from nezuban.resident.routines import slots
from nezuban.state.routines import OPEN, Progress, RoutineRun, Typed
from nezuban.state.run import Run
from nezuban_supervisor.drivers.signals import Origin
from nezuban_supervisor.rollover.events import Failure, Turn
from nezuban_supervisor.screen.rules import Cause

MOST_CUT_OFFS = 3
_OUTCOMES = {Turn.DONE: Progress.DONE, Turn.INTERRUPTED: Progress.INTERRUPTED}


def follow(resident: Resident, cause: Cause | None) -> None:
    """`cause` is that of the error which the agent shows, if any."""
    for sent in resident.routines.open:
        if (
            sent.typed
            and (found := _as_it_stands(resident.current, sent, sent.typed, cause)) != sent
        ):
            record(resident, found)


def _as_it_stands(run: Run, sent: RoutineRun, typed: Typed, cause: Cause | None) -> RoutineRun:
    if run.marker != typed.marker:
        return replace(sent, progress=Progress.UNKNOWN)
    turn = None
    if run.signals.heard:
        receipts = (r for r in run.signals.receipts if r.number > typed.after)
        receipt = next((r for r in receipts if r.digest == typed.digest), None)
        if receipt and receipt.rejected:
            return replace(sent, progress=Progress.NOT_SENT, failure=Failure.REJECTED)
        if receipt and not receipt.taken:
            return replace(sent, progress=Progress.SENDING)
        if receipt:
            turn = TurnRecord(receipt.origin, receipt.at, receipt.ended_at, receipt.outcome)
        lost = run.signals.prompts - typed.after > TURNS_KEPT
    else:
        ours = (turn for turn in run.activity.history if turn.origin is Origin.ROUTINE)
        turn = next((turn for turn in ours if turn.began_at >= typed.at), None)
        lost = False
    if turn is None:
        gone = lost or sent.progress is Progress.RUNNING
        return replace(sent, progress=Progress.UNKNOWN) if gone else sent
    sent = replace(sent, progress=Progress.RUNNING, began_at=turn.began_at)
    if turn.ended_at is None:
        return sent
    failed = Progress.USAGE_LIMIT if cause is Cause.USAGE_LIMIT else Progress.FAILED
    return replace(sent, progress=_OUTCOMES.get(turn.outcome, failed), ended_at=turn.ended_at)


def close_with_agent(resident: Resident, cause: Cause | None) -> None:
    """The agent has ended, and all that it signalled has been read."""
    run = resident.current
    if run.cut_off is None:  # or what the agent wrote as it was ended would pass for an Esc
        follow(resident, cause)
    for sent in resident.routines.open:
        if sent.typed is None:
            continue
        found = _as_it_stands(run, sent, sent.typed, cause)
        if found.progress is Progress.SENDING:
            unsure = resident.kit.driver.by_pane_alone
            found = replace(found, progress=Progress.UNKNOWN) if unsure else unsent(found)
        elif found.progress in {Progress.RUNNING, Progress.INTERRUPTED}:
            limited = cause is Cause.USAGE_LIMIT
            found = replace(found, progress=Progress.USAGE_LIMIT if limited else Progress.CUT_OFF)
        record(resident, found)


def unsent(sent: RoutineRun) -> RoutineRun:
    return replace(sent, progress=Progress.WAITING, typed=None)


def record(resident: Resident, sent: RoutineRun) -> None:
    """Store a run's progress, with what that means for its routine."""
    book, routine = resident.routines, resident.routines.find(sent.routine)
    newer = routine and book.waiting_for(routine)
    if sent.progress is Progress.WAITING and newer and newer.id != sent.id:
        sent = replace(sent, progress=Progress.CANCELLED)
    if sent.progress in OPEN:
        book.put(sent)
        return
    sent = replace(sent, ended_at=sent.ended_at or resident.clock())
    resident.log.info("routine", routine=sent.routine, slot=sent.slot, outcome=sent.progress)
    if routine is None:
        book.put(sent)
    elif sent.progress is Progress.CUT_OFF and routine.cut_offs + 1 >= MOST_CUT_OFFS:
        book.put(sent, replace(routine, paused=True, cut_offs=0), *slots.dropped(resident, routine))
        resident.post(Kind.ROUTINE_PAUSED, number=routine.id, count=MOST_CUT_OFFS)
    else:
        counts = {Progress.CUT_OFF: routine.cut_offs + 1, Progress.DONE: 0}
        book.put(sent, replace(routine, cut_offs=counts.get(sent.progress, routine.cut_offs)))
    if sent.progress is Progress.DONE:
        resident.close(Kind.ROUTINE_NOT_SENT)
    elif sent.progress is Progress.NOT_SENT:
        resident.post(Kind.ROUTINE_NOT_SENT, failure=sent.failure)
