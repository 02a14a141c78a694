"""Split a long briefing among several hooks. They arrive in any order, so each stands alone."""

from collections.abc import Iterator
from dataclasses import dataclass

from nezuban_memory.budget import one_line, shorten, units
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.prompts.templates import load_templates

_HEADER = 300
_REPEATED = 400  # the headings and the fence that a part opens again
_CLOSING = "</memory>"
_LEAST_FILLED = 0.8


def most_parts(size: int, budget: int) -> int:
    """How many parts a text of this size can come to."""
    return 1 if size <= budget else -(-size // _least_held(budget))


def most_text(parts: int, budget: int) -> int:
    """The longest text that is sure to need no more parts."""
    return max(budget, parts * _least_held(budget))


def text_within(limit: int, budget: int) -> int:
    """The longest text whose parts, with what each repeats, come to no more than `limit`."""
    return max(budget, limit - (most_parts(limit, budget) - 1) * (_HEADER + _REPEATED))


def split_briefing(folder: MemoryFolder, text: str, budget: int) -> list[str]:
    """Parts of at most `budget`. Each later one restates the ground rules and its headings."""
    if units(text) <= budget:
        return [text]
    first, *later = _bodies(text, budget)
    words = load_templates(folder)
    headers = (
        words.say("part", name=folder.name, number=number, count=len(later) + 1).lstrip("{")
        for number in range(2, len(later) + 2)
    )
    pairs = zip(headers, later, strict=True)
    return [first, *(f"{shorten(header, _HEADER - 2)}\n\n{body}" for header, body in pairs)]


@dataclass
class _Place:
    """The headings that a row stands under, and the fence that it is in."""

    heading: str = ""
    subheading: str = ""
    fence: str = ""

    def pass_over(self, row: str) -> None:
        if row.startswith("<memory") or row == _CLOSING:
            self.fence = "" if row == _CLOSING else row if units(row) <= 200 else "<memory>"
        elif not self.fence and row.startswith("## "):
            self.heading, self.subheading = one_line(row, 45), ""
        elif not self.fence and row.startswith("### "):
            self.subheading = one_line(row, 45)

    def reopened(self, row: str) -> list[str]:
        if not self.fence and row.startswith("## "):
            return []
        subheading = "" if not self.fence and row.startswith("### ") else self.subheading
        return list(filter(None, [self.heading, subheading, self.fence]))


def _bodies(text: str, budget: int) -> Iterator[str]:
    place, kept = _Place(), len(_CLOSING) + 1
    rows: list[str] = []
    room = budget - kept
    pending = text.rstrip("\n").split("\n")[::-1]
    while pending:
        row = pending.pop()
        nearly_full = room < budget * (1 - _LEAST_FILLED)
        # A heading or a fence starts the next part, rather than be left with nothing under it.
        opens = not place.fence and row.startswith(("#", "<memory")) and room < budget * 0.05
        if row == _CLOSING and place.fence:
            rows.append(row)
            room -= kept
            place.pass_over(row)
        elif units(row) < room and not opens:
            rows.append(row)
            room -= units(row) + 1
            place.pass_over(row)
        else:
            if not nearly_full:
                head = _start_of(row, room - 1)
                rows.append(head)
                row = row[len(head) :]
            pending.append(row)
            yield "\n".join([*rows, *([_CLOSING] if place.fence else [])]) + "\n"
            rows = place.reopened(row)
            room = budget - kept - _HEADER - sum(units(each) + 1 for each in rows)
    yield "\n".join(rows) + "\n"


def _start_of(row: str, room: int) -> str:
    return row.encode("utf-16-le", "replace")[: room * 2].decode("utf-16-le", "ignore")


def _least_held(budget: int) -> int:
    return int(budget * _LEAST_FILLED) - _HEADER - _REPEATED
