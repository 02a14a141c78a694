"""Memory: candidates to decide on, confirmed entries, and search over everything."""

from collections.abc import Iterator

from nezuban.console.area import Area, Link, Waiting, is_companion, is_no_companion
from nezuban.console.areas.memory.ledger import (
    amend,
    approve,
    edit,
    entries,
    forget,
    pending,
    reject,
)
from nezuban.console.areas.memory.searching import find, show_detail
from nezuban.console.visit import Visit, path_of
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.ledger import candidates

_ICON = "M7 4h10v16l-5-4-5 4z"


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


area.get("/r/{name}/memory")(pending)
area.post("/r/{name}/memory/approve")(approve)
area.post("/r/{name}/memory/reject")(reject)
area.post("/r/{name}/memory/amend")(amend)
area.get("/r/{name}/confirmed")(entries)
area.post("/r/{name}/confirmed/edit")(edit)
area.post("/r/{name}/confirmed/forget")(forget)
area.get("/r/{name}/search")(find)
area.get("/r/{name}/detail")(show_detail)
