"""A resident: its conversation and screen, the box that sends, keys, and Flush now."""

from contextlib import suppress
from datetime import timedelta

from starlette.responses import RedirectResponse, Response

from nezuban.app.panes import NoPaneError, find_pane
from nezuban.console.area import Area, Link, Part
from nezuban.console.areas.resident.sending import send
from nezuban.console.areas.resident.terminal import rows_of
from nezuban.console.refusals import TurnedAwayError
from nezuban.console.visit import Visit, status_of
from nezuban.control.client import DaemonClient
from nezuban.control.keys import token_of
from nezuban.errors import RefusedError
from nezuban.notice_texts import Kind
from nezuban.state.queue import MessageQueue
from nezuban_memory.archive.recall import recall
from nezuban_supervisor.errors import TmuxError
from nezuban_supervisor.rollover.state import Order

_PAGE = "resident/page.html"
_ICON = "M4 5h16v11H10l-4 4v-4H4z"
_TURNS = 20
_TALK_BUDGET = 200_000
_RESULT_SHOWN = timedelta(minutes=2)

area = Area(links=[Link("tabs", 10, "resident.tab", "/r/{name}", _ICON, lambda r: r.has_pane)])


def _talk(visit: Visit) -> dict[str, object]:
    before = visit.text("before") or None
    return {
        "talk": recall(visit.folder, level="l2", last=_TURNS, before=before, budget=_TALK_BUDGET)
    }


def _standing(visit: Visit) -> dict[str, object]:
    status = status_of(visit)
    resident = next(each for each in status.residents if each.name == visit.name)
    record, queued = resident.rollover, []
    has_set_aside = any(notice.kind == Kind.SET_ASIDE for notice in resident.notices)
    if record and record.outcome and visit.now - record.steps[-1].at > _RESULT_SHOWN:
        record = None
    if resident.queued or has_set_aside:
        with visit.state() as store:
            queued = MessageQueue(store, visit.name).entries()
    return {"resident": resident, "record": record, "queued": queued, "up": status.daemon_pid}


def _screen(visit: Visit) -> dict[str, object]:
    with suppress(TmuxError, NoPaneError):
        screen = find_pane(visit.home, visit.name).screen()
        return {"rows": rows_of(screen.raw), "seen": token_of(screen)}
    return {"rows": [], "seen": ""}


area.live(
    "/r/{name}/live",
    Part(lambda visit: visit.blocks(_PAGE, "screen", "keys", **_screen(visit)), 0.4),
    Part(lambda visit: visit.blocks(_PAGE, "state", "pause", "doings", **_standing(visit)), 0.7),
    Part(lambda visit: visit.blocks(_PAGE, "turns", **_talk(visit)), 0.7),
)


@area.get("/r/{name}")
def page(visit: Visit) -> Response:
    if not visit.config.residents[visit.name].has_pane:
        return RedirectResponse(visit.door(visit.name), 303)
    values = _talk(visit) | _standing(visit) | _screen(visit)
    return visit.page(_PAGE, live="" if visit.text("before") else f"{visit.base}/live", **values)


area.post("/r/{name}/send")(send)


@area.post("/r/{name}/queue")
def settle_message(visit: Visit) -> Response:
    daemon = DaemonClient(visit.home)
    settle = daemon.queue_retry if visit.text("how") == "retry" else daemon.queue_cancel
    settle(visit.name, visit.number("id", 0))
    return visit.done()


@area.post("/r/{name}/press")
def press(visit: Visit) -> Response:
    key, seen = visit.text("key"), visit.text("seen")
    try:
        DaemonClient(visit.home).press(visit.name, key, seen)
    except RefusedError as error:
        raise TurnedAwayError(409, "resident.changed") from error
    return visit.done()


@area.post("/r/{name}/flush")
def flush(visit: Visit) -> Response:
    how = visit.text("how")
    order = Order(force=how == "force", restart=how != "save")
    DaemonClient(visit.home).roll_over(visit.name, order)
    return visit.done()


@area.post("/r/{name}/pause")
def pause(visit: Visit) -> Response:
    DaemonClient(visit.home).pause(visit.name, None, one_slot=False)
    return visit.done(visit.t("resident.was_paused"))


@area.post("/r/{name}/unpause")
def unpause(visit: Visit) -> Response:
    DaemonClient(visit.home).unpause(visit.name)
    return visit.done(visit.t("resident.was_unpaused"))


@area.post("/r/{name}/start")
def start(visit: Visit) -> Response:
    DaemonClient(visit.home).start(visit.name)
    return visit.done()
