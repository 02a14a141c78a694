"""The rows of the word index that are worth reading for a prompt, at a bounded cost.

`search` has SQLite score each row, which reads a page for each. Here only row numbers are read, and
a word counts by its rarity alone.
"""

import json
import math
import sqlite3
from collections import defaultdict
from collections.abc import Collection
from datetime import tzinfo
from typing import NamedTuple

from nezuban_memory.hints.gate import Gate, rarity
from nezuban_memory.hints.words import Word
from nezuban_memory.lookup.postings import NOTE_ROWS, TURNS, Postings
from nezuban_memory.lookup.ranking import rank

_COMMON = 1000  # rows
_MOST_POSTINGS = 2500
_MOST_COMMON_WORDS = 3
_NEWEST = 50
_TURNS_RANKED = 80
_NOTES_RANKED = 40
_CHORE_WORD = 0.7
_LONG_ROW = 200  # terms
_DOUBT = 0.2  # for each doubling above that


class Lead(NamedTuple):
    """A row. `own` is the weight of its words, and `score` adds its neighbours and its date."""

    row: int
    score: float
    own: float


class _Holders(NamedTuple):
    """How many rows hold a word, and the newest of them as JSON, which is smaller than a list."""

    total: int
    newest: str


class Shortlist:
    """The words of one prompt, looked up. Turns have positive rows, and all else negative ones."""

    def __init__(self, conn: sqlite3.Connection, gate: Gate, zone: tzinfo) -> None:
        self._conn = conn
        self._prompt, words = gate.text, gate.words
        self._zone = zone
        self._turns, self.notes = conn.execute(
            "SELECT (SELECT coalesce(max(id), 0) FROM turns), (SELECT count(*) FROM strata)"
        ).fetchone()
        self.rows: int = self._turns + self.notes
        self._in_turns = {word: self._holders(_phrase(word), turns=True) for word in words}
        self._in_notes = {word: self._holders(_phrase(word), turns=False) for word in words}
        self.rarities = {
            word: rarity(count, self.rows)
            for word in words
            if (count := self._in_turns[word].total + self._in_notes[word].total)
        }
        self.weights = {
            word: word.share * rare * (_CHORE_WORD if word.chore else 1)
            for word, rare in self.rarities.items()
        }

    def leads(
        self, apart: Collection[int], barred: Collection[int] = (), *, turns: bool
    ) -> tuple[list[Lead], list[Lead]]:
        """The best of the rows `apart`, and the best of the others."""
        postings = self._postings(turns=turns)
        own = self._totals(postings)
        for row in barred:
            own.pop(row, None)
        inside = {row: own.pop(row) for row in apart if row in own}
        return self._ranked(inside, postings), self._ranked(own, postings)

    def _totals(self, postings: dict[Word, list[int]]) -> dict[int, float]:
        totals: dict[int, float] = defaultdict(float)
        for word, rows in postings.items():
            weight = self.weights[word]
            for row in rows:
                totals[row] += weight
        return totals

    def _ranked(self, own: dict[int, float], postings: dict[Word, list[int]]) -> list[Lead]:
        if not own:
            return []
        turns = next(iter(own)) > 0
        table, most = (TURNS.rows, _TURNS_RANKED) if turns else (NOTE_ROWS, _NOTES_RANKED)
        best = sorted(sorted(own, reverse=not turns), key=own.__getitem__)[-most:]  # newest last
        found = self._conn.execute(
            f"{table} WHERE rowid IN (SELECT value FROM json_each(?))",  # noqa: S608
            (json.dumps(list(map(abs, best))),),
        )
        places = {row: (session, time) for row, session, time in found}
        kept = set(places)
        scores = {
            word.term: dict.fromkeys(kept.intersection(rows), self.weights[word])
            for word, rows in postings.items()
        }
        ranked = rank(Postings(scores, places), self._prompt, self._zone, most)
        sizes = self._conn.execute(
            "SELECT id, sz FROM word_index_docsize WHERE id IN (SELECT value FROM json_each(?))",
            (json.dumps(best),),
        )
        doubts = {row: _doubt(size) for row, size in sizes}
        leads = (Lead(row, score, own[row]) for score, row in ranked)
        return sorted(leads, key=lambda lead: -lead.score / doubts[lead.row])

    def _postings(self, *, turns: bool) -> dict[Word, list[int]]:
        """All rows of the rare words. A common word is looked for only beside others."""
        holders = self._in_turns if turns else self._in_notes
        postings = {}
        common = []
        room = _MOST_POSTINGS
        for word in sorted(self.weights, key=lambda word: holders[word].total):
            total, newest = holders[word]
            room -= total
            if total >= _COMMON or room < 0:
                common.append(word)
            elif total:
                postings[word] = json.loads(newest)
        common = sorted(common, key=self.weights.__getitem__)[-_MOST_COMMON_WORDS:]
        if common:
            rare = " OR ".join(map(_phrase, postings))
            together = self._newest(" AND ".join(map(_phrase, common)), _NEWEST, turns=turns)[2]
            for word in common:
                query = f"{_phrase(word)} AND ({rare})"
                beside = self._newest(query, _COMMON, turns=turns)[2] if rare else "[]"
                postings[word] = list({*json.loads(beside), *json.loads(together)})
        return postings

    def _holders(self, query: str, *, turns: bool) -> _Holders:
        """Above `_COMMON`, the turns that hold a word are judged from how close they lie."""
        count, oldest, rows = self._newest(query, _COMMON, turns=turns)
        if count == _COMMON and turns:
            count = count * self._turns // (self._turns - oldest + 1)
        return _Holders(count, rows)

    def _newest(self, query: str, limit: int, *, turns: bool) -> tuple[int, int, str]:
        part = "rowid > 0 ORDER BY rowid DESC" if turns else "rowid < 0 ORDER BY rowid"
        count, least, rows = self._conn.execute(
            "SELECT count(*), min(rowid), json_group_array(rowid)"  # noqa: S608
            f" FROM (SELECT rowid FROM word_index(?) WHERE {part} LIMIT ?)",
            (query, limit),
        ).fetchone()
        return count, least, rows


def _doubt(size: bytes) -> float:
    """A long row may hold the words far apart, so it is read later. `size` is FTS5's varint."""
    terms = 0
    for byte in size:
        terms = terms << 7 | byte & 0x7F
        if byte < 0x80:
            break
    return 1 + _DOUBT * math.log2(max(1, terms / _LONG_ROW))


def _phrase(word: Word) -> str:
    """A term holds only letters, digits and spaces, so that it is never syntax."""
    return f'"{word.term}"'
