"""Quiet hours, read off the wall clock, so that DST needs no care."""

import re
import unicodedata
from datetime import datetime, tzinfo

from nezuban_common.toml_reader import SettingError

_SPAN = r"(\d\d?)(?::([0-5]\d))? *(?:[-‐–—−~〜ー]|to) *(\d\d?)(?::([0-5]\d))?"
_DAY = 24 * 60


def parse_hours(text: str) -> tuple[int, int] | None:
    """The first minute of the day that is quiet, and the first that is not. None if off."""
    plain = unicodedata.normalize("NFKC", text).strip().lower()
    if plain in {"", "off", "false"}:
        return None
    if match := re.fullmatch(_SPAN, plain):
        start, end = (int(match[n]) * 60 + int(match[n + 1] or 0) for n in (1, 3))
        if max(start, end) <= _DAY and start % _DAY != end % _DAY:
            return start % _DAY, end % _DAY
    raise SettingError(
        f'alerts.quiet_hours: "{text}" is not a part of the day. '
        'Write two different times on the 24-hour clock, as in "23:00-07:00", or "off".'
    ).coded("hours", field="quiet_hours")


def is_quiet(text: str, now: float, zone: tzinfo) -> bool:
    if (hours := parse_hours(text)) is None:
        return False
    start, end = hours
    clock = datetime.fromtimestamp(now, zone)
    return (clock.hour * 60 + clock.minute - start) % _DAY < (end - start) % _DAY
