"""Carried lines as records: what a stratum says of them, and what they come to."""

import datetime as dt
import re
import unicodedata
from typing import Literal

from msgspec import Struct

Kind = Literal["rule", "todo", "question", "decision"]
Action = Literal["added", "closed", "reworded", "reopened", "unknown"]

# Each kind with its section, in the order in which a briefing gives them.
SECTIONS: dict[Kind, str] = {
    "rule": "rules",
    "todo": "todos",
    "question": "questions",
    "decision": "decisions",
}
STEERING_MARK = "carry"  # of a stratum that holds only a person's change to the lines


class Label(Struct, frozen=True, gc=False, array_like=True):
    """The comment by which a bullet names a line. `tag` parts two folders' lines of one id."""

    id: str
    tag: str
    verb: str = ""

    def __str__(self) -> str:
        return f"<!-- {' '.join(filter(None, [self.id, self.tag, self.verb]))} -->"


class Bullet(Struct, frozen=True, gc=False, array_like=True):
    """An item of a note. Without a `kind` it `closes` those ids, and its text says why."""

    kind: Kind | None
    text: str
    labels: tuple[Label, ...] = ()
    closes: tuple[str, ...] = ()
    ticked: bool = False


class Source(Struct, frozen=True, gc=False, array_like=True):
    """What one stratum says of the lines.

    `order` is its place among the others, in milliseconds. One that is not `numbered` was not
    stored with carrying on. `carries_from` names such strata whose open questions are carried,
    and `imported` another folder's, whose ids gave way to those of this one.
    """

    name: str
    date: dt.date
    order: int
    numbered: bool
    mark: str = ""
    by_person: bool = False
    carries_from: tuple[str, ...] = ()
    bullets: tuple[Bullet, ...] = ()
    imported: tuple[str, ...] = ()


class Closing(Struct, frozen=True, gc=False):
    """When and why a line stopped holding, and the stratum that says so."""

    date: dt.date
    why: str
    stratum: str


class Line(Struct, frozen=True, gc=False):
    """A carried line. `date` is the day that it was added, and `stratum` holds its present text."""

    id: str
    kind: Kind
    date: dt.date
    text: str
    stratum: str
    closed: Closing | None = None


class Change(Struct, frozen=True, gc=False):
    """What a stratum did to a line. An `unknown` id was closed, but names no line."""

    action: Action
    id: str
    kind: Kind | None
    text: str
    why: str
    date: dt.date
    stratum: str
    by_person: bool


def wording(text: str) -> str:
    """What two bullets share if one repeats the other: all but case, width, spacing and stress."""
    folded = unicodedata.normalize("NFKC", text).casefold()
    return re.sub(r"\s+|\*\*|`", "", folded).rstrip(".。")
