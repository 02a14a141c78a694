"""Compose a start: an agenda, chosen strata and a collation."""

from collections.abc import Iterator

from starlette.responses import Response

from nezuban.app import briefings
from nezuban.console.area import Area, Link, Waiting
from nezuban.console.visit import Visit, path_of
from nezuban_memory.briefing import next_start
from nezuban_memory.briefing.compose import Choices
from nezuban_memory.briefing.start import Ranked, rank_strata
from nezuban_memory.carry.records import STEERING_MARK
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.strata.catalog import scan_cards
from nezuban_memory.strata.reading import get_stratum
from nezuban_memory.strata.sections import split_ruts

_PAGE = "compose/page.html"
_OFFERED = 8


def _waiting(visit: Visit, folder: MemoryFolder) -> Iterator[Waiting]:
    if next_start.pending_start(folder):
        yield Waiting(visit.t("compose.pending"), f"{path_of(folder.name)}/compose")


area = Area(links=[Link("strata", 30, "compose.tab", "/r/{name}/compose")], waiting=_waiting)


def _offer(visit: Visit) -> dict[str, object]:
    """The strata that bear on the agenda, else the newest; what is ticked stays on offer."""
    chosen = visit.fields.getlist("strata")
    notes = (card for card in scan_cards(visit.folder)[0] if card.mark != STEERING_MARK)
    cards = [Ranked(card.name, card.date, card.title) for card in notes]
    ranked = rank_strata(visit.folder, visit.text("agenda"))
    offered = {each.name: each for each in ranked or cards[:_OFFERED]}
    offered |= {card.name: card for card in cards if card.name in chosen}
    newest = cards[0].name if cards else ""
    return {"offered": offered.values(), "ranked": ranked, "newest": newest}


@area.get("/r/{name}/compose")
def page(visit: Visit) -> Response:
    return visit.page(_PAGE, pending=next_start.pending_start(visit.folder), **_offer(visit))


@area.post("/r/{name}/compose/rank")
def rank(visit: Visit) -> Response:
    return visit.done(offer=visit.block(_PAGE, "offer", **_offer(visit)))


@area.post("/r/{name}/compose")
def compose(visit: Visit) -> Response:
    folder, keep, said = visit.folder, visit.text("keep"), ""
    choices = Choices(
        agenda=visit.text("agenda"),
        strata=tuple(visit.fields.getlist("strata")),
        keywords=visit.text("keywords").strip(),
        context=visit.number("context", 1),
        chat=bool(visit.text("chat")),
    )
    start = briefings.compose(visit.home, folder, choices, for_next=True)
    if keep == "save":
        path = briefings.save(folder, start, visit.now)
        said = visit.t("compose.was_saved", file=path.name)
    elif keep == "next":
        briefings.set_next(visit.home, folder, start, visit.now, within=start.budget)
        return visit.done(visit.t("compose.was_set"), go=".")
    forecasts = [split_ruts(get_stratum(folder, name).body)[1] for name in start.strata]
    shown = visit.block(_PAGE, "result", start=start, forecasts=list(filter(None, forecasts)))
    return visit.done(said, result=shown)


@area.post("/r/{name}/compose/cancel")
def cancel(visit: Visit) -> Response:
    briefings.cancel_next(visit.folder)
    return visit.done(visit.t("compose.was_cancelled"), go=".")
