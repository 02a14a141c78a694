"""A resident: its conversation, dialog and screen, the box that sends, keys, and Flush now."""

from contextlib import suppress
from datetime import timedelta

from starlette.responses import RedirectResponse, Response

from nezuban.app.panes import NoPaneError, find_pane
from nezuban.console.area import Area, Link, Part
from nezuban.console.areas.hints import hints_of
from nezuban.console.areas.resident.card import answer, card_of, stop
from nezuban.console.areas.resident.queue import (
    edit_message,
    edit_page,
    queued,
    settle_message,
    why_waiting,
)
from nezuban.console.areas.resident.sending import send
from nezuban.console.areas.resident.terminal import rows_of
from nezuban.console.refusals import TurnedAwayError
from nezuban.console.visit import Visit, status_of
from nezuban.control.client import DaemonClient
from nezuban.control.keys import token_of
from nezuban.errors import RefusedError
from nezuban.notice_texts import Kind
from nezuban_memory.archive.recall import recall, recent_turns
from nezuban_memory.masking.values import MASK
from nezuban_supervisor.errors import TmuxError
from nezuban_supervisor.rollover.state import Order

_PAGE = "resident/page.html"
_ICON = "M4 5h16v11H10l-4 4v-4H4z"
_STANDING = ("state", "pause", "stop", "doings", "dialog")
_TURNS = 20
_TALK_BUDGET = 200_000
_RESULT_SHOWN = timedelta(minutes=2)

area = Area(links=[Link("tabs", 10, "resident.tab", "/r/{name}", _ICON, lambda r: r.has_pane)])


def _talk(visit: Visit) -> dict[str, object]:
    before = visit.text("before") or None
    talk = recall(visit.folder, level="l2", last=_TURNS, before=before, budget=_TALK_BUDGET)
    return {"talk": talk, "hints": hints_of(visit, talk.turns)}


def _standing(visit: Visit) -> dict[str, object]:
    status = status_of(visit)
    resident = next(each for each in status.residents if each.name == visit.name)
    record = resident.rollover
    has_set_aside = any(notice.kind == Kind.SET_ASIDE for notice in resident.notices)
    if record and record.outcome and visit.now - record.steps[-1].at > _RESULT_SHOWN:
        record = None
    return {
        "resident": resident,
        "record": record,
        "up": status.daemon_pid,
        "queued": queued(visit) if resident.queued or has_set_aside else [],
        "why": why_waiting(resident, daemon_runs=bool(status.daemon_pid)),
        "failed": _last_said(visit) if resident.state == "error" else None,
        **card_of(visit, resident),
    }


def _last_said(visit: Visit) -> tuple[str, str]:
    """The newest turn's id, and the words with which the person began it."""
    for turn in recent_turns(visit.folder, 1):
        return turn.id, next((each.text for each in turn.messages if each.role == "person"), "")
    return "", ""


def _screen(visit: Visit) -> dict[str, object]:
    with suppress(TmuxError, NoPaneError):
        screen = find_pane(visit.home, visit.name).screen()
        return {"rows": rows_of(screen.raw), "seen": token_of(screen)}
    return {"rows": [], "seen": ""}


area.live(
    "/r/{name}/live",
    Part(lambda visit: visit.blocks(_PAGE, "screen", "keys", **_screen(visit)), 0.4),
    Part(lambda visit: visit.blocks(_PAGE, *_STANDING, **_standing(visit)), 0.7),
    Part(lambda visit: visit.blocks(_PAGE, "turns", **_talk(visit)), 0.7),
)


@area.get("/r/{name}")
def page(visit: Visit) -> Response:
    if not visit.config.residents[visit.name].has_pane:
        return RedirectResponse(visit.door(visit.name), 303)
    values = _talk(visit) | _standing(visit) | _screen(visit)
    return visit.page(_PAGE, live="" if visit.text("before") else f"{visit.base}/live", **values)


area.post("/r/{name}/send")(send)
area.post("/r/{name}/answer")(answer)
area.post("/r/{name}/stop")(stop)
area.post("/r/{name}/queue")(settle_message)
area.get("/r/{name}/queue/edit")(edit_page)
area.post("/r/{name}/queue/edit")(edit_message)


@area.post("/r/{name}/retry")
def retry(visit: Visit) -> Response:
    """Send the message of a turn that failed once more."""
    turn, text = _last_said(visit)
    if not text or turn != visit.text("turn"):
        raise TurnedAwayError(409, "resident.moved_on")
    if MASK in text:
        raise TurnedAwayError(409, "resident.holds_secret")
    sent = DaemonClient(visit.home).send(visit.name, text, command=False, queue=True)
    return visit.done(visit.t("resident.was_resent" if sent else "resident.was_queued"))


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
