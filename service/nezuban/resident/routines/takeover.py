"""Keeps an agent's own scheduled tasks going, as routines, once its process has ended."""

from datetime import datetime

from nezuban.errors import UsageError
from nezuban.resident.resident import Resident
from nezuban.state.routines import Routine
from nezuban.timing import parse_timing
from nezuban_memory.masking import mask
from nezuban_supervisor.drivers.holdings import Task


def take_over(resident: Resident) -> tuple[list[int], list[Task]]:
    """Returns the routines that the tasks are now, and the tasks whose schedule is unreadable."""
    book, lost = resident.routines, []
    tasks = [task for task in resident.current.signals.held.tasks.values() if not task.durable]
    for task in tasks:
        if not any(routine.task == task.id for routine in book.all):
            try:
                book.put(_routine_for(resident, task))
            except UsageError:
                lost.append(task)
    ids = {task.id for task in tasks}
    return [routine.id for routine in book.all if routine.task in ids], lost


def _routine_for(resident: Resident, task: Task) -> Routine:
    """Its first slot is the agent's own, which may have passed while the agent was saving."""
    zone, now = resident.agent_zone, resident.clock()
    next_at = task.next_at
    if task.recurring or not next_at:
        timing = parse_timing(task.cron, zone, now)
        next_at = next_at or timing.first_after(now)
    once = f"{datetime.fromtimestamp(next_at or now, zone):%Y-%m-%d %H:%M:%S}"
    return Routine(
        at=task.cron if task.recurring else parse_timing(once, zone, now).text,
        text=mask(task.prompt),
        by_agent=True,
        task=task.id,
        expires_at=task.expires_at,
        zone=str(zone),
        next_at=next_at,
        last_at=now,
    )


def hand_back(resident: Resident) -> None:
    """Drop a routine whose task the living agent holds again, as after `reopen`."""
    tasks = resident.current.signals.held.tasks.values()
    for routine in resident.routines.all:
        if routine.task and any(_is_same(routine, task) for task in tasks):
            resident.routines.remove(routine)
            resident.log.info("routine handed back", routine=routine.id)


def _is_same(routine: Routine, task: Task) -> bool:
    same_words = task.cron == routine.at and mask(task.prompt).split() == routine.text.split()
    return task.id == routine.task or same_words
