"""The `routine` commands that change something. Each runs on the loop's thread."""

from msgspec.structs import replace

from nezuban.control.routines import RoutineEntry, routine_entry
from nezuban.errors import UsageError
from nezuban.notice_texts import Kind
from nezuban.resident.loop import ResidentLoop
from nezuban.resident.resident import Resident
from nezuban.resident.routines import slots
from nezuban.state.marks import DAY
from nezuban.state.queue import Message
from nezuban.state.routines import Routine
from nezuban.timing import START, parse_timing
from nezuban_supervisor.screen.matching import spelling
from nezuban_supervisor.tmux.pane import plain_text

_FURTHEST = 100 * 365 * DAY


def add(
    loop: ResidentLoop, at: str, text: str, *, by_agent: bool, report: bool = False
) -> RoutineEntry:
    resident, now, zone = loop.resident, loop.resident.clock(), loop.resident.folder.zone
    try:
        timing = parse_timing(at, zone, now)
    except UsageError as error:
        error.coded("routine_timing", at=at)
        raise
    next_at = timing.first_after(now)
    if timing.text != START and not now < (next_at or 0) < now + _FURTHEST:
        raise UsageError(
            f'cannot add a routine for "{at}": that time is past, or too far off. '
            f"It is now {resident.now():%Y-%m-%d %H:%M} ({zone}). Give another."
        ).coded("routine_past", now=f"{resident.now():%Y-%m-%d %H:%M}")
    if not spelling(text):
        raise UsageError(
            "cannot add a routine with no text. Give the prompt after --at WHEN."
        ).coded("routine_empty", field="text")
    loop.dispatcher.prepare(Message(text))
    routine = Routine(
        at=timing.text,
        text=plain_text(text).strip(),
        by_agent=by_agent,
        report=report,
        zone=str(zone),
        next_at=next_at,
        last_at=now,
        session=resident.run.session_key if resident.run else "",
    )
    resident.routines.put(routine)
    return _entry(resident, resident.routines.all[-1].id)


def remove(loop: ResidentLoop, number: int) -> RoutineEntry:
    resident = loop.resident
    entry = _entry(resident, number)
    resident.routines.remove(resident.routines.get(number))
    resident.close(Kind.ROUTINE_PAUSED, Kind.ROUTINE_NOT_SENT)
    return entry


def run_now(loop: ResidentLoop, number: int) -> RoutineEntry:
    """It goes as soon as the box is ready, even if paused, and moves no slot."""
    resident = loop.resident
    slots.come_due(resident, resident.routines.get(number), resident.clock(), by_hand=True)
    return _entry(resident, number)


def pause(loop: ResidentLoop, number: int, *, paused: bool) -> RoutineEntry:
    """Slots that pass during a pause are not made up for."""
    resident, book, now = loop.resident, loop.resident.routines, loop.resident.clock()
    routine = book.get(number)
    if paused:
        book.put(replace(routine, paused=True), *slots.dropped(resident, routine))
    elif routine.paused:
        next_at = routine.next_at
        if next_at and next_at <= now:
            next_at = slots.timing_of(resident, routine).passed(next_at, now).following
        session = resident.run.session_key if resident.run else ""
        book.put(replace(routine, paused=False, next_at=next_at, last_at=now, session=session))
        resident.close(Kind.ROUTINE_PAUSED)
    return _entry(resident, number)


def _entry(resident: Resident, number: int) -> RoutineEntry:
    return routine_entry(resident.routines, resident.routines.get(number), resident.folder.zone)
