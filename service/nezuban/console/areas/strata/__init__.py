"""Strata: read them, write one, and collate them as a timeline."""

import itertools

from starlette.responses import Response

from nezuban.console.area import Area, Link, is_no_companion
from nezuban.console.areas.memory.marking import Marker, marker_of
from nezuban.console.visit import Visit
from nezuban_memory.lookup.matches import literal_spans
from nezuban_memory.saving.adding import add_stratum
from nezuban_memory.strata.catalog import fold, scan_cards
from nezuban_memory.strata.collation import collate, collation_prompt, split_keywords
from nezuban_memory.strata.reading import get_stratum
from nezuban_memory.strata.sections import HEADINGS

_ICON = "M3 7c3-2 6 2 9 0s6-2 9 0M3 12c3-2 6 2 9 0s6-2 9 0M3 17c3-2 6 2 9 0s6-2 9 0"
_PAGE = 50

area = Area(
    links=[
        Link("tabs", 30, "strata.tab", "/r/{name}/strata", _ICON, is_no_companion),
        Link("strata", 10, "strata.read", "/r/{name}/strata"),
        Link("strata", 20, "strata.collate", "/r/{name}/collate"),
    ]
)


@area.get("/r/{name}/strata")
def listing(visit: Visit) -> Response:
    cards, unreadable = scan_cards(visit.folder)
    skip = visit.number("skip", 0)
    return visit.page(
        "strata/list.html",
        cards=cards[skip : skip + _PAGE],
        more=skip + _PAGE if skip + _PAGE < len(cards) else 0,
        unreadable=unreadable,
    )


@area.get("/r/{name}/strata/{file}")
def read(visit: Visit) -> Response:
    stratum = get_stratum(visit.folder, visit.request.path_params["file"])
    body = stratum.body.removeprefix(f"# {stratum.title}\n")
    query = visit.text("q").strip()
    return visit.page(
        "strata/stratum.html", stratum=stratum, body=body, query=query, mark=marker_of(query)
    )


@area.get("/r/{name}/write")
def blank(visit: Visit) -> Response:
    headings = {key: names[visit.config.language] for key, names in HEADINGS.items()}
    return visit.page("strata/write.html", headings=headings)


@area.post("/r/{name}/write")
def write(visit: Visit) -> Response:
    body = "\n".join(
        f"## {names[visit.config.language]}\n{text}\n"
        for key, names in HEADINGS.items()
        if (text := visit.text(key).strip())
    )
    path = add_stratum(visit.folder, body, visit.now, visit.text("title").strip())
    return visit.done(visit.t("common.saved"), go=f"{visit.base}/strata/{path.name}")


@area.get("/r/{name}/collate")
def timeline(visit: Visit) -> Response:
    keywords, context = visit.text("keywords").strip(), visit.number("context", 1)
    passages = collate(visit.folder, keywords, context) if keywords else []
    skip = visit.number("skip", 0)
    words = split_keywords(keywords) if keywords else []
    cards = scan_cards(visit.folder)[0] if passages else []
    shown = itertools.groupby(passages[skip : skip + _PAGE], lambda passage: passage.name)
    return visit.page(
        "strata/collate.html",
        keywords=keywords,
        context=context,
        count=len(passages),
        groups=[list(group) for _, group in shown],
        tags={card.name: card.tags for card in cards},
        mark=Marker(lambda text: literal_spans(text, words, fold)),
        more=skip + _PAGE if skip + _PAGE < len(passages) else 0,
    )


@area.post("/r/{name}/collate")
def as_prompt(visit: Visit) -> Response:
    keywords = visit.text("keywords")
    passages = collate(visit.folder, keywords, visit.number("context", 1))
    prompt = collation_prompt(visit.folder, keywords, passages)
    return visit.done(result=visit.block("strata/collate.html", "result", prompt=prompt))
