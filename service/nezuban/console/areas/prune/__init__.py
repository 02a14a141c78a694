"""Prune: transplant chosen blocks of a conversation into a new one."""

from starlette.responses import Response

from nezuban.app import pruning
from nezuban.console.area import Area, Link
from nezuban.console.refusals import TurnedAwayError
from nezuban.console.tokens import digest
from nezuban.console.visit import Visit
from nezuban_memory.controls import without_controls
from nezuban_memory.masking import mask
from nezuban_memory.pruning.injections import find_orders
from nezuban_memory.pruning.splitting import METHODS, Split, split_session, split_talk
from nezuban_memory.pruning.transplant import parse_keep, transplant
from nezuban_memory.stats import list_sessions

_PAGE = "prune/page.html"
_SESSIONS = 20

area = Area(links=[Link("strata", 40, "prune.tab", "/r/{name}/prune")])


def _split(visit: Visit) -> Split:
    method = next((each for each in METHODS if each == visit.text("method")), None)
    if session := visit.text("session"):
        return split_session(visit.folder, session, method)
    return split_talk(visit.text("text"), method)


@area.get("/r/{name}/prune")
def page(visit: Visit) -> Response:
    sessions = [s for s in list_sessions(visit.folder, _SESSIONS) if s.turns and not s.subagent]
    return visit.page(_PAGE, sessions=sessions, methods=METHODS)


@area.post("/r/{name}/prune/split")
def split(visit: Visit) -> Response:
    found = _split(visit)
    shown = (mask(without_controls(block)) for block in found.blocks)
    blocks = [(text.strip(), find_orders(text)) for text in shown]
    seen = digest(repr(found.blocks))
    return visit.done(
        blocks=visit.block(_PAGE, "blocks", blocks=blocks, method=found.method, seen=seen)
    )


@area.post("/r/{name}/prune")
def prune(visit: Visit) -> Response:
    folder, keep, said = visit.folder, visit.text("keep"), ""
    # A live session may have grown since it was split. The blocks that were shown must not differ.
    blocks = _split(visit).blocks[: visit.number("count")]
    if digest(repr(blocks)) != visit.text("seen"):
        raise TurnedAwayError(409, "prune.changed")
    if not (ticked := visit.fields.getlist("block")):
        raise TurnedAwayError(400, "prune.none")
    kept = parse_keep(",".join(ticked), len(blocks))
    made = transplant(folder, blocks, kept, visit.text("agenda"))
    budget = pruning.agent_budget(visit.home, visit.name)
    if keep == "save":
        path = pruning.save(folder, made, visit.now)
        said = visit.t("compose.was_saved", file=path.name)
    elif keep == "next":
        pruning.set_next(visit.home, folder, made, visit.now)
        return visit.done(visit.t("compose.was_set"), go=f"{visit.base}/compose")
    shown = visit.block(_PAGE, "result", made=made, budget=budget, count=len(blocks))
    return visit.done(said, result=shown)
