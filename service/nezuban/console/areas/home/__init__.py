"""Home: every resident at a glance, and what waits for the person."""

from contextlib import suppress

from starlette.responses import RedirectResponse, Response

from nezuban.alerts.links import page_of
from nezuban.console.area import Area, Fact, Link, Part, Waiting
from nezuban.console.refusals import TurnedAwayError
from nezuban.console.visit import Visit, path_of, status_of
from nezuban.control.status import ResidentStatus
from nezuban.errors import EXPECTED
from nezuban.memory import memory_folder
from nezuban.notice_texts import Kind

area = Area(links=[Link("tabs", 0, "home.tab", "/", "M4 11l8-7 8 7v9h-5.5v-6h-5v6H4z")])

_TOLD_OTHERWISE = {Kind.BLOCKED, Kind.CANDIDATES, Kind.QUESTIONS}


def _waiting(visit: Visit, resident: ResidentStatus) -> list[Waiting]:
    name, base = resident.name, path_of(resident.name)
    found = [
        Waiting(notice.text, page_of(visit.config, name, notice.kind))
        for notice in resident.notices
        if notice.kind not in _TOLD_OTHERWISE
    ]
    if resident.queued:
        found.append(Waiting(visit.t("home.queued", count=resident.queued), base))
    for each in visit.site.areas:
        with suppress(*EXPECTED):  # that area's own page says what is wrong
            found += each.waiting(visit, memory_folder(visit.home, visit.config, name))
    return found


def _facts(visit: Visit, name: str) -> list[Fact]:
    found: list[Fact] = []
    for each in visit.site.areas:
        with suppress(*EXPECTED):
            found += each.facts(visit, memory_folder(visit.home, visit.config, name))
    return found


def _cards(visit: Visit) -> dict[str, object]:
    status = status_of(visit)
    cards = [
        (each, path_of(each.name), _waiting(visit, each), _facts(visit, each.name))
        for each in status.residents
    ]
    return {"status": status, "cards": cards}


@area.get("/")
def home(visit: Visit) -> Response:
    return visit.page("home/page.html", live="/live", **_cards(visit))


area.live("/live", Part(lambda visit: visit.blocks("home/page.html", "cards", **_cards(visit)), 2))


@area.get("/r/{name}/remote")
def remote_control(visit: Visit) -> Response:
    """One address to bookmark, since the link itself changes at each restart."""
    link = next(each.link for each in status_of(visit).residents if each.name == visit.name)
    if not (link and link.startswith("https://")):
        raise TurnedAwayError(404, "home.no_link", name=visit.name)
    return RedirectResponse(link, 303)
