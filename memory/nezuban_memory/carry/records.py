"""The carried lines and their changes, as records."""

import datetime as dt
import re
import unicodedata
from typing import Literal

from msgspec import Struct

from nezuban_memory.strata.records import Kind

Action = Literal["added", "closed", "reworded", "reopened", "unknown"]

STEERING_MARK = "carry"  # of a stratum that holds only a person's change to the lines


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
