"""Reads when a usage limit ends, from the words in which an agent says so."""

import re
from contextlib import suppress
from datetime import datetime, timedelta, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

# Such as: resets 3pm (Asia/Tokyo); resets Jan 5, 3pm; Try again at Dec 31st, 2026 4:48 AM
_RESET = (
    r"(?i)(?:resets?|try again)(?: at| on)? "
    r"(?:(?P<month>[a-z]{3})[a-z]* (?P<day>\d\d?)(?:st|nd|rd|th)?,? (?:\d{4},? )?(?:at )?)?"
    r"(?P<hour>\d\d?)(?::(?P<minute>\d\d))? ?(?P<half>[ap]m)(?: \((?P<zone>[\w/+-]+)\))?"
)
_ROUNDED = timedelta(minutes=1)  # the seconds are left off


def read_reset(words: str, said_at: float, zone: tzinfo) -> float | None:
    """The first such time from `said_at` on. `zone` is the agent's, unless the words name one."""
    found = re.search(_RESET, " ".join(words.replace("│", " ").split()))
    if found is None:
        return None
    with suppress(ZoneInfoNotFoundError, ValueError, OSError):
        zone = ZoneInfo(found["zone"] or "")
    earliest = datetime.fromtimestamp(said_at, zone) - _ROUNDED
    if found["month"]:
        days = [f"{earliest.year + ahead} {found['month']} {found['day']}" for ahead in (0, 1)]
    else:
        days = [f"{earliest + timedelta(ahead):%Y %b %d}" for ahead in (0, 1)]
    for day in days:
        with suppress(ValueError):
            written = f"{day} {found['hour']} {found['minute'] or 0} {found['half']}"
            moment = datetime.strptime(written, "%Y %b %d %I %M %p").replace(tzinfo=zone)
            if moment > earliest:
                return (moment + _ROUNDED).timestamp()
    return None
