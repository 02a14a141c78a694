"""Turns the slots of a resident's routines into runs that wait. Each slot is taken once."""

from contextlib import suppress
from datetime import tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from msgspec.structs import replace

from nezuban.resident.resident import Resident
from nezuban.state.marks import DAY, MOST_AHEAD
from nezuban.state.routines import Progress, Routine, RoutineRun
from nezuban.timing import START, Timing, parse_timing

_LISTED_AFTER_END = 7 * DAY


def zone_of(resident: Resident, routine: Routine) -> tzinfo:
    """A task that was taken over keeps to the clock of the agent that wrote it."""
    return resident.agent_zone if routine.task else resident.folder.zone


def timing_of(resident: Resident, routine: Routine) -> Timing:
    return parse_timing(routine.at, zone_of(resident, routine), resident.clock())


def next_due(resident: Resident) -> float | None:
    routines = resident.routines.all
    return min((r.next_at for r in routines if r.next_at and not r.paused), default=None)


def take_slots(resident: Resident) -> None:
    run, now = resident.run, resident.clock()
    for stored in resident.routines.all:
        routine = _in_step(resident, stored, now)
        if routine.paused:
            continue
        if routine.at == START:
            if run and run.briefed and routine.session != run.session_key:
                come_due(resident, replace(routine, session=run.session_key, last_at=now), now)
        elif routine.next_at is None:
            is_old = now - routine.last_at > _LISTED_AFTER_END
            if is_old and not resident.routines.waiting_for(routine):
                resident.routines.remove(routine)
        elif routine.next_at <= now:
            _take(resident, routine, routine.next_at, now)


def _take(resident: Resident, routine: Routine, first: float, now: float) -> None:
    if routine.expires_at and routine.expires_at < now:
        resident.routines.put(
            replace(routine, next_at=None, last_at=now), *dropped(resident, routine)
        )
        return
    slot, slots, following = timing_of(resident, routine).passed(first, now)
    if following and routine.expires_at and following > routine.expires_at:
        following = None
    come_due(resident, replace(routine, next_at=following, last_at=now), slot, skipped=slots - 1)


def come_due(
    resident: Resident, routine: Routine, slot: float, *, skipped: int = 0, by_hand: bool = False
) -> None:
    """Store the routine with its run. A run that still waits stands for this slot too."""
    run = RoutineRun(routine=routine.id, slot=slot, skipped=skipped, by_hand=by_hand)
    if waiting := resident.routines.waiting_for(routine):
        skipped += waiting.skipped + (not by_hand and not waiting.by_hand)
        run = replace(waiting, slot=slot, skipped=skipped, by_hand=by_hand or waiting.by_hand)
    resident.routines.put(routine, run)


def dropped(resident: Resident, routine: Routine) -> list[RoutineRun]:
    """Its waiting run, if it has one, as cancelled."""
    run = resident.routines.waiting_for(routine)
    return [replace(run, progress=Progress.CANCELLED, ended_at=resident.clock())] if run else []


def _in_step(resident: Resident, routine: Routine, now: float) -> Routine:
    """The routine, after a change of zone or a clock that was far ahead and has been put right."""
    zone, next_at = zone_of(resident, routine), routine.next_at
    if routine.last_at > now + MOST_AHEAD:
        next_at = next_at and timing_of(resident, routine).first_after(now)
        routine = replace(routine, last_at=now)
    elif routine.zone == str(zone):
        return routine
    elif next_at:
        with suppress(ZoneInfoNotFoundError, ValueError, OSError):
            next_at = timing_of(resident, routine).carry_over(next_at, ZoneInfo(routine.zone))
    routine = replace(routine, zone=str(zone), next_at=next_at)
    resident.routines.put(routine)
    return routine
