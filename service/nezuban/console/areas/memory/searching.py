"""Search, and the page that shows a hit in full."""

from urllib.parse import quote, urlencode

from starlette.responses import HTMLResponse, Response

from nezuban.console.areas.memory.marking import marker_of
from nezuban.console.visit import Visit
from nezuban_memory.companion.conversation import STOPPED
from nezuban_memory.errors import BadInputError
from nezuban_memory.lookup.detail import detail, matching_page
from nezuban_memory.lookup.matches import query_spans
from nezuban_memory.lookup.search import Hit, search

_HITS = 30
_MOST_HITS = 900
_EXCERPT = 60


def _href(visit: Visit, hit: Hit, query: str) -> str:
    name, asked = quote(hit.id, safe="", errors="replace"), {"q": query}
    if hit.source == "candidate":
        return f"{visit.base}/memory#{name}"
    if hit.source == "ledger" and not hit.id.startswith("references/"):
        return f"{visit.base}/confirmed#{name}"
    if hit.source == "stratum":
        return f"{visit.base}/strata/{name}?{urlencode(asked)}"
    if hit.source == "diary":
        return f"{visit.base}/diary?date={hit.time:%Y-%m-%d}&{urlencode(asked)}"
    if spans := query_spans(hit.text, query):  # one turn may hold several hits
        start = max(spans, key=lambda span: span[1] - span[0])[0]
        asked["at"] = hit.text[max(0, start - _EXCERPT // 3) :][:_EXCERPT].strip("… ")
    return f"{visit.base}/detail?id={name}&{urlencode(asked, errors='replace')}"


def find(visit: Visit) -> Response:
    query, tools = visit.text("q").strip(), bool(visit.text("tools"))
    limit = min(visit.number("limit", _HITS) or _HITS, _MOST_HITS)
    hits = (
        search(visit.folder, query, limit=limit + 1, tools=tools, candidates=True) if query else []
    )
    return visit.page(
        "memory/search.html",
        query=query,
        tools=tools,
        hits=[(hit, _href(visit, hit, query)) for hit in hits[:limit]],
        has_more=len(hits) > limit,
        next_limit=limit + _HITS if limit < _MOST_HITS else 0,
        mark=marker_of(query),
    )


def show_detail(visit: Visit) -> Response:
    """A turn with its tool traffic, or whatever else a search has found."""
    name, query = visit.text("id"), visit.text("q").strip()
    try:
        if query and not visit.text("page"):
            found = matching_page(visit.folder, name, visit.now, query, visit.text("at"))
        else:
            found = detail(visit.folder, f"{name}/{visit.number('page', 1)}", visit.now)
    except BadInputError as error:  # each kind's reader has its own way to say "no such id"
        error.code = error.code or ("detail_gone", {})
        raise
    values = {"found": found, "query": query, "mark": marker_of(query), "stopped": STOPPED}
    if visit.text("inline"):
        return HTMLResponse(visit.block("memory/detail.html", "parts", inline=True, **values))
    return visit.page("memory/detail.html", inline=False, **values)
