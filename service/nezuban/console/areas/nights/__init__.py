"""Nights: how each rollover went, and how full the context has been."""

import datetime as dt
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from starlette.responses import Response

from nezuban.app.rollovers import find_record
from nezuban.console.area import Area, Link, Part
from nezuban.console.areas.nights.outcomes import mark_of_day, nights_of
from nezuban.console.areas.nights.plot import draw
from nezuban.console.refusals import TurnedAwayError
from nezuban.console.visit import Visit
from nezuban.control.client import DaemonClient
from nezuban.control.lock import daemon_pid
from nezuban.state.context import ContextLog
from nezuban.state.journal import Journal, record_of
from nezuban.state.marks import Marks, load_marks
from nezuban_memory.errors import MemoryFaultError
from nezuban_memory.files import read_text
from nezuban_memory.strata.reading import get_stratum
from nezuban_supervisor.rollover.state import Order

_ICON = "M20 14.5A8.5 8.5 0 0 1 9.5 4 8.5 8.5 0 1 0 20 14.5z"
_DAYS = 14
_LIST, _ONE = "nights/page.html", "nights/night.html"

area = Area(links=[Link("tabs", 20, "nights.tab", "/r/{name}/nights", _ICON, lambda r: r.has_pane)])


def _stamp(visit: Visit) -> object:
    """Only the newest rollover can change."""
    with visit.state() as store:
        newest, marks = Journal(store, visit.name).newest(1), load_marks(store, visit.name)
    records = [record_of(rollover, visit.zone) for rollover in newest]
    return records, marks, daemon_pid(visit.home), visit.now.replace(second=0, microsecond=0)


def _holds(visit: Visit, marks: Marks) -> dict[str, object]:
    """What keeps nights from running at all, and so leaves no record."""

    def moment(time: float) -> dt.datetime:
        return dt.datetime.fromtimestamp(time, visit.zone)

    now = visit.now.timestamp()
    return {
        "paused": marks.is_paused(now),
        "paused_until": None if marks.paused else moment(marks.paused_until or now),
        "left_out": moment(marks.skipped_slot) if marks.skipped_slot else None,
    }


def _fortnight(visit: Visit) -> dict[str, object]:
    back = min(visit.number("back", 0), 1000)
    first = visit.now.date() - dt.timedelta((back + 1) * _DAYS - 1)
    days = [first + dt.timedelta(number) for number in range(_DAYS + 1)]
    edges = [dt.datetime.combine(day, dt.time(), visit.zone).timestamp() for day in days]
    with visit.state() as store:
        rollovers, marks = Journal(store, visit.name).newest(-1), load_marks(store, visit.name)
        samples = [s for s in ContextLog(store, visit.name).since(edges[0]) if s.at < edges[-1]]
    since = nights_of([r for r in rollovers if r.steps[0].at >= edges[0]], visit.zone)
    shown = [night for night in since if night.record.steps[0].at.timestamp() < edges[-1]]
    records = [night.record for night in shown]
    limit = visit.config.residents[visit.name].context_limit
    return {
        "strip": [
            (day, mark_of_day([night for night in shown if night.record.steps[0].at.date() == day]))
            for day in days[:-1]
        ],
        "nights": shown,
        "plot": draw(samples, records, (edges[0], edges[-1]), limit) if samples else None,
        "back": back,
        "has_earlier": bool(rollovers) and rollovers[-1].steps[0].at < edges[0],
        **_holds(visit, marks),
    }


def _night(visit: Visit) -> dict[str, object]:
    identifier = visit.request.path_params["identifier"]
    record = find_record(visit.home, visit.folder, identifier)
    with visit.state() as store:
        rollovers, marks = Journal(store, visit.name).newest(-1), load_marks(store, visit.name)
    place = next((n for n, each in enumerate(rollovers) if each.id == identifier), None)
    if record is None or place is None:
        raise TurnedAwayError(404, "nights.unknown")
    notes, briefing = [], ""
    for path in record.strata:
        with suppress(MemoryFaultError):  # the person may have deleted it
            notes.append(get_stratum(visit.folder, path))
    if record.briefing and Path(record.briefing).is_relative_to(visit.folder.root):
        with suppress(MemoryFaultError):
            briefing = read_text(Path(record.briefing))
    return {
        "night": nights_of(rollovers[: place + 1], visit.zone)[-1],
        "record": record,
        "notes": notes,
        "briefing": briefing,
        "up": daemon_pid(visit.home),
        "stopped": marks.stopped,
    }


area.live(
    "/r/{name}/nights/live",
    Part(lambda visit: visit.blocks(_LIST, "fortnight", **_fortnight(visit)), 1, _stamp),
)
area.live(
    "/r/{name}/nights/{identifier}/live",
    Part(lambda visit: visit.blocks(_ONE, "night", **_night(visit)), 0.5, _stamp),
)


@area.get("/r/{name}/nights")
def nights(visit: Visit) -> Response:
    live = "" if visit.number("back", 0) else f"{visit.base}/nights/live"
    return visit.page(_LIST, live=live, **_fortnight(visit))


@area.get("/r/{name}/nights/{identifier}")
def night(visit: Visit) -> Response:
    identifier = quote(visit.request.path_params["identifier"], safe="")
    return visit.page(_ONE, live=f"{visit.base}/nights/{identifier}/live", **_night(visit))


@area.post("/r/{name}/nights")
def roll_over(visit: Visit) -> Response:
    """Flush now, and go to the page that follows it."""
    order = Order(force=bool(visit.text("force")))
    ordered = DaemonClient(visit.home).roll_over(visit.name, order)
    return visit.done(go=f"{visit.base}/nights/{quote(ordered.identifier)}".removesuffix("/"))
