"""The time zone that the config names, or the machine's."""

import os
import time
import warnings
import zoneinfo
from contextlib import suppress
from datetime import UTC, datetime, tzinfo
from functools import cache, lru_cache
from pathlib import Path

from nezuban_common.toml_reader import SettingError

_ZONE_FILES = ("/etc/localtime", "/etc/timezone")


def find_zone(name: str | None) -> tzinfo:
    """Without a name, the zone that the machine has now. Raises ValueError for a wrong name."""
    return _machine_zone(zone_stamp()) if name is None else _named_zone(name)


def zone_stamp() -> tuple[object, ...]:
    """Changes when the machine's zone does, and is much quicker to get."""
    variable = os.environ.get("TZ", "").removeprefix(":")
    stamp: list[object] = [variable]
    for path in map(Path, (variable, *_ZONE_FILES)):
        with suppress(OSError):
            if path.is_absolute():
                facts = path.stat()
                stamp.append((facts.st_ino, facts.st_mtime_ns, facts.st_size))
    return tuple(stamp)


@cache
def _named_zone(name: str) -> tzinfo:
    with suppress(zoneinfo.ZoneInfoNotFoundError, ValueError, OSError):
        return zoneinfo.ZoneInfo(name)
    known = {zone.lower(): zone for zone in zoneinfo.available_timezones()}
    if name.lower() in known:
        return zoneinfo.ZoneInfo(known[name.lower()])
    from difflib import get_close_matches

    nearest = get_close_matches(name.lower(), known, n=1, cutoff=0.5)
    example = known[nearest[0]] if nearest else "Asia/Tokyo"
    raise SettingError(f'"{name}" is not a time zone. Did you mean "{example}"?').coded(
        "time_zone", field="timezone", example=example
    )


@lru_cache(maxsize=1)
def _machine_zone(_stamp: tuple[object, ...]) -> tzinfo:
    import tzlocal

    if hasattr(time, "tzset"):  # it depends on how Python was built
        time.tzset()
    with suppress(zoneinfo.ZoneInfoNotFoundError, ValueError, OSError), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return tzlocal.reload_localzone()
    # TZ=JST-9 names an offset and no zone.
    return datetime.now(UTC).astimezone().tzinfo or UTC
