"""A companion has no loop and no rollover. Its night is a distillation at its `schedule`."""

import threading
from datetime import tzinfo

import msgspec

from nezuban.config.model import COMPANION, Config
from nezuban.daemon.alarms import Alarms
from nezuban.distilling import distill_in_background
from nezuban.resident.resident import Household
from nezuban.state.marks import Marks, load_marks, save_marks
from nezuban_memory.errors import MemoryFaultError
from nezuban_supervisor.processes import power
from nezuban_supervisor.schedule import Schedule, parse_schedule


class CompanionNights:
    """Slots that were slept through, or missed with the daemon down, count as one."""

    def __init__(self, household: Household, alarms: Alarms) -> None:
        self._household = household
        self._alarms = alarms
        self._schedules: dict[str, Schedule] = {}
        self._zones: dict[str, tzinfo] = {}  # in which each one's stored marks are reckoned
        self._lock = threading.Lock()

    def configure(self, config: Config) -> None:
        schedules = {
            name: schedule
            for name, settings in config.residents.items()
            if settings.agent == COMPANION and config.distills(name)
            if (schedule := parse_schedule(settings.schedule, config.zone))
        }
        for name in self._schedules.keys() - schedules.keys():
            self._alarms.cancel(name)
        self._schedules = schedules
        for name, schedule in schedules.items():
            self._alarms.set(name, schedule, self.start_due)
        self.start_due()

    def start_due(self) -> None:
        household = self._household
        with self._lock:
            for name, schedule in self._schedules.items():
                try:
                    if self._take_slot(name, schedule):
                        distill_in_background(household.home, household.notices, name)
                except (MemoryFaultError, msgspec.DecodeError) as error:  # the patrol tries again
                    household.log.warning("slot not taken", resident=name, error=str(error))

    def _take_slot(self, name: str, schedule: Schedule) -> bool:
        store, now = self._household.store, self._household.clock()
        stored = load_marks(store, name)
        marks = Marks(schedule=stored.schedule, last_slot=stored.last_slot)
        text = f"{schedule.cron} {schedule.second}"
        marks.follow(text, schedule.zone, schedule, now, was=self._zones.get(name))
        due, uptime = marks.next_slot(schedule), self._household.uptime()
        in_dark_wake = due is not None and due <= now and not power.GATE.is_open(now, uptime)
        slot = None if in_dark_wake else marks.take_slot(schedule, now)
        if marks != stored:
            save_marks(store, name, marks)
        self._zones[name] = schedule.zone
        return slot is not None
