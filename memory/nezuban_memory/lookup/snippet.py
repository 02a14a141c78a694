"""The stretch of a text that best shows why it was found."""

import re

from nezuban_memory.archive.terms import index_text
from nezuban_memory.controls import without_controls

_LENGTH = 400
_PIECE = re.compile(r"[^\n。]{0,160}[\n。]|.{1,160}(?:\s|$)|.{1,160}", re.DOTALL)


def snippet(text: str, weights: dict[str, float]) -> str:
    """About 400 characters on one line, around the place that holds the weightiest terms."""
    text = without_controls(text.replace("\r", "\n"))
    if len(text) <= _LENGTH:
        return " ".join(text.split())
    pieces = _PIECE.findall(text)
    # The index holds stems; a word without its last letters is near enough to find the place.
    stems = [(term[: max(4, len(term) - 2)], term, weight) for term, weight in weights.items()]

    def worth(place: int) -> float:
        piece = index_text(pieces[place])
        return sum(weight * (1 + (term in piece)) for stem, term, weight in stems if stem in piece)

    start = max(range(len(pieces)), key=worth)
    end = start + 1
    length = len(pieces[start])
    for _ in range(_LENGTH):
        before = length
        if end < len(pieces) and length + len(pieces[end]) <= _LENGTH:
            length, end = length + len(pieces[end]), end + 1
        if start and length + len(pieces[start - 1]) <= _LENGTH:
            length, start = length + len(pieces[start - 1]), start - 1
        if length == before:
            break
    shown = " ".join("".join(pieces[start:end]).split())
    return f"{'…' if start else ''}{shown}{'…' if end < len(pieces) else ''}"
