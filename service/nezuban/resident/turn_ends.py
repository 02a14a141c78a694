"""Tells the person that a turn has ended, if they asked to hear of it and did not see it."""

import math
from contextlib import suppress

from msgspec.structs import replace

from nezuban.activity.account import TurnRecord
from nezuban.alerts.notices import Occasion
from nezuban.alerts.watching import was_watched
from nezuban.errors import EXPECTED
from nezuban.notice_texts import Kind
from nezuban.resident.resident import Resident
from nezuban.state.routines import RoutineRun
from nezuban.state.run import Run
from nezuban_memory.archive.recall import recall
from nezuban_memory.database import waiting_at_most
from nezuban_memory.masking import mask
from nezuban_supervisor.drivers.signals import Origin
from nezuban_supervisor.rollover.events import Sight, Turn
from nezuban_supervisor.screen.rules import State

LONG_TURN = 30.0
# Time for an open Talk page to say that it is in view, and for the reply to reach the archive.
SETTLE = 6.0
_AT_KEYS = 60.0  # a client that is left attached has nobody at it
_STOP_LAG = 3.0
_STAMPS_DIFFER = 2.0  # a prompt's hook and its row in the transcript
_EXCERPT = 300
_ASKERS = {Origin.PERSON, Origin.ROUTINE, Origin.SCHEDULE}
_EXPLAIN_A_FAILURE = {Kind.LOGIN, Kind.USAGE_LIMIT}


def review(resident: Resident, sight: Sight, *, attached: bool) -> None:
    """Deal with each turn that has ended since the last call.

    A daemon that is killed before it has stored the run posts the same notice again. The scheduler
    knows it by its turn, and does not send it twice.
    """
    run, now = resident.current, resident.clock()
    if run.told_until is None or run.told_until > now:  # a first look, or the clock was set back
        run.told_until = now
    for turn, ended_at in _untold(run):
        newest = _tasks(run)[-1]
        if turn == newest and sight.state in {State.BUSY, State.BLOCKED}:
            return  # a hook of the person's own can keep a turn going after its end
        asking = _asking_turn(run, turn)
        sent = _routine_run(resident, asking)
        by_person = asking.origin is Origin.PERSON or bool(
            sent and sent.cut_off and sent.cut_off.by_person
        )
        reporter = _reporter(resident, sent)
        if reporter or (by_person and _is_awaited(resident, turn, ended_at)):
            restarting = newest.origin is Origin.NEZUBAN
            if now < ended_at + SETTLE and not restarting:
                return
            if reporter or not _was_seen(resident, ended_at, attached=attached):
                _post(resident, turn, ended_at, reporter)
        run.told_until = ended_at


def due_at(resident: Resident) -> float | None:
    """When `review` must next be called."""
    untold = _untold(resident.run) if resident.run else []
    due, now = untold[0][1] + SETTLE if untold else 0, resident.clock()
    if due > now:
        return due
    return now + 1 if now - due < SETTLE else None  # it may have passed since the last review


def _untold(run: Run) -> list[tuple[TurnRecord, float]]:
    """A prompt that arrives in mid-turn may end with it. The two are one turn, since the first."""
    ends: dict[float, TurnRecord] = {}
    for turn in _tasks(run):
        ended_at = turn.ended_at or 0
        if ended_at > (run.told_until or math.inf) and (
            ended_at not in ends or ends[ended_at].origin is not Origin.PERSON is turn.origin
        ):
            ends[ended_at] = turn
    return [(turn, ended_at) for ended_at, turn in ends.items()]


def _tasks(run: Run) -> list[TurnRecord]:
    """The turns. One that was handed to a subagent lasts until the agent has heard back from it.

    The agent stays busy meanwhile, so the first turn's end has not been told when the next begins.
    """
    tasks: list[TurnRecord] = []
    for turn in run.activity.history:
        last = tasks[-1] if tasks else None
        untold = last and (last.ended_at or 0) > (run.told_until or math.inf)
        if last and untold and (last.origin, turn.origin) == (Origin.PERSON, Origin.SCHEDULE):
            tasks[-1] = replace(last, ended_at=turn.ended_at, outcome=turn.outcome)
        else:
            tasks.append(turn)
    return tasks


def _asking_turn(run: Run, turn: TurnRecord) -> TurnRecord:
    """The turn itself or, if the agent went on by itself after a limit, the one that met it."""
    if turn.origin is not Origin.CONTINUATION:
        return turn
    asked = (each for each in run.activity.history if each.origin in _ASKERS)
    return next((each for each in reversed([*asked]) if each.began_at < turn.began_at), turn)


def _routine_run(resident: Resident, turn: TurnRecord) -> RoutineRun | None:
    """If the daemon was down for the whole turn, the run has not been matched with it yet."""
    if turn.origin is not Origin.ROUTINE:
        return None
    typed = (sent for sent in resident.routines.open if sent.typed and not sent.began_at)
    return resident.routines.run_of_turn(turn.began_at) or next(typed, None)


def _reporter(resident: Resident, sent: RoutineRun | None) -> int | None:
    """The routine that the run works for, if that one asked to report."""
    routine = sent and resident.routines.find(
        sent.cut_off.routine if sent.cut_off else sent.routine
    )
    return routine.id if routine and routine.report else None


def _is_awaited(resident: Resident, turn: TurnRecord, ended_at: float) -> bool:
    """A failure counts however soon it came. So does work that was cut off, and carried on."""
    if not resident.config.alerts.finished:
        return False
    if turn.outcome is Turn.API_ERROR:
        notices = resident.household.notices.of(resident.name)
        return not any(notice.kind in _EXPLAIN_A_FAILURE for notice in notices)
    return turn.origin is not Origin.PERSON or ended_at - turn.began_at > LONG_TURN


def _was_seen(resident: Resident, ended_at: float, *, attached: bool) -> bool:
    run = resident.current
    since_key = ended_at - run.activity.keys_at
    if attached and since_key < _AT_KEYS:
        return True
    if not run.signals.heard and since_key < _STOP_LAG:  # a pane may not say that it was stopped
        return True
    return was_watched(resident.household.home, resident.name, ended_at, resident.clock())


def _post(resident: Resident, turn: TurnRecord, ended_at: float, reporter: int | None) -> None:
    if turn.outcome is Turn.INTERRUPTED:
        return
    failed = turn.outcome is Turn.API_ERROR
    kind = Kind.REPORT if reporter else Kind.TURN_FAILED if failed else Kind.FINISHED
    resident.household.notices.post_turn(
        resident.name,
        kind,
        Occasion(turn.began_at, ended_at, reporter),
        detail=_reply(resident, turn, ended_at) if resident.config.alerts.detail else "",
        seconds=ended_at - turn.began_at,
        failed=failed,
    )


def _reply(resident: Resident, turn: TurnRecord, ended_at: float) -> str:
    """The start of the agent's last words in that turn. An alert goes without, if need be."""
    with suppress(*EXPECTED), waiting_at_most(0.25):
        for stored in reversed(recall(resident.folder, level="l2", last=3).turns):
            if turn.began_at - _STAMPS_DIFFER <= stored.time.timestamp() <= ended_at:
                replies = [message.text for message in stored.messages if message.role == "agent"]
                if replies:
                    words = " ".join(mask(replies[-1]).split())
                    return words if len(words) <= _EXCERPT else f"{words[:_EXCERPT]}…"
    return ""
