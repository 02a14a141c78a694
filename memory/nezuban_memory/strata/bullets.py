"""Find the bullets of a note that add or close lines, as models and people write them."""

import itertools
import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from nezuban_memory.controls import without_controls
from nezuban_memory.strata.closings import closed_ids, starts_a_closing
from nezuban_memory.strata.records import SECTIONS, Bullet, Kind, Label
from nezuban_memory.strata.sections import Row, rows_of, says_none

_KINDS: dict[str | None, Kind] = {section: kind for kind, section in SECTIONS.items()}
_LABEL = re.compile(r" ?<!-- (c\d{1,9}) ([0-9a-f]{4})(?: (reworded|reopened))? -->")
_BULLET = re.compile(
    r"(?:[-*+–—－＊]\s+|[-－](?=[^\x00-\x7f])|[・•●◦○①-⑳]\s*|[(（]?\d{1,3}(?:[.)]\s+|[．）、]\s*)"
    r"|\d{1,3}[.)](?=[^\x00-\x7f])|[-*+]$)"
)
_BOX = re.compile(r"\[([ xX✓])\]\s*")
_RULE = re.compile(r"[-=*_` ]{3,}")
_TABLE_RULE = re.compile(r"\|[-|: ]{3,}")
_OPENING = 200
_COMMENT = re.compile(r"<!--.*-->")


@dataclass
class Item:
    """A bullet with its wrapped lines and the bullets beneath it. `places` are their numbers."""

    kind: Kind | None
    indent: int
    listed: bool
    heading: bool = False
    pieces: list[str] = field(default_factory=list)
    intro: str = ""
    places: list[int] = field(default_factory=list)
    labels: list[Label] = field(default_factory=list)

    @cached_property
    def text(self) -> str:
        """For when it has all its pieces."""
        return "".join(self.pieces)

    def add(self, text: str, *, nested: bool) -> None:
        if not self.pieces:
            self.pieces.append(text)
        elif text:
            self.pieces.append(_joint(self.pieces[-1], text, nested=nested) + text)

    @cached_property
    def caption(self) -> str:
        """Its words, if it is a heading or a sentence that would only lead into a list."""
        leads = len(self.text) <= _OPENING and (self.heading or self.text.endswith((":", "：")))
        return self.text.strip("#*_【】■:： ") if leads and not self.labels else ""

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
        return Bullet(
            self.kind, f"{self.intro}: {text}" if self.intro else text, labels[:1], ticked=ticked
        )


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
        items = _items_in(rows)
        caption: Item | None = None
        for item, following in itertools.zip_longest(items, items[1:]):
            if not item.listed and item.caption and following and not following.heading:
                caption = item
            elif not item.text.startswith("#") or item.listed:
                if caption:  # "Never" must stay with "push to main"
                    item.intro = caption.caption
                    item.places += caption.places
                yield item


def bullets_of(body: str) -> tuple[Bullet, ...]:
    return tuple(filter(None, map(Item.bullet, items_of(body))))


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
    """The numbered rows beneath each heading that holds items."""

    def holds_items(pair: tuple[int, Row]) -> bool:
        row = pair[1]
        return not row.opens and (row.section in _KINDS or row.section == "closed")

    stretches = itertools.groupby(enumerate(rows_of(body)), holds_items)
    return (list(rows) for listing, rows in stretches if listing)


def _items_in(rows: list[tuple[int, Row]]) -> list[Item]:
    items: list[Item] = []
    after_gap = after_rule = False
    for place, row in rows:
        text = row.text.strip()
        if not row.code and _TABLE_RULE.fullmatch(text):
            del items[-1:]  # the table's header
        elif not row.code and _RULE.fullmatch(text):
            after_rule = True
        elif text and (items if row.code else not _COMMENT.fullmatch(text)):
            piece = _piece(row)
            if after_rule and not (piece.listed or row.level):
                continue  # a sign-off
            if not items or row.level or not _goes_on(items[-1], piece, after_gap=after_gap):
                items.append(
                    Item(_KINDS.get(row.section), piece.indent, piece.listed, row.level > 0)
                )
            item, after_rule = items[-1], False
            item.add(piece.text, nested=piece.listed)
            item.places.append(place)
            item.labels += piece.labels
        after_gap = not text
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
    if item.heading or (piece.labels and item.labels):
        return False
    if item.kind is None and closed_ids(piece.text)[0]:
        if starts_a_closing(piece.text) or (
            piece.listed and not closed_ids(item.pieces[0][:_OPENING])[0]
        ):
            return False
    elif item.pieces[0].startswith(("[x]", "[X]")) and piece.text.startswith("[ ]"):
        return False
    if piece.listed:
        return item.listed and piece.indent > item.indent + 1
    return piece.indent > item.indent or (
        not after_gap and (item.listed or piece.text[:1].islower())
    )


def _joint(before: str, after: str, *, nested: bool) -> str:
    """What stands between two rows of an item. Japanese wraps with no space."""
    if not before:
        return ""
    if nested and not before.endswith((":", "：", ".", "。", ";", "?", "？", ":**")):
        return "; "
    wide = all(unicodedata.east_asian_width(each) in {"W", "F"} for each in (before[-1], after[0]))
    return "" if wide else " "
