"""What a stratum says of the carried lines, as records."""

import datetime as dt
from typing import Literal

from msgspec import Struct

Kind = Literal["rule", "todo", "question", "decision"]
# Each kind with its section, in the order in which a briefing gives them.
SECTIONS: dict[Kind, str] = {
    "rule": "rules",
    "todo": "todos",
    "question": "questions",
    "decision": "decisions",
}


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
