"""Sees that a new agent never has more permission than the last one had."""

from typing import NamedTuple

from nezuban.resident.resident import Resident
from nezuban_supervisor.drivers.base import MODE, PLAN, Placement


class Levels(NamedTuple):
    """For each of an agent's ladders: where a plain start puts it, and any lower level to keep."""

    granted: dict[str, str]
    kept: dict[str, str]


def note_at_stop(resident: Resident) -> tuple[list[str], list[str]]:
    """Remember the levels that were lowered by hand. Returns those, and any that were raised."""
    run, driver = resident.current, resident.kit.driver
    levels = run.signals.permissions | ({MODE: PLAN} if run.owes_plan else {})
    lowered, raised = {}, []
    for name, level in levels.items():
        ladder, granted = driver.ladders.get(name, ()), run.signals.granted.get(name, "")
        if level not in ladder or granted not in ladder:
            continue
        # Unless its command says so, the first mode that was seen may have been set by hand too.
        in_doubt = level == PLAN and driver.stated_permissions(resident.place).get(name) != PLAN
        if ladder.index(level) > ladder.index(granted):
            raised.append(level)
        elif level != granted or in_doubt:
            lowered[name] = (level, granted)
    resident.marks.lowered = lowered
    return [level for level, _ in lowered.values()], raised


def for_next_start(resident: Resident, place: Placement) -> Levels:
    driver = resident.kit.driver
    granted, kept = driver.stated_permissions(place), {}
    for name, (level, before) in resident.marks.lowered.items():
        ladder = driver.ladders.get(name, ())
        if level not in ladder:  # another agent's
            continue
        if name not in granted or granted[name] in ladder[ladder.index(level) + 1 :]:
            kept[name] = level
            granted.setdefault(name, before)
    return Levels(granted, kept)
