"""The diary by date, and the Distill button that writes it."""

import calendar
from collections.abc import Iterator
from datetime import date, datetime
from urllib.parse import urlencode

from starlette.responses import Response

from nezuban.app import engines
from nezuban.console import fields
from nezuban.console.area import Area, Fact, Link, Part, is_companion
from nezuban.console.areas.diary.runs import Runs
from nezuban.console.areas.memory.marking import marker_of
from nezuban.console.refusals import TurnedAwayError
from nezuban.console.stamps import memory_stamp
from nezuban.console.visit import Visit, path_of
from nezuban.errors import NezubanError
from nezuban_memory.distillation import diary
from nezuban_memory.distillation.lock import is_running
from nezuban_memory.distillation.progress import Progress, read_progress, standing
from nezuban_memory.distillation.schema import questions_waiting
from nezuban_memory.folder import MemoryFolder
from nezuban_supervisor.schedule import parse_schedule

_PAGE = "diary/page.html"
_ICON = "M12 7c-2-2-5-2-8-2v13c3 0 6 0 8 2 2-2 5-2 8-2V5c-3 0-6 0-8 2zM12 7v13"
_COUNTED = 1000  # turns; after a large import, counting them all would hold up the page
_runs = Runs()


def _facts(visit: Visit, folder: MemoryFolder) -> Iterator[Fact]:
    """A companion has no rollovers, so its card tells of its diary."""
    settings, base, t = visit.config.residents[folder.name], path_of(folder.name), visit.t
    if not is_companion(settings):
        return
    last = [visit.views.day(entry.date) for entry in diary.read_diary(folder, limit=1)]
    yield Fact(t("diary.last"), last[0] if last else t("home.never"), f"{base}/diary")
    schedule = parse_schedule(settings.schedule, visit.zone)
    if not visit.config.engines_for(folder.name, "distill"):
        yield Fact(t("distill.next"), t("home.off"), "/engines")
    elif slot := schedule and schedule.next_after(visit.now.timestamp()):
        time = datetime.fromtimestamp(slot, visit.zone)
        yield Fact(t("distill.next"), f"{time:%H:%M}", f"{base}/schedule", visit.views.day(time))
    else:
        yield Fact(t("distill.next"), t("home.off"), f"{base}/schedule")


area = Area(
    links=[
        Link("tabs", 35, "diary.tab", "/r/{name}/diary", _ICON),
        Link("diary", 10, "diary.tab", "/r/{name}/diary"),
    ],
    facts=_facts,
)


def _is_distilling(visit: Visit) -> bool:
    return _runs.is_alive(visit.name) or is_running(visit.folder)


def distillation_stamp(visit: Visit) -> object:
    """A run that is killed writes nothing."""
    return _is_distilling(visit), _runs.error(visit.name, None), memory_stamp(visit)


def _error_of(run: Progress | None) -> Exception | None:
    if not (run and run.error):
        return None
    error = NezubanError(run.error)
    error.code = run.code
    return error


def distillation(visit: Visit) -> dict[str, object]:
    """How it stands. What waits is counted only where a run could be started."""
    folder, name = visit.folder, visit.name
    running = _is_distilling(visit)
    run = read_progress(folder)
    can_start = visit.config.engines_for(name, "distill") and not running
    waits = standing(folder, visit.config.distill, visit.now, _COUNTED) if can_start else None
    return {
        "running": running,
        "run": run,
        "error": _runs.error(name, run),
        "run_error": _error_of(run),
        "standing": waits,
        "uncounted": waits and waits.turns == _COUNTED,
        "questions": questions_waiting(folder),
    }


def _day(visit: Visit) -> dict[str, object]:
    days, asked = diary.diary_days(visit.folder), visit.text("date")
    try:
        day = date.fromisoformat(asked) if asked else next(iter(days), visit.now.date())
    except ValueError as error:
        raise TurnedAwayError(400, "diary.no_date", text=asked) from error
    month = day.year, day.month
    return {
        "day": day,
        "mark": marker_of(visit.text("q").strip()),
        "entries": diary.read_diary(visit.folder, day)[::-1],
        "earlier": max((each for each in days if each < day), default=None),
        "later": min((each for each in days if each > day), default=None),
        "last_month": max((each for each in days if (each.year, each.month) < month), default=None),
        "next_month": min((each for each in days if (each.year, each.month) > month), default=None),
        "written": {each.day: each for each in days if (each.year, each.month) == month},
        "month": list(calendar.Calendar().itermonthdays(*month)) if days else [],
    }


area.live(
    "/r/{name}/diary/live",
    Part(
        lambda visit: visit.blocks(_PAGE, "distill", **distillation(visit)), 1, distillation_stamp
    ),
    Part(lambda visit: visit.blocks(_PAGE, "day", **_day(visit)), 1, memory_stamp),
)


@area.get("/r/{name}/diary")
def page(visit: Visit) -> Response:
    values = _day(visit) | distillation(visit)
    asked = urlencode({key: text for key in ("date", "q") if (text := visit.text(key))})
    live = f"{visit.base}/diary/live{asked and '?'}{asked}"
    return visit.page(_PAGE, live=live, query=visit.text("q"), **values)


@area.post("/r/{name}/distill")
def distill(visit: Visit) -> Response:
    engines.distiller(visit.config, visit.folder)  # refuses where it has no engine
    if not is_running(visit.folder):
        _runs.start(visit.home, visit.name)
    return visit.done()


@area.post("/r/{name}/diary/edit")
def edit(visit: Visit) -> Response:
    entry = diary.read_entry(visit.folder, visit.text("id"))
    if fields.edited(visit, "text", entry.text):
        diary.edit_entry(visit.folder, entry.id, visit.text("text"))
    return visit.done(visit.t("common.saved"), go=".")


@area.post("/r/{name}/diary/delete")
def delete(visit: Visit) -> Response:
    entry = diary.read_entry(visit.folder, visit.text("id"))
    fields.check_seen(visit, "text", entry.text)
    diary.delete_entry(visit.folder, entry.id)
    return visit.done(visit.t("common.deleted"), go=".")
