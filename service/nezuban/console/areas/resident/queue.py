"""Messages that wait: why they do, and rewording or cancelling one."""

from starlette.responses import Response

from nezuban.console.fields import edited
from nezuban.console.refusals import TurnedAwayError
from nezuban.console.visit import Visit
from nezuban.control.client import DaemonClient
from nezuban.control.status import ResidentStatus
from nezuban.state.queue import MessageQueue, QueueEntry


def queued(visit: Visit) -> list[QueueEntry]:
    with visit.state() as store:
        return MessageQueue(store, visit.name).entries()


def why_waiting(resident: ResidentStatus, *, daemon_runs: bool) -> str:
    """The key of the words for what holds up the first message."""
    rollover = resident.rollover
    if not daemon_runs:
        why = "daemon"
    elif resident.state in {"stopped", "failed"}:
        why = "stopped"
    elif resident.state in {"starting", "backoff"}:
        why = "starting"
    elif (
        resident.obstacle in {None, "busy"}
        and rollover
        and not rollover.outcome
        and not resident.turn
    ):
        why = "rollover"
    else:
        why = resident.obstacle or "soon"
    return f"waits.{why}"


def _find(visit: Visit) -> QueueEntry:
    for entry in queued(visit):
        if entry.id == visit.number("id"):
            return entry
    raise TurnedAwayError(404, "error.message_gone")


def edit_page(visit: Visit) -> Response:
    """A page of its own, which stays as it is when the message goes meanwhile."""
    return visit.page("resident/queued.html", message=_find(visit))


def edit_message(visit: Visit) -> Response:
    entry = _find(visit)
    if edited(visit, "text", entry.text):
        DaemonClient(visit.home).queue_edit(visit.name, entry.id, visit.text("text"), entry.text)
    return visit.done(visit.t("common.saved"), go=visit.base)


def settle_message(visit: Visit) -> Response:
    daemon = DaemonClient(visit.home)
    settle = daemon.queue_retry if visit.text("how") == "retry" else daemon.queue_cancel
    settle(visit.name, visit.number("id", 0))
    return visit.done()
