"""Work out the carried lines from what each stratum says of them. Nothing here reads a file.

A label ties a bullet to its line, so an edit that moves or rewords the bullet keeps the id. A
bullet with no label, or whose id another folder's line has too, gets a six-digit id
that depends only on the bullet. So reading never has to write, and never shifts an id.
"""

import datetime as dt
import itertools
import re
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from nezuban_memory.carry.records import Action, Change, Closing, Line, wording
from nezuban_memory.strata.records import Bullet, Kind, Label, Source
from nezuban_memory.transcripts.records import digest

_FIRST_DERIVED = 100_000
_DERIVED_IDS = 900_000
# As a briefing shows a line, and as a model may copy it: "c12 2026-07-16 Never push to main".
_QUOTED_ID = re.compile(
    r"^[*`\[(]*c\d+[*`\])]*[:：]? *(?:\(?\d{4}-\d\d-\d\d\)?[:：]? *)?"
    r"| *[(（\[](?:c\d+|still holds|still open|unchanged|継続|変更なし)[)）\]]\.?$"
)
_BEFORE_REASON = re.compile(r"[:：(（→—]| [-–] ")
_LONGEST_QUOTE = 1000


class Carried:
    """Every line so far, and how each came to be as it is."""

    def __init__(self, sources: Iterable[Source] = (), unreadable: Sequence[str] = ()) -> None:
        self.unreadable = list(unreadable)
        self.changes: list[Change] = []
        self.last_number = 0
        self.last_order = 0
        self.unpinned: list[str] = []  # earlier strata that are mined, and that no note names yet
        self._lines: dict[str, Line] = {}
        self._tags: dict[str, str] = {}
        self._by_label: dict[tuple[str, str], str] = {}
        self._by_wording: dict[str, list[Change]] = {}
        self._indexed = 0  # of the changes; most readers never ask for a line by its words
        sources = list(sources)
        self.numbered = {source.name for source in sources if source.numbered}
        self._imported = {name for source in sources for name in source.imported}
        for source in self._in_order(sources):
            self._apply(source)

    @property
    def lines(self) -> list[Line]:
        """Oldest first."""
        return list(self._lines.values())

    @property
    def open(self) -> list[Line]:
        return [line for line in self._lines.values() if line.closed is None]

    def get(self, identifier: str) -> Line | None:
        return self._lines.get(identifier)

    def changes_in(self, strata: Iterable[str]) -> tuple[Change, ...]:
        """What the strata with these names or paths did."""
        names = dict.fromkeys(Path(each).name for each in strata)
        return tuple(change for name in names for change in self._by_stratum.get(name, ()))

    @cached_property
    def _by_stratum(self) -> dict[str, list[Change]]:
        grouped = itertools.groupby(self.changes, lambda change: change.stratum)
        return {name: list(changes) for name, changes in grouped}

    def label_of(self, identifier: str, verb: str = "") -> Label:
        return Label(identifier, self._tags[identifier], verb)

    def repeated_by(self, text: str, closing: Collection[str] = ()) -> Line | None:
        """The open line that the text only says again, apart from those that are `closing`."""
        for change in (*self._worded(text), *self._worded(_QUOTED_ID.sub("", text))):
            line = self._lines[change.id]
            if line.closed is None and line.text == change.text and line.id not in closing:
                return line
        return None

    def _worded(self, text: str) -> list[Change]:
        for change in self.changes[self._indexed :]:
            if change.action in {"added", "reworded"}:
                self._by_wording.setdefault(wording(change.text), []).append(change)
        self._indexed = len(self.changes)
        return self._by_wording.get(wording(text), [])

    def has_said(self, text: str) -> bool:
        """Whether any line, open or closed, has had these words."""
        return bool(self._worded(text))

    def quoted_in(self, closing: str) -> Line | None:
        """The open line whose words a closing starts with.

        After a save with no restart, the agent knows the words of its new lines but not their ids.
        """
        for cut in (*_BEFORE_REASON.finditer(closing[:_LONGEST_QUOTE]), None):
            quote = closing[: cut.start() if cut else None].strip(' "“”「」')
            if line := self.repeated_by(quote):
                return line
        return None

    def _in_order(self, sources: list[Source]) -> list[Source]:
        """The numbered strata, and among them the earlier ones whose questions are carried."""
        numbered = sorted((each for each in sources if each.numbered), key=_place)
        earlier = sorted((each for each in sources if not each.numbered), key=_place)
        pinned = {name: each.order for each in reversed(numbered) for name in each.carries_from}
        for source in reversed(earlier):
            if source.bullets and source.name not in pinned:
                self.unpinned.append(source.name)
            if not source.mark:  # those after it are rescues and fragments
                break
        self.last_order = numbered[-1].order if numbered else 0
        mined = [
            replace(each, order=min(each.order, pinned.get(each.name, each.order + 1) - 1))
            for each in earlier
            if each.name in pinned or each.name in self.unpinned
        ]
        return sorted([*numbered, *mined], key=_place)

    def _apply(self, source: Source) -> None:
        """Closings go first, so that a note can close a question and add it as a decision."""
        for bullet in source.bullets:
            for identifier in bullet.closes:
                self._close_named(source, bullet, identifier)
        seen: dict[Label, str] = {}
        for bullet in source.bullets:
            if bullet.kind is None:
                continue
            label = bullet.labels[0] if bullet.labels else None
            if label and self._is_rewritten_copy(label, bullet.text, seen):
                label = None
            identifier = self._take(source, bullet.kind, bullet.text, label)
            if bullet.ticked:
                self._close(source, identifier, "[x]")

    def _is_rewritten_copy(self, label: Label, text: str, seen: dict[Label, str]) -> bool:
        """Whether the person copied a bullet of this note with its label, and changed its words."""
        return seen.setdefault(label, text) != text and self.repeated_by(text) is None

    def _take(self, source: Source, kind: Kind, text: str, label: Label | None) -> str:
        if label is None:
            if repeated := self.repeated_by(text):
                return repeated.id
            seed = (source.order if source.numbered else 0, wording(text))
            label = Label(_derived(*seed), tag_of(*seed))
        elif (number := int(label.id[1:])) < _FIRST_DERIVED:
            self.last_number = max(self.last_number, number)
        if identifier := self._by_label.get((label.id, label.tag)):
            line = self._lines[identifier]
            if label.verb == "reworded":
                line = replace(line, kind=kind, text=text, stratum=source.name)
                self._put(source, "reworded", line)
            elif label.verb == "reopened" and line.closed:
                self._put(source, "reopened", replace(line, closed=None))
            return identifier
        identifier = label.id
        if source.name in self._imported and int(identifier[1:]) < _FIRST_DERIVED:
            identifier = _derived(identifier, label.tag)
        while identifier in self._lines:
            identifier = _derived(identifier, label.tag)
        self._by_label[label.id, label.tag] = self._by_label[identifier, label.tag] = identifier
        self._tags[identifier] = label.tag
        self._put(source, "added", Line(identifier, kind, source.date, text, source.name))
        return identifier

    def _close_named(self, source: Source, bullet: Bullet, named: str) -> None:
        label = next((label for label in bullet.labels if label.id == named), None)
        if label:  # its line is gone if the person has deleted that bullet
            if identifier := self._by_label.get((label.id, label.tag)):
                self._close(source, identifier, bullet.text)
        elif named in self._lines:
            self._close(source, named, bullet.text)
        else:
            self.changes.append(Change("unknown", named, None, "", bullet.text, *_origin(source)))

    def _close(self, source: Source, identifier: str, why: str) -> None:
        if (line := self._lines[identifier]).closed is None:
            closing = Closing(source.date, why, source.name)
            self._put(source, "closed", replace(line, closed=closing))

    def _put(self, source: Source, action: Action, line: Line) -> None:
        self._lines[line.id] = line
        why = line.closed.why if line.closed else ""
        self.changes.append(Change(action, line.id, line.kind, line.text, why, *_origin(source)))


def tag_of(*seed: object) -> str:
    return f"{digest('tag', *seed) & 0xFFFF:04x}"


def _derived(*seed: object) -> str:
    return f"c{_FIRST_DERIVED + digest(*seed) % _DERIVED_IDS}"


def _place(source: Source) -> tuple[int, int, str]:
    return source.order, len(source.name), source.name  # note.md, note-2.md, note-10.md


def _origin(source: Source) -> tuple[dt.date, str, bool]:
    return source.date, source.name, source.by_person
