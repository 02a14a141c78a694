"""Nights: how each rollover went, and how full the context has been."""

import datetime as dt
from contextlib import suppress
from pathlib import Path

from starlette.responses import Response

from nezuban.app.rollovers import find_record
from nezuban.console.area import Area, Link
from nezuban.console.areas.nights.plot import draw
from nezuban.console.refusals import TurnedAwayError
from nezuban.console.visit import Visit
from nezuban.state.context import ContextLog
from nezuban.state.journal import Journal, Record, record_of
from nezuban_memory.errors import MemoryFaultError
from nezuban_memory.files import read_text
from nezuban_memory.strata.reading import get_stratum

_ICON = "M20 14.5A8.5 8.5 0 0 1 9.5 4 8.5 8.5 0 1 0 20 14.5z"
_DAYS = 14
_WORST_FIRST = ("unconfirmed", None, "saved", "nothing", "skipped")

area = Area(links=[Link("tabs", 20, "nights.tab", "/r/{name}/nights", _ICON, lambda r: r.has_pane)])


def _worst(records: list[Record]) -> Record | None:
    return min(records, key=lambda r: (_WORST_FIRST.index(r.outcome), r.rescued), default=None)


@area.get("/r/{name}/nights")
def nights(visit: Visit) -> Response:
    back = min(visit.number("back", 0), 1000)
    first = visit.now.date() - dt.timedelta((back + 1) * _DAYS - 1)
    days = [first + dt.timedelta(number) for number in range(_DAYS + 1)]
    edges = [dt.datetime.combine(day, dt.time(), visit.zone).timestamp() for day in days]
    with visit.state() as store:
        rollovers = Journal(store, visit.name).newest(-1)
        samples = [s for s in ContextLog(store, visit.name).since(edges[0]) if s.at < edges[-1]]
    records = [record_of(r, visit.zone) for r in rollovers if edges[0] <= r.steps[0].at < edges[-1]]
    strip = [
        (day, _worst([record for record in records if record.steps[0].at.date() == day]))
        for day in days[:-1]
    ]
    limit = visit.config.residents[visit.name].context_limit
    return visit.page(
        "nights/page.html",
        strip=strip,
        records=records,
        plot=draw(samples, records, (edges[0], edges[-1]), limit) if samples else None,
        back=back,
        has_earlier=bool(rollovers) and rollovers[-1].steps[0].at < edges[0],
    )


@area.get("/r/{name}/nights/{identifier}")
def night(visit: Visit) -> Response:
    record = find_record(visit.home, visit.folder, visit.request.path_params["identifier"])
    if record is None:
        raise TurnedAwayError(404, "nights.unknown")
    notes, briefing = [], ""
    for path in record.strata:
        with suppress(MemoryFaultError):  # the person may have deleted it
            notes.append(get_stratum(visit.folder, path))
    if record.briefing and Path(record.briefing).is_relative_to(visit.folder.root):
        with suppress(MemoryFaultError):
            briefing = read_text(Path(record.briefing))
    return visit.page("nights/night.html", record=record, notes=notes, briefing=briefing)
