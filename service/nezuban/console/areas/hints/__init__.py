"""The hints that a turn was given, which Talk shows under it with `turn.html`."""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple
from urllib.parse import quote

from nezuban.console.area import Area
from nezuban.console.visit import Visit
from nezuban_memory.archive.turns import Turn
from nezuban_memory.hints.given import GivenHint, given_hints

area = Area()

_KINDS = {"t": "turn", "c": "line", "m": "ledger"}


class ShownHint(NamedTuple):
    """`kind` names what it was taken from, and `href` leads there."""

    kind: str
    href: str
    day: date
    text: str


def hints_of(visit: Visit, turns: Sequence[Turn]) -> dict[str, list[ShownHint]]:
    """By the ids of the turns that had some, from one query."""
    given = given_hints(visit.folder, [turn.id for turn in turns])
    return {turn: [_shown(visit, hint) for hint in hints] for turn, hints in given.items()}


def _shown(visit: Visit, hint: GivenHint) -> ShownHint:
    if hint.source[1:].isdecimal():
        kind = _KINDS[hint.source[0]]
    else:
        kind = "reference" if hint.source.startswith("references/") else "stratum"
    page = {"line": "lines?q=", "stratum": "strata/"}.get(kind, "detail?id=")
    return ShownHint(kind, f"{visit.base}/{page}{quote(hint.source, safe='')}", hint.day, hint.text)
