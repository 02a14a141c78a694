"""A start that the person composes: their agenda, chosen strata and a collation."""

import datetime as dt

import msgspec

from nezuban_memory.briefing.compose import Choices, compose_page
from nezuban_memory.budget import units
from nezuban_memory.errors import BadInputError
from nezuban_memory.folder import MemoryFolder

_RANKED = 10


class Ranked(msgspec.Struct, frozen=True):
    """A stratum that bears on the agenda. `name` is what `Choices.strata` takes."""

    name: str
    date: dt.date
    title: str


class Start(msgspec.Struct, frozen=True):
    """`strata` names those that are in it, and `cut` the ones among them that lost their middle."""

    briefing: str
    size: int
    budget: int
    strata: list[str]
    cut: list[str]


def rank_strata(folder: MemoryFolder, agenda: str, limit: int = _RANKED) -> list[Ranked]:
    """The strata that bear most on an agenda, best first. Title and tags weigh most."""
    from nezuban_memory.lookup.search import search

    hits = search(folder, agenda, limit=limit, only="strata") if agenda.strip() else []
    return [Ranked(hit.id, hit.time.date(), hit.title) for hit in hits]


def compose_start(
    folder: MemoryFolder, choices: Choices, *, budget: int = 9500, limit: int | None = None
) -> Start:
    """A briefing as the person chose it. What cannot fit at all is refused, never dropped."""
    page = compose_page(folder, choices, budget, limit)
    budget = limit if limit and page.stretch else budget
    if units(page.agenda) > page.agenda_room:
        raise BadInputError(
            f"cannot fit an agenda of {units(page.agenda):,} characters: it may have "
            f"{page.agenda_room:,}. Shorten it, or put it in a stratum."
        ).coded("too_long", field="agenda", size=units(page.agenda), most=page.agenda_room)
    if page.spare() < 0 and (choices.strata or choices.keywords):
        raise BadInputError(f"cannot fit all that in {budget:,} characters. Choose less.").coded(
            "start_too_long", most=budget
        )
    text = page.fitted()
    names = [page.strata[place].name for place in sorted(page.rooms)]
    cut = [page.strata[place].name for place in sorted(page.rooms) if page.is_cut(place)]
    return Start(text, units(text), budget, names, cut)
