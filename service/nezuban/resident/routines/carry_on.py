"""Finds a request that was cut off, and decides whether and when to prompt for it, once."""

from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from nezuban.activity.account import TurnRecord
from nezuban.notice_texts import Kind
from nezuban.resident.resident import Resident
from nezuban.resident.routines import outcomes
from nezuban.state.routines import Cause, CutOff, Progress, RoutineRun
from nezuban.state.run import Run
from nezuban_memory.archive.old_erasures import known_erasures
from nezuban_memory.saving.unsaved import request_at
from nezuban_supervisor.drivers.signals import Origin
from nezuban_supervisor.errors import TmuxError
from nezuban_supervisor.rollover.events import Sight, Turn
from nezuban_supervisor.rollover.state import Rollover, Trigger
from nezuban_supervisor.screen import rules

_ASKERS = frozenset({Origin.PERSON, Origin.ROUTINE})
_AFTER_RESET = 30.0  # the two clocks may differ
_ITS_OWN_WAIT = 180.0  # an agent that continues by itself was seen to take 81 s


def at_stop(resident: Resident, rollover: Rollover, sight: Sight) -> CutOff | None:
    """Call before the agent is ended. What the person ended, by whatever means, stays ended."""
    run = resident.current
    if not rollover.policy.by_clock and rollover.trigger is not Trigger.CRASH:
        for waiting in resident.routines.waiting:
            if waiting.cut_off:
                cancel(resident, waiting)
        return None
    if run.activity.open_turn is None or resident.marks.stopped:
        return None
    cause = _cause_of_end(resident, sight)
    return _cut_off(run, cause) if cause else None


def _cause_of_end(resident: Resident, sight: Sight) -> Cause | None:
    if sight.cause is rules.Cause.USAGE_LIMIT:
        return Cause.USAGE_LIMIT
    if sight.alive:
        return None if sight.state is rules.State.BLOCKED else Cause.FREEZE
    run = resident.current
    # An early Esc shows only in the status file, and a pane's turn is closed only once it is still.
    if run.signals.status is rules.State.IDLE or (
        run.activity.seemed_ready and not run.signals.heard
    ):
        return None
    with suppress(TmuxError):
        if resident.pane.exited_cleanly():
            return None
    return Cause.CRASH


def _taken_turns(run: Run) -> list[TurnRecord]:
    """Until the agent has taken a prompt, a tick looks like the person's."""
    untaken = {receipt.at for receipt in run.signals.receipts if not receipt.taken}
    return [turn for turn in run.activity.history if turn.began_at not in untaken]


def _cut_off(run: Run, cause: Cause) -> CutOff | None:
    """The request of the newest turn. One that the agent never took is its sender's to repeat."""
    turns = _taken_turns(run)
    unfinished = {Turn.RUNNING, Turn.API_ERROR} if cause is Cause.USAGE_LIMIT else {Turn.RUNNING}
    if not turns or turns[-1].outcome not in unfinished:
        return None
    continued = turns[-1].origin is Origin.CONTINUATION
    # Prompts that arrive in mid-turn end together with the one that began it.
    together = [turn for turn in turns if turn.ended_at == turns[-1].ended_at]
    asked = [turn for turn in (turns if continued else together) if turn.origin in _ASKERS]
    if not asked:
        return None
    request = asked[-1] if continued else asked[0]
    return CutOff(
        cause=cause,
        asked_at=request.began_at,
        latest_at=turns[-1].began_at,
        by_person=request.origin is Origin.PERSON,
        marker=run.marker,
        session=run.session_key,
        sessions=tuple(run.signals.sessions),
        transcripts=tuple(run.signals.transcripts),
    )


def owe(resident: Resident, cut_off: CutOff) -> None:
    """Have one prompt wait for this request, unless it has had its one."""
    book = resident.routines
    if not resident.settings.carry_on or any(
        _stands_for(earlier, cut_off) for earlier in book.runs_to_carry_on(cut_off.asked_at)
    ):
        return
    if not cut_off.by_person:
        sent = book.run_of_turn(cut_off.asked_at)
        if sent and sent.cut_off:
            resident.post(Kind.CUT_OFF)
        if sent is None or sent.cut_off:
            return
        cut_off = replace(cut_off, routine=sent.routine)
    book.put(RoutineRun(cut_off=cut_off, slot=cut_off.asked_at))


def _stands_for(earlier: RoutineRun, cut_off: CutOff) -> bool:
    """One that was dropped because the agent continued by itself has not used up the prompt."""
    same_turn = earlier.cut_off is not None and earlier.cut_off.latest_at == cut_off.latest_at
    return same_turn or earlier.progress is not Progress.CANCELLED


def review(resident: Resident, sight: Sight) -> None:
    """Note a request that a usage limit has just cut off, and drop those that are settled."""
    run = resident.current
    if sight.cause is rules.Cause.USAGE_LIMIT and (cut_off := _cut_off(run, Cause.USAGE_LIMIT)):
        owe(resident, cut_off)
    elif any(
        (t.origin, t.outcome) == (Origin.PERSON, Turn.DONE) for t in run.activity.history[-1:]
    ):
        resident.close(Kind.CUT_OFF)
    for waiting in resident.routines.waiting:
        if waiting.cut_off and _is_settled(resident, waiting.cut_off):
            cancel(resident, waiting)


def cancel(resident: Resident, waiting: RoutineRun) -> None:
    outcomes.record(resident, replace(waiting, progress=Progress.CANCELLED))


def _is_settled(resident: Resident, cut_off: CutOff) -> bool:
    run, book = resident.current, resident.routines
    if not resident.settings.carry_on:
        return True
    if cut_off.routine:
        routine = book.find(cut_off.routine)
        newer = any(
            sent.routine == cut_off.routine and sent.slot > cut_off.asked_at for sent in book.open
        )
        if routine is None or routine.paused or newer:
            return True
    same_agent = run.marker == cut_off.marker
    for turn in _taken_turns(run):
        is_newer = turn.began_at > cut_off.latest_at or not same_agent
        if is_newer and turn.origin in {Origin.PERSON, Origin.CONTINUATION}:
            return True
        if turn.began_at == cut_off.latest_at and turn.outcome in {Turn.DONE, Turn.INTERRUPTED}:
            return True
    return same_agent and run.signals.limit is not None and run.signals.limit.cancelled


def due_at(resident: Resident, cut_off: CutOff) -> float | None:
    """When its prompt may go. None while it waits for the next agent."""
    run, until = resident.run, resident.marks.limited_until
    same_session = run is not None and run.session_key == cut_off.session
    if until is None:
        return None if same_session else 0
    by_itself = same_session and run and run.signals.limit and run.signals.limit.continues
    return until + (_ITS_OWN_WAIT if by_itself else _AFTER_RESET)


def request_of(resident: Resident, cut_off: CutOff) -> str | None:
    """Its words; empty if no transcript has them, and None if they may have been forgotten."""
    erasures, paths = known_erasures(resident.folder), list(map(Path, cut_off.transcripts))
    words = request_at(resident.folder, cut_off.sessions, paths, cut_off.asked_at, erasures)
    erased = any(set(erasure.sessions) & set(cut_off.sessions) for erasure in erasures.each)
    return words or (None if erased else "")
