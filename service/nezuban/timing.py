"""When a routine is due: by a schedule, at an interval, at one time, or after each restart."""

import re
import unicodedata
from contextlib import suppress
from datetime import datetime, timedelta, tzinfo
from typing import NamedTuple

from msgspec import Struct

from nezuban.durations import parse_duration
from nezuban.errors import UsageError
from nezuban_memory.archive.scope import parse_period
from nezuban_memory.dates import bare_date, parse_date
from nezuban_memory.errors import BadInputError
from nezuban_supervisor.errors import BadSettingError
from nezuban_supervisor.schedule import Schedule, parse_schedule

START = "start"
_MOST_COUNTED = 1000  # slots; counting all that a year's downtime missed would take a minute
_DAYS_AHEAD = {"today": 0, "今日": 0, "tomorrow": 1, "明日": 1}
_ADVICE = (
    'Write "07:00", five cron fields such as "0 7 * * 1-5", an interval such as "30m", '
    'one date and time such as "{example:%Y-%m-%d} 09:00", or "start".'
)


class Passed(NamedTuple):
    """The slots that have come: the newest, how many, and the next one."""

    slot: float
    slots: int
    following: float | None


class Timing(Struct, frozen=True):
    """`text` reads back as the same timing on any later day. With no other field, it is `START`."""

    text: str
    schedule: Schedule | None = None
    interval: float = 0
    moment: float | None = None

    def first_after(self, now: float) -> float | None:
        if self.schedule:
            return self.schedule.next_after(now)
        return now + self.interval if self.interval else self.moment

    def passed(self, first: float, now: float) -> Passed:
        """From the slot `first`, which has come, up to `now`."""
        if self.interval:
            slot = first + (more := int((now - first) // self.interval)) * self.interval
            return Passed(slot, more + 1, slot + self.interval)
        if self.schedule is None:
            return Passed(first, 1, None)
        slot, count = first, 1
        while (following := self.schedule.next_after(slot)) and following <= now:
            slot, count = following, count + 1
            if count == _MOST_COUNTED:
                return Passed(slot, count, self.schedule.next_after(now))
        return Passed(slot, count, following)

    def carry_over(self, slot: float, old_zone: tzinfo) -> float | None:
        """Where a slot of another zone lies in this one. Set times go by the wall clock."""
        if self.schedule:
            return self.schedule.next_after(self.schedule.carry_over(slot, old_zone) - 1)
        return self.moment or slot


def parse_timing(written: str, zone: tzinfo, now: float) -> Timing:
    """Raises UsageError, with an example of each form."""
    text = " ".join(unicodedata.normalize("NFKC", written).lower().split())
    local = datetime.fromtimestamp(now, zone)
    try:
        timing = _read(text, local, zone)
    except (ValueError, OverflowError, BadInputError):
        timing = None
    if timing is None:
        advice = _ADVICE.format(example=local + timedelta(1))
        raise UsageError(f'cannot read "{written}" as the time of a routine. {advice}')
    return timing


def _read(text: str, now: datetime, zone: tzinfo) -> Timing | None:
    if text == START:
        return Timing(START)
    for word, days in _DAYS_AHEAD.items():
        text = re.sub(rf"^{word}(?: at |の| )?", f"{now + timedelta(days):%Y-%m-%d} ", text)
    if parse_date(text):
        if bare_date(text):
            return None
        moment = parse_period(text, now)[0].timestamp()
        shown = f"{datetime.fromtimestamp(moment, zone):%Y-%m-%d %H:%M:%S}"
        return Timing(shown.removesuffix(":00"), moment=moment)
    with suppress(BadSettingError):
        if schedule := parse_schedule(text, zone):
            return Timing(text, schedule=schedule)
    length = re.sub(r"^every |(?:ごと|おき|毎)に?$", "", text)
    seconds = parse_duration(length)
    return Timing(length, interval=float(seconds)) if seconds >= 1 else None
