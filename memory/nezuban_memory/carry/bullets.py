"""Find the bullets of a note that add or close lines, as models and people write them."""

import itertools
import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from nezuban_memory.carry.records import SECTIONS, Bullet, Kind, Label
from nezuban_memory.controls import without_controls
from nezuban_memory.strata.sections import PLAIN_LEVEL, Row, rows_of, says_none

_KINDS: dict[str | None, Kind] = {section: kind for kind, section in SECTIONS.items()}
_LABEL = re.compile(r" ?<!-- (c\d{1,9}) ([0-9a-f]{4})(?: (reworded|reopened))? -->")
_BULLET = re.compile(
    r"(?:[-*+–—－＊]\s+|[-－](?=[^\x00-\x7f])|[・•●◦○①-⑳]\s*|[(（]?\d{1,3}(?:[.)]\s+|[．）、]\s*)"
    r"|\d{1,3}[.)](?=[^\x00-\x7f])|[-*+]$)"
)
_BOX = re.compile(r"\[([ xX✓])\]\s*")
_NO_ITEM = re.compile(r"[-=*_|: ]{3,}|<!--.*-->")  # a rule, a table's rule or a comment
_ID = r"[*_`\[(#【]*+c(\d{1,9})(?![\da-z])[*_`\])】]*+"
_LEADING_ID = re.compile(rf"(?:(?:closed?|line|id) ?:? ?)?{_ID}", re.IGNORECASE)
_NEXT_ID = re.compile(
    rf"(?:([-–~〜]|\.\.| to |から)| ?(?:, ?and|[,、・/&+と]|and|) ?){_ID}", re.IGNORECASE
)
_BRACKETED_ID = re.compile(
    r"[^:→]{1,200}?[(\[]\**c(\d{1,9})\**[)\]] ?(?::|[-–—] |$)", re.IGNORECASE
)
_BEFORE_WHY = " *_`:-–—→。"
_LONGEST_RANGE = 500


@dataclass
class Item:
    """A bullet with its wrapped lines and the bullets beneath it. `places` are their numbers."""

    kind: Kind | None
    indent: int
    listed: bool
    text: str = ""
    intro: str = ""
    places: list[int] = field(default_factory=list)
    labels: list[Label] = field(default_factory=list)

    @property
    def introduces(self) -> bool:
        """Whether it is a caption or a sentence that would only lead into a list."""
        return not self.labels and self.text.endswith((":", "：", "**", "】"))

    def bullet(self) -> Bullet | None:
        """None if it neither adds a line nor closes one."""
        box = _BOX.match(self.text)
        text = " ".join(without_controls(self.text[box.end() if box else 0 :]).split())
        ticked, labels = bool(box and box[1] != " "), tuple(self.labels)
        if self.kind is None or (ticked and not labels):
            ids, why = closed_ids(text)
            if not ids:  # it named the line by its words
                ids, why = tuple(label.id for label in labels), text
            return Bullet(None, why, labels, ids) if ids else None
        if not text or (not labels and says_none(text)):
            return None
        return Bullet(self.kind, _joined(self.intro, text, nested=False), labels[:1], ticked=ticked)


class _Piece(NamedTuple):
    """A row of a list, without its labels and its bullet sign."""

    text: str
    indent: int
    listed: bool
    labels: list[Label]
    code: bool


def items_of(body: str) -> Iterator[Item]:
    """The items under the four headings that are carried, and under Closed."""
    for rows in _lists(body):
        intro = Item(None, 0, listed=False)
        items = _items_in(rows)
        for item, following in zip(items, [*items[1:], None], strict=False):
            if not item.listed:
                leads = following is not None and following.listed and item.introduces
                intro = item if leads else Item(None, 0, listed=False)
                if leads:
                    continue
            elif item.kind and intro.text.rstrip("*_").endswith((":", "：")):
                item.intro = intro.text  # "Never:" must stay with "push to main"
            item.places += intro.places
            yield item


def bullets_of(body: str) -> tuple[Bullet, ...]:
    return tuple(filter(None, map(Item.bullet, items_of(body))))


