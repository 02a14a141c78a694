"""Turns the form's fields into a routine's timing, and a timing into the page's words."""

import re
from datetime import datetime

from nezuban.console.refusals import TurnedAwayError
from nezuban.console.visit import Visit
from nezuban.errors import UsageError
from nezuban.timing import START, Timing, parse_timing

DAYS = ("1", "2", "3", "4", "5", "6", "0")  # cron's numbers, from Monday
_UNITS = {"d": 86400, "h": 3600, "m": 60, "s": 1}
_WEEKLY = re.compile(r"(\d+) (\d+) \* \* (\*|[0-7](?:-[0-7])?(?:,[0-7](?:-[0-7])?)*)")


def posted_timing(visit: Visit) -> str:
    """As `routine add --at` takes it. A refusal names the field that is at fault."""
    how = visit.text("how")
    field = {"daily": "time", "every": "count", "once": "moment"}.get(how, "cron")
    written = START if how == START else visit.text(field).strip()
    if how == "daily":
        written = _on_days(written, visit.fields.getlist("days"))
    elif how == "every":
        written += visit.text("unit")
    elif how == "once":
        written = written.replace("T", " ")
    try:
        return parse_timing(written, visit.zone, visit.now.timestamp()).text
    except UsageError as error:
        raise TurnedAwayError(400, f"routines.bad_{field}", field=field) from error


def _on_days(time: str, ticked: list[str]) -> str:
    days = [day for day in DAYS if day in ticked]
    if not days:
        raise TurnedAwayError(400, "routines.no_day")
    if not (found := re.fullmatch(r"(\d\d?):(\d\d)", time)):
        return ""
    if len(days) == len(DAYS):
        return time
    return f"{int(found[2])} {int(found[1])} * * {','.join(days)}"


def describe(visit: Visit, at: str) -> str:
    """Cron that is more than a time on some weekdays is shown as it was written."""
    timing = parse_timing(at, visit.zone, visit.now.timestamp())
    if timing.moment:
        moment = datetime.fromtimestamp(timing.moment, visit.zone)
        return visit.t("routines.at_once", time=visit.views.moment(moment))
    if timing.interval:
        unit = next((u for u, size in _UNITS.items() if timing.interval % size == 0), "s")
        count = timing.interval / _UNITS[unit]
        key = f"routines.each_{unit}" if count == 1 else f"routines.every_{unit}"
        return visit.t(key, count=f"{count:.10g}")
    return visit.t("routines.at_start") if at == START else _weekly(visit, timing)


def _weekly(visit: Visit, timing: Timing) -> str:
    schedule = timing.schedule
    if not (schedule and (found := _WEEKLY.fullmatch(schedule.cron))):
        return visit.t("routines.at_cron", cron=timing.text)
    seconds = f":{schedule.second:02}" if schedule.second else ""
    time = f"{int(found[2]):02}:{int(found[1]):02}{seconds}"
    days: set[str] = set()
    for span in found[3].replace("*", "0-6").split(","):
        days |= {str(day % 7) for day in range(int(span[0]), int(span[-1]) + 1)}
    for key, usual in {"daily": DAYS, "weekdays": DAYS[:5], "weekends": DAYS[5:]}.items():
        if days == set(usual):
            return visit.t(f"routines.at_{key}", time=time)
    names = zip(DAYS, visit.t("date.weekdays").split(), strict=True)
    listed = visit.t("routines.between_days").join(name for day, name in names if day in days)
    return visit.t("routines.at_days", days=listed, time=time)
