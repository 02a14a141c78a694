"""Wakes each loop, or starts a companion's night, at its slots, through APScheduler.

APScheduler's own cron trigger runs twice in a DST fold, and its timer stops during sleep.
So the slots come from `Schedule`, and the loop decides from its stored last slot what is due.
"""

from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime

from apscheduler.executors.debug import DebugExecutor
from apscheduler.jobstores.base import JobLookupError
from apscheduler.schedulers.background import BackgroundScheduler
from apscheduler.triggers.base import BaseTrigger
from apscheduler.triggers.date import DateTrigger

from nezuban_supervisor.schedule import Schedule

_ROUNDING = 0.001  # a loop that is woken a microsecond early finds nothing due


class _Slots(BaseTrigger):  # type: ignore[misc]
    def __init__(self, schedule: Schedule) -> None:
        self._schedule = schedule

    def get_next_fire_time(self, previous: datetime | None, now: datetime) -> datetime | None:
        slot = self._schedule.next_after(max(previous or now, now).timestamp())
        return None if slot is None else datetime.fromtimestamp(slot, UTC)


class Alarms:
    """For each resident, one job for its nights, and one for whichever routine is next."""

    def __init__(self) -> None:
        # A job is over in an instant, so it runs on the scheduler's own thread.
        self._scheduler = BackgroundScheduler(timezone=UTC, executors={"default": DebugExecutor()})
        self._scheduler.start()

    def set(self, name: str, schedule: Schedule | None, wake: Callable[[], None]) -> None:
        self.cancel(name)
        if schedule:
            self._scheduler.add_job(wake, _Slots(schedule), id=name, misfire_grace_time=None)

    def set_once(self, name: str, moment: float | None, wake: Callable[[], None]) -> None:
        job = f"{name}/once"
        if moment is None:
            self.cancel(job)
            return
        trigger = DateTrigger(datetime.fromtimestamp(moment + _ROUNDING, UTC), UTC)
        self._scheduler.add_job(
            wake, trigger, id=job, misfire_grace_time=None, replace_existing=True
        )

    def cancel(self, name: str) -> None:
        with suppress(JobLookupError):
            self._scheduler.remove_job(name)

    def close(self) -> None:
        self._scheduler.shutdown(wait=False)
