"""A resident's carried lines: read and steer them, and see what its last notes did to them."""

from collections import Counter
from typing import NamedTuple

from starlette.responses import Response

from nezuban.config.model import ResidentConfig
from nezuban.console import fields
from nezuban.console.area import Area, Link, is_no_companion
from nezuban.console.refusals import TurnedAwayError
from nezuban.console.visit import Visit
from nezuban_memory.carry import editing
from nezuban_memory.carry.folding import Carried
from nezuban_memory.carry.reading import find_line, read_carried
from nezuban_memory.carry.records import Change, Line
from nezuban_memory.strata.catalog import fold
from nezuban_memory.strata.records import Kind

_ICON = "M9 7h11M9 12h11M9 17h11M4 7h.5M4 12h.5M4 17h.5"
_KINDS: tuple[Kind, ...] = ("rule", "todo", "question", "decision")  # as a briefing ranks them
_GROUPS = (*_KINDS, "closed")
_LINES = 40  # on a page


def _carries(settings: ResidentConfig) -> bool:
    return is_no_companion(settings) and settings.carry


area = Area(
    links=[
        Link("memory", 30, "carried.tab", "/r/{name}/lines", "", _carries),
        Link("home", 30, "carried.title", "/r/{name}/lines", _ICON, _carries),
    ]
)


class _Latest(NamedTuple):
    """What the agent's notes did on the last date on which they changed a line."""

    added: list[Change]
    closed: list[Change]


def _latest(carried: Carried) -> _Latest:
    own = [each for each in carried.changes if not each.by_person and each.action != "unknown"]
    changes = [each for each in own if each.date == own[-1].date]
    return _Latest(
        [each for each in changes if each.action != "closed"],
        [each for each in changes if each.action == "closed"],
    )


def _group(line: Line) -> str:
    return "closed" if line.closed else line.kind


def _chosen(carried: Carried, group: str, query: str) -> list[Line]:
    """By group, each newest first. A search looks through closed lines too."""
    words = fold(query).split()
    if line := carried.get(" ".join(words)):
        return [line]
    if words:
        lines = [each for each in carried.lines if all(w in fold(each.text) for w in words)]
    elif group:
        lines = [each for each in carried.lines if _group(each) == group]
    else:
        lines = carried.open
    lines.sort(key=lambda each: each.closed.date if each.closed else each.date)
    lines.reverse()
    return sorted(lines, key=lambda each: _GROUPS.index(_group(each)))


@area.get("/r/{name}/lines")
def page(visit: Visit) -> Response:
    carried, query = read_carried(visit.folder), visit.text("q").strip()
    group = visit.text("show") if visit.text("show") in _GROUPS else ""
    lines = _chosen(carried, group, query)
    start = min(visit.number("from", 0), max(len(lines) - 1, 0))
    return visit.page(
        "carried/page.html",
        kinds=_KINDS,
        counts=Counter(map(_group, carried.lines)),
        group=group,
        query=query,
        lines=[(_group(line), line) for line in lines[start : start + _LINES]],
        next=start + _LINES,
        rest=max(len(lines) - start - _LINES, 0),
        latest=None if group or query or start else _latest(carried),
        unreadable=carried.unreadable,
    )


def _kind(visit: Visit) -> Kind:
    for kind in _KINDS:
        if kind == visit.text("kind"):
            return kind
    raise TurnedAwayError(400, "carried.no_kind", field="kind")


def _line(visit: Visit) -> Line:
    return find_line(visit.folder, read_carried(visit.folder), visit.text("id"))


@area.post("/r/{name}/lines/add")
def add(visit: Visit) -> Response:
    line = editing.add_line(visit.folder, _kind(visit), visit.text("text"), visit.now)
    there = f"{visit.base}/lines?show={line.kind}"
    return visit.done(visit.t("carried.was_added", id=line.id), go=there)


@area.post("/r/{name}/lines/edit")
def edit(visit: Visit) -> Response:
    line = _line(visit)
    changed = fields.changed(visit, {"text": [line.text], "kind": [line.kind]})
    text = visit.text("text") if "text" in changed else None
    kind = _kind(visit) if "kind" in changed else None
    editing.edit_line(visit.folder, line.id, visit.now, text=text, kind=kind)
    return visit.done(visit.t("carried.was_edited"), go=".")


@area.post("/r/{name}/lines/close")
def close(visit: Visit) -> Response:
    line = _line(visit)
    if visit.text("seen").split() != line.text.split():
        raise TurnedAwayError(409, "carried.reworded", id=line.id)
    editing.close_lines(visit.folder, [line.id], visit.now, visit.text("why"))
    return visit.done(visit.t("carried.was_closed", id=line.id), go=".")


@area.post("/r/{name}/lines/reopen")
def reopen(visit: Visit) -> Response:
    (line,) = editing.reopen_lines(visit.folder, [visit.text("id")], visit.now)
    return visit.done(visit.t("carried.was_reopened", id=line.id), go=".")
