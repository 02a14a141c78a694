"""Find which rows hold each term of a query, with a bound on the rows that are scored.

A rare term is looked up in every row. A common one only adds to the rows that are candidates
already, and brings in the newest rows that hold all the common terms together.
"""

import heapq
import math
import sqlite3
from collections import defaultdict

import msgspec

from nezuban_memory.archive.scope import EVERYTHING, Scope, scope_sql

_COMMON = 2500  # rows
_MOST_POSTINGS = 6000
_MOST_COMMON_TERMS = 3
_NEWEST = 300
_SHORTLIST = 400
_LABEL_WEIGHT = 3
_PRESENCE = 0.5  # BM25+: a term counts for this much of its rarity, however long the text is


class Source(msgspec.Struct, frozen=True):
    """An index, the part of it that is meant, and a query for its rows' id, session and time."""

    index: str
    part: str
    rows: str


TURNS = Source("word_index", "found.rowid > 0", "SELECT id, session, time FROM turns")
NOTE_ROWS = "SELECT -id AS id, -id AS session, time FROM strata"
STRATA, LEDGER, CANDIDATES, DIARY, CARRIED = (
    Source(
        "word_index",
        f"found.rowid < 0 AND -found.rowid IN (SELECT id FROM strata WHERE kind = '{kind}')",  # noqa: S608
        NOTE_ROWS,
    )
    for kind in ("stratum", "ledger", "candidate", "diary", "carried")
)
TOOLS = Source(
    "tool_index",
    "1",
    "SELECT entries.id, session, turns.time FROM entries CROSS JOIN turns ON turns.id = turn",
)


class Postings(msgspec.Struct, frozen=True):
    """For the most promising rows: each term's score by row, and each row's session and time."""

    scores: dict[str, dict[int, float]]
    places: dict[int, tuple[int, float]]


def count_terms(conn: sqlite3.Connection, source: Source, terms: list[str]) -> dict[str, int]:
    """How many rows of the source's whole index hold each term."""
    finder = _Finder(conn, source, EVERYTHING)
    return {term: finder.count(term) for term in terms}


def find_postings(  # noqa: PLR0913 - the last one only saves work
    conn: sqlite3.Connection,
    source: Source,
    terms: list[str],
    scope: Scope,
    limit: int,
    *,
    counts: dict[str, int] | None = None,
) -> Postings:
    """Score the rows that hold the terms. Sources in one index can share their `counts`."""
    finder = _Finder(conn, source, scope)
    counts = counts or count_terms(conn, source, terms)
    scores = {}
    room = _MOST_POSTINGS
    common = []
    for term in sorted(filter(counts.get, terms), key=counts.__getitem__):
        room -= counts[term]
        if counts[term] < _COMMON and room >= 0:
            scores[term] = finder.score(term, counts[term])
        else:
            common.append(term)
    if common := common[:_MOST_COMMON_TERMS]:
        newest = max(_NEWEST, limit)
        candidates = set(finder.newest(common, newest)).union(*scores.values())
        if len(candidates) < newest:
            candidates.update(row for term in common for row in finder.newest([term], newest))
        scores |= {term: finder.score(term, counts[term], list(candidates)) for term in common}
    totals: dict[int, float] = defaultdict(float)
    for by_row in scores.values():
        for row, score in by_row.items():
            totals[row] += score
    best = heapq.nlargest(max(_SHORTLIST, limit), zip(totals.values(), totals, strict=True))
    places = finder.places([row for _, row in best])
    return Postings(
        {term: {row: of[row] for row in of.keys() & places.keys()} for term, of in scores.items()},
        places,
    )


class _Finder:
    """The queries. Their text is put together from this module's constants alone."""

    def __init__(self, conn: sqlite3.Connection, source: Source, scope: Scope) -> None:
        self._conn = conn
        self._source = source
        where, self._values = scope_sql(conn, scope)
        join = f"CROSS JOIN ({source.rows}) AS turns ON turns.id = found.rowid"
        self._from = (
            f"FROM {source.index} AS found {join if scope != EVERYTHING else ''}"
            f" WHERE {where} AND {source.part} AND {source.index} MATCH ?"
        )
        first, last = (
            conn.execute(f"SELECT {end}(id) FROM {source.index}_docsize").fetchone()[0] or 0  # noqa: S608
            for end in ("min", "max")
        )
        self._last: int = max(last, 0)
        self._size: int = self._last - min(first, 0)  # near enough, and quicker than a count

    def count(self, term: str) -> int:
        """The rows that hold the term. Above `_COMMON` it is judged from how close they lie."""
        count, oldest = self._conn.execute(
            f"SELECT count(*), min(rowid) FROM (SELECT rowid FROM {self._source.index}(?)"  # noqa: S608
            f" ORDER BY rowid DESC LIMIT {_COMMON})",
            (f'"{term}"',),
        ).fetchone()
        if count < _COMMON or oldest <= 0:
            return int(count)
        return int(count * self._last / (self._last - oldest + 1))

    def newest(self, terms: list[str], count: int) -> list[int]:
        rows = self._conn.execute(
            f"SELECT found.rowid {self._from} ORDER BY found.rowid DESC LIMIT ?",
            (*self._values, " AND ".join(f'"{term}"' for term in terms), count),
        )
        return [row for (row,) in rows]

    def score(self, term: str, count: int, among: list[int] | None = None) -> dict[int, float]:
        floor = _PRESENCE * math.log(1 + (self._size - count + 0.5) / (count + 0.5))
        query = (
            f"SELECT found.rowid, ? - bm25({self._source.index}, 1, {_LABEL_WEIGHT}) {self._from}"
        )
        values = [floor, *self._values, f'"{term}"']
        if among is not None:
            # The lower bound lets the index skip the older rows, which the list alone does not.
            query += " AND found.rowid >= ? AND +found.rowid IN (SELECT value FROM json_each(?))"
            values += [min(among, default=0), msgspec.json.encode(among).decode()]
        return dict(self._conn.execute(query, values))

    def places(self, rows: list[int]) -> dict[int, tuple[int, float]]:
        found = self._conn.execute(
            f"SELECT * FROM ({self._source.rows}) WHERE id IN (SELECT value FROM json_each(?))",  # noqa: S608
            (msgspec.json.encode(rows).decode(),),
        )
        return {row: (session, time) for row, session, time in found}
