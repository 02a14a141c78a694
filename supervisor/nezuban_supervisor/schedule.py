"""When a resident's rollovers fall due."""

import re
import unicodedata
from datetime import UTC, datetime, tzinfo

from cronsim import CronSim, CronSimError
from msgspec import Struct

from nezuban_supervisor.errors import BadSettingError

_TIME = re.compile(r"(\d{1,2}):(\d\d)(?::(\d\d))?")


class Schedule(Struct, frozen=True):
    """Cron slots in a zone. Each fires once per date, on the nights of a DST change too."""

    cron: str
    second: int
    zone: tzinfo

    def next_after(self, moment: float) -> float | None:
        start = datetime.fromtimestamp(moment - self.second, self.zone)
        for slot in CronSim(self.cron, start):
            # In the repeated hour, cronsim offers the slot's first passing again.
            if (due := slot.timestamp() + self.second) > moment:
                return due
        return None

    def carry_over(self, moment: float, old_zone: tzinfo) -> float:
        """The point in this schedule that `moment` was while it ran in another zone.

        As in cron, slots at set hours go by the wall clock, so that each date keeps its own.
        Those of every hour, or every few, go by the time that has passed.
        """
        if self.cron.split()[1].startswith("*"):
            return moment
        return datetime.fromtimestamp(moment, old_zone).replace(tzinfo=self.zone).timestamp()


def parse_schedule(text: str, zone: tzinfo = UTC) -> Schedule | None:
    """Read HH:MM, HH:MM:SS or five-field cron; "off" gives None."""
    plain = unicodedata.normalize("NFKC", text).strip()
    if plain.lower() == "off":
        return None
    advice = 'Write "04:00", "04:00:30", five cron fields such as "0 4 * * 1-5", or "off".'
    if match := _TIME.fullmatch(plain):
        hour, minute, second = (int(part or 0) for part in match.groups())
        if hour < 24 and minute < 60 and second < 60:
            return Schedule(f"{minute} {hour} * * *", second, zone)
    elif len(plain.split()) == 5:
        try:
            CronSim(plain, datetime.now(zone))
        except CronSimError as error:
            raise BadSettingError(f'"{text}" is not a schedule ({error}). {advice}').coded(
                "schedule", field="schedule"
            ) from error
        return Schedule(plain, 0, zone)
    raise BadSettingError(f'"{text}" is not a schedule. {advice}').coded(
        "schedule", field="schedule"
    )
