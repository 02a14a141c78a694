"""Find the preferences that a text touches, at a cost that does not grow with their number."""

import itertools
import math
import sqlite3
from collections import defaultdict
from collections.abc import Sequence

from nezuban_memory.archive.terms import query_terms
from nezuban_memory.budget import shorten

_ROWS_PER_TERM = 150
_MOST_TERMS = 64
_LONGEST_QUERY = 2000
# Every preference is put in such words, and every Japanese sentence has such endings.
_EMPTY = """
like likes liked love loves dislike dislikes hate hates prefer prefers enjoy enjoys want wants
person user not no don very really just more most much please let get make use
好 嫌 好き 嫌い が好 を好 は好 が嫌 好む 好み きだ きで 苦 苦手 が苦 本人
です ます でし した して てい いる いま ある あり ない なる する った って こと もの から
たい ので のが のは のを には では とが れる られ この その だと よう
"""


def match(conn: sqlite3.Connection, text: str, limit: int, *, waiting: bool = False) -> list[int]:
    """Best first. Rare words count most; a common word reaches its newest preferences only."""
    query = "SELECT 1 FROM preferences WHERE id = ? AND waiting <= ?"
    rows = ranked(conn, telling_terms(text))
    allowed = (row for row in rows if conn.execute(query, (row, waiting)).fetchone())
    return list(itertools.islice(allowed, limit))


def ranked(conn: sqlite3.Connection, terms: Sequence[str]) -> list[int]:
    """The preferences that hold any of the terms, best first."""
    scores = _scores(conn, terms)
    return sorted(scores, key=lambda row: (-scores[row], -row))


def telling_terms(text: str) -> list[str]:
    empty = set(_EMPTY.split())
    return [term for term in query_terms(shorten(text, _LONGEST_QUERY)) if term not in empty]


def _scores(conn: sqlite3.Connection, terms: Sequence[str]) -> dict[int, float]:
    (newest,) = conn.execute("SELECT coalesce(max(id), 0) FROM preferences").fetchone()
    found: dict[str, set[int]] = {}
    weights: dict[str, float] = {}
    for term in terms[:_MOST_TERMS]:
        if rows := _having(conn, term):
            count: float = len(rows)
            if count == _ROWS_PER_TERM:  # how far back these reach tells how common it is
                count *= newest / (newest - rows[-1] + 1)
            found[term], weights[term] = set(rows), math.log(1 + newest / count)
    common = sorted((t for t in found if len(found[t]) == _ROWS_PER_TERM), key=weights.__getitem__)
    if len(common) > 1:
        both = _having(conn, *common[-2:])
        for term in common[-2:]:
            found[term].update(both)
    scores: dict[int, float] = defaultdict(float)
    for term, holders in found.items():
        for row in holders:
            scores[row] += weights[term]
    return scores


def _having(conn: sqlite3.Connection, *terms: str) -> list[int]:
    rows = conn.execute(
        "SELECT rowid FROM preference_index WHERE words MATCH ? ORDER BY rowid DESC LIMIT ?",
        (" AND ".join(f'"{term}"' for term in terms), _ROWS_PER_TERM),
    )
    return [row for (row,) in rows]
