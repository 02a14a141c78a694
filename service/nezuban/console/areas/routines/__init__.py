"""A resident's routines: how each stands, and adding, pausing, running and removing them."""

from starlette.responses import Response

from nezuban.app.routines import list_routines
from nezuban.console.area import Area, Link, Part
from nezuban.console.areas.routines.timings import DAYS, describe, posted_timing
from nezuban.console.visit import Visit
from nezuban.control.client import DaemonClient
from nezuban.control.lock import daemon_pid
from nezuban.texts import translate

_PAGE = "routines/page.html"
_ICON = "M12 4a8 8 0 1 0 0 16 8 8 0 0 0 0-16zM12 8v4l3 2"

area = Area(
    links=[
        Link(menu, 20, "routines.tab", "/r/{name}/routines", _ICON, lambda r: r.has_pane)
        for menu in ("talk", "home")
    ]
)


def _listed(visit: Visit) -> dict[str, object]:
    """Each with its timing and, where its last run was not sent, the reason. Newest first."""
    rows = []
    for routine in reversed(list_routines(visit.home, visit.folder)):
        reason = routine.last.reason if routine.last else None
        why = translate(f"failure.{reason}", visit.config.language) if reason else ""
        rows.append((routine, describe(visit, routine.at), why))
    return {"routines": rows, "up": daemon_pid(visit.home)}


def _drawn(visit: Visit) -> dict[str, str]:
    return visit.blocks(_PAGE, "routines", **_listed(visit))


area.live("/r/{name}/routines/live", Part(_drawn, 1.5))


@area.get("/r/{name}/routines")
def page(visit: Visit) -> Response:
    return visit.page(_PAGE, live=f"{visit.base}/routines/live", days=DAYS, **_listed(visit))


@area.post("/r/{name}/routines/add")
def add(visit: Visit) -> Response:
    at, text, report = posted_timing(visit), visit.text("text"), bool(visit.text("report"))
    DaemonClient(visit.home).routine_add(visit.name, at, text, by_agent=False, report=report)
    return visit.done(visit.t("routines.was_added"), go=".")


@area.post("/r/{name}/routines/run")
def run_now(visit: Visit) -> Response:
    DaemonClient(visit.home).routine_run(visit.name, visit.number("id"))
    return visit.done(visit.t("routines.will_run"), **_drawn(visit))


@area.post("/r/{name}/routines/pause")
def pause(visit: Visit) -> Response:
    DaemonClient(visit.home).routine_pause(visit.name, visit.number("id"), paused=True)
    return visit.done(visit.t("routines.was_paused"), **_drawn(visit))


@area.post("/r/{name}/routines/unpause")
def unpause(visit: Visit) -> Response:
    DaemonClient(visit.home).routine_pause(visit.name, visit.number("id"), paused=False)
    return visit.done(visit.t("routines.was_unpaused"), **_drawn(visit))


@area.post("/r/{name}/routines/remove")
def remove(visit: Visit) -> Response:
    DaemonClient(visit.home).routine_remove(visit.name, visit.number("id"))
    return visit.done(visit.t("common.deleted"), **_drawn(visit))
