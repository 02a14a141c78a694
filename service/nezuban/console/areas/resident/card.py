"""The open dialog as a card, and the taps that answer it or stop a turn."""

import difflib
import re
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from textwrap import dedent

from starlette.responses import Response

from nezuban.console.areas.changes.patches import (
    DiffLine,
    parse_patch,
    read_new_file,
    readable,
    visible,
)
from nezuban.console.visit import Visit
from nezuban.control.cards import Answer
from nezuban.control.client import DaemonClient
from nezuban.control.status import ResidentStatus
from nezuban.errors import EXPECTED
from nezuban_supervisor.drivers.asks import Ask

_DRAWN_CHANGE = re.compile(r" *\d+ +([+-])")
_DRAWN_KINDS = {"+": "added", "-": "removed"}


def card_of(visit: Visit, resident: ResidentStatus) -> dict[str, object]:
    """What card.html draws."""
    card = None
    if resident.dialog:
        with suppress(*EXPECTED):  # the screen is then shown in its place
            card = DaemonClient(visit.home).card(visit.name)
    if card is None:
        return {"card": None}
    ask, rows = card.ask, dedent("\n".join(card.body)).split("\n")
    asked = ask.text if ask else ""
    if ask and ask.kind == "edit" and ".." not in asked:
        asked = asked.removeprefix(f"{resident.dir}/")
    return {
        "card": card,
        "asked": "\n".join(map(visible, asked.expandtabs(4).split("\n"))),
        "change": _change(ask) if ask and ask.kind == "edit" else [],
        "drawn": [(_drawn_kind(row), row) for row in rows],
    }


def _drawn_kind(row: str) -> str:
    match = _DRAWN_CHANGE.match(row)
    return _DRAWN_KINDS[match[1]] if match else ""


@lru_cache(maxsize=2)  # it is drawn again and again while it waits
def _change(ask: Ask) -> list[DiffLine]:
    if ask.patch:
        return readable([_patch_line(row) for row in ask.patch.split("\n") if row != "@@"])
    old, new = ask.edit or (_present_text(Path(ask.text)), ask.content or "")
    before, after = (text.removesuffix("\n").split("\n") if text else [] for text in (old, new))
    patch = "\n".join(difflib.unified_diff(before, after, "a", "b", lineterm="")) + "\n"
    lines = parse_patch(patch.encode(errors="replace")).lines if before != after else []
    # An edit's numbers would count from the text that it replaces, and not from the file's top.
    return readable([line._replace(number=None) for line in lines] if ask.edit else lines)


def _patch_line(row: str) -> DiffLine:
    kind = (_DRAWN_KINDS | {" ": "same", "": "same"}).get(row[:1])
    return DiffLine(kind, row[1:]) if kind else DiffLine("gap", row.lstrip("*@ "))


def _present_text(path: Path) -> str:
    with suppress(OSError):
        return "".join(f"{line.text}\n" for line in read_new_file(path.resolve()).lines)
    return ""


def answer(visit: Visit) -> Response:
    given = Answer(
        choices=tuple(filter(None, visit.fields.getlist("choice"))),
        words=visit.text("words"),
        dismiss=bool(visit.text("dismiss")),
    )
    DaemonClient(visit.home).answer(visit.name, visit.text("card"), given)
    return visit.done(visit.t("card.answered"))


def stop(visit: Visit) -> Response:
    DaemonClient(visit.home).interrupt(visit.name, visit.text("turn"))
    return visit.done(visit.t("resident.was_stopped"))