def closed_ids(text: str) -> tuple[tuple[str, ...], str]:
    """The ids that a bullet under Closed names, and its reason. An id in the reason stays open."""
    plain = unicodedata.normalize("NFKC", text)
    if not (found := _LEADING_ID.match(plain)):
        found = _BRACKETED_ID.match(plain)
        return ((f"c{int(found[1])}",), _why(text, plain[found.end() :])) if found else ((), "")
    numbers, end = [int(found[1])], found.end()
    while found := _NEXT_ID.match(plain, end):
        number, end = int(found[2]), found.end()
        spans = found[1] and 0 < number - numbers[-1] <= _LONGEST_RANGE
        numbers += range(numbers[-1] + 1, number + 1) if spans else [number]
    return tuple(dict.fromkeys(f"c{number}" for number in numbers)), _why(text, plain[end:])


def without_labels(body: str) -> str:
    return _LABEL.sub("", body) if "<!--" in body else body


def without_lines(body: str, carried: Callable[[Bullet], bool] = lambda _: True) -> str:
    """The body without the bullets that are `carried`, and without headings left empty."""
    gone: set[int] = set()
    for item in items_of(body):
        bullet = item.bullet()
        if carried(bullet) if bullet else says_none(item.text):
            gone.update(item.places)
    if not gone:
        return body
    rows = [row for place, row in enumerate(rows_of(body)) if place not in gone]
    filled = {row.section for row in rows if not row.level and not says_none(row.text)}
    kept = (row.text for row in rows if row.section is None or row.section in filled)
    return re.sub(r"\n{3,}", "\n\n", "\n".join(kept)).strip()


def _lists(body: str) -> Iterator[list[tuple[int, Row]]]:
    """The numbered rows of each stretch that lies between two headings, and may hold items."""

    def holds_items(row: Row) -> bool:
        if row.opens or 0 < row.level < PLAIN_LEVEL:
            return False
        listing = row.section in _KINDS or row.section == "closed"
        return listing and (row.code or not _NO_ITEM.fullmatch(row.text.strip()))

    stretches = itertools.groupby(enumerate(rows_of(body)), lambda pair: holds_items(pair[1]))
    return (list(rows) for listing, rows in stretches if listing)


def _items_in(rows: list[tuple[int, Row]]) -> list[Item]:
    items: list[Item] = []
    after_gap = False
    for place, row in rows:
        if row.text.strip() and (items or not row.code):
            piece = _piece(row)
            if not items or row.level or not _goes_on(items[-1], piece, after_gap=after_gap):
                items.append(Item(_KINDS.get(row.section), piece.indent, piece.listed))
            item = items[-1]
            item.text = _joined(item.text, piece.text, nested=piece.listed)
            item.places.append(place)
            item.labels += piece.labels
        after_gap = not row.text.strip()
    return items


def _piece(row: Row) -> _Piece:
    line = without_labels(row.text).expandtabs(4)
    text = line.strip()
    indent = len(line[: len(line) - len(line.lstrip())].replace("\u3000", "  "))
    sign = None if row.code else _BULLET.match(text)
    labels = [Label(*found) for found in _LABEL.findall(row.text)]
    return _Piece(text[sign.end() :] if sign else text, indent, bool(sign), labels, row.code)


def _goes_on(item: Item, piece: _Piece, *, after_gap: bool) -> bool:
    """Whether the row is a wrapped line of the item, or a bullet or code beneath it."""
    if piece.code:
        return True
    if (piece.labels and item.labels) or (item.kind is None and _LEADING_ID.match(piece.text)):
        return False
    if piece.listed:
        return item.listed and piece.indent > item.indent + 1
    return piece.indent > item.indent or (
        not after_gap and (item.listed or piece.text[:1].islower())
    )


def _joined(text: str, more: str, *, nested: bool) -> str:
    if not text or not more:
        return text or more
    if nested and not text.endswith((":", "：", ".", "。", ";", "?", "？", ":**")):
        return f"{text}; {more}"
    wide = all(unicodedata.east_asian_width(letter) in {"W", "F"} for letter in (text[-1], more[0]))
    return text + more if wide else f"{text} {more}"


def _why(text: str, rest: str) -> str:
    """`rest` is the end of the text at plain width. The reason keeps its own, where it can."""
    rest = rest.lstrip(_BEFORE_WHY)
    own = text[len(text) - len(rest) :]
    return own if unicodedata.normalize("NFKC", own) == rest else rest
