"""Wakes each loop, or starts a companion's night, at its slots, through APScheduler.

APScheduler's own cron trigger runs twice in a DST fold, and its timer stops during sleep.
So the slots come from `Schedule`, and the loop decides from its stored last slot what is due.
"""

from collections.abc import Callable
from datetime import UTC, datetime

from apscheduler.executors.debug import DebugExecutor
from apscheduler.schedulers.background import BackgroundScheduler
from apscheduler.triggers.base import BaseTrigger

from nezuban_supervisor.schedule import Schedule


class _Slots(BaseTrigger):  # type: ignore[misc]
    def __init__(self, schedule: Schedule) -> None:
        self._schedule = schedule

    def get_next_fire_time(self, previous: datetime | None, now: datetime) -> datetime | None:
        slot = self._schedule.next_after(max(previous or now, now).timestamp())
        return None if slot is None else datetime.fromtimestamp(slot, UTC)


class Alarms:
    """One job per resident."""

    def __init__(self) -> None:
        # A job is over in an instant, so it runs on the scheduler's own thread.
        self._scheduler = BackgroundScheduler(timezone=UTC, executors={"default": DebugExecutor()})
        self._scheduler.start()

    def set(self, name: str, schedule: Schedule | None, wake: Callable[[], None]) -> None:
        self.cancel(name)
        if schedule:
            self._scheduler.add_job(wake, _Slots(schedule), id=name, misfire_grace_time=None)

    def cancel(self, name: str) -> None:
        if self._scheduler.get_job(name):
            self._scheduler.remove_job(name)

    def close(self) -> None:
        self._scheduler.shutdown(wait=False)
