"""Memory: candidates to decide on, confirmed entries, and search over everything."""

from collections.abc import Iterator
from urllib.parse import quote

from starlette.responses import HTMLResponse, Response

from nezuban.console.area import Area, Link, Waiting, is_companion, is_no_companion
from nezuban.console.visit import Visit, path_of
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.ledger import candidates, confirmed
from nezuban_memory.ledger.entries import Wording
from nezuban_memory.lookup.detail import detail
from nezuban_memory.lookup.search import Hit, search

_ICON = "M7 4h10v16l-5-4-5 4z"
_HITS = 30
_AMENDABLE = ("content", "category", "scope", "exception", "expires")


def _waiting(visit: Visit, folder: MemoryFolder) -> Iterator[Waiting]:
    if count := candidates.count_pending(folder):
        yield Waiting(visit.t("memory.waiting", count=count), f"{path_of(folder.name)}/memory")


area = Area(
    links=[
        Link("tabs", 40, "memory.tab", "/r/{name}/memory", _ICON, is_no_companion),
        Link("tabs", 40, "memory.tab", "/r/{name}/search", _ICON, is_companion),
        Link("memory", 10, "memory.candidates", "/r/{name}/memory", "", is_no_companion),
        Link("memory", 20, "memory.confirmed", "/r/{name}/confirmed", "", is_no_companion),
        Link("memory", 90, "memory.search", "/r/{name}/search"),
    ],
    waiting=_waiting,
)


@area.get("/r/{name}/memory")
def pending(visit: Visit) -> Response:
    found = candidates.list_pending(visit.folder, visit.now)
    return visit.page("memory/pending.html", pending=found)


def _decided(visit: Visit, word: str) -> Response:
    """Only the list is drawn again, so the next candidate comes under the thumb."""
    found = candidates.list_pending(visit.folder, visit.now)
    shown = visit.block("memory/pending.html", "candidates", pending=found)
    return visit.done(visit.t(word), candidates=shown)


@area.post("/r/{name}/memory/approve")
def approve(visit: Visit) -> Response:
    number, revision = visit.number("id"), visit.text("revision")
    if category := visit.text("category"):
        settled = Wording(category=category)
        revision = candidates.amend(
            visit.folder, number, settled, visit.now, revision=revision
        ).revision
    candidates.approve(visit.folder, number, visit.now, channel="console", revision=revision)
    return _decided(visit, "memory.was_approved")


@area.post("/r/{name}/memory/reject")
def reject(visit: Visit) -> Response:
    candidates.reject(visit.folder, visit.number("id"), visit.now, revision=visit.text("revision"))
    return _decided(visit, "memory.was_rejected")


@area.post("/r/{name}/memory/amend")
def amend(visit: Visit) -> Response:
    number = visit.number("id")
    old = candidates.get_candidate(visit.folder, number, visit.now)
    changes = {key: visit.text(key) for key in _AMENDABLE if visit.text(key) != getattr(old, key)}
    candidates.amend(
        visit.folder, number, Wording(**changes), visit.now, revision=visit.text("revision")
    )
    return _decided(visit, "memory.was_amended")


@area.get("/r/{name}/confirmed")
def entries(visit: Visit) -> Response:
    found = confirmed.list_confirmed(visit.folder, visit.now)
    return visit.page("memory/confirmed.html", confirmed=found)


def _href(visit: Visit, hit: Hit) -> str:
    name = quote(hit.id, safe="", errors="replace")
    pages = {"stratum": f"strata/{name}", "candidate": f"memory#{name}"}
    pages["diary"] = f"diary?date={hit.time:%Y-%m-%d}"
    return f"{visit.base}/{pages.get(hit.source, f'detail?id={name}')}"


@area.get("/r/{name}/search")
def find(visit: Visit) -> Response:
    query, tools = visit.text("q").strip(), bool(visit.text("tools"))
    hits = search(visit.folder, query, limit=_HITS, tools=tools, candidates=True) if query else []
    found = [(hit, _href(visit, hit)) for hit in hits]
    return visit.page("memory/search.html", query=query, tools=tools, hits=found)


@area.get("/r/{name}/detail")
def show_detail(visit: Visit) -> Response:
    """A turn with its tool traffic, or whatever else a search has found."""
    found = detail(visit.folder, f"{visit.text('id')}/{visit.number('page', 1)}", visit.now)
    if visit.text("inline"):
        return HTMLResponse(visit.block("memory/detail.html", "parts", found=found, inline=True))
    return visit.page("memory/detail.html", found=found, inline=False)
