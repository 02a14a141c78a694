"""Rank rows by their own words, their neighbours', their session's, and a date in the query."""

import heapq
import re
from collections import Counter, defaultdict
from datetime import date, datetime, tzinfo

from nezuban_memory.archive.terms import fold
from nezuban_memory.dates import parse_date
from nezuban_memory.lookup.postings import Postings

_NEIGHBOUR = 0.5  # what a term counts for when only the turn before or after has it
_SESSION = 0.5  # ... and when any turn of the session has it
_REPEAT = 0.9  # each further hit from one session counts for this much of the one before
_IN_MONTH = 1.4
_NEAR_DAY = 1.8
_DAYS_NEAR = 3
_MONTHS = "january february march april may june july august september october november december"


def rank(postings: Postings, query: str, zone: tzinfo, limit: int) -> list[tuple[float, int]]:
    """The best rows with their scores. Of two that are equal, the newer comes first."""
    places = postings.places
    totals: dict[int, float] = defaultdict(float)
    by_session: dict[int, float] = defaultdict(float)
    for scores in postings.scores.values():
        best: dict[int, float] = {}
        spread = dict(scores)
        for row, score in scores.items():
            session = places[row][0]
            best[session] = max(score, best.get(session, 0))
            for other in (row - 1, row + 1):
                if other in places and places[other][0] == session:
                    spread[other] = max(spread.get(other, 0), _NEIGHBOUR * score)
        for row, score in spread.items():
            totals[row] += score
        for session, score in best.items():
            by_session[session] += score
    day, month = parse_date(query), _month(query)
    ranked = []
    for row, (session, time) in places.items():
        score = totals[row] + _SESSION * by_session[session]
        if day or month:
            score *= _timeliness(datetime.fromtimestamp(time, zone).date(), day, month)
        ranked.append((score, time, row))
    seen: Counter[int] = Counter()
    varied = []
    for score, time, row in sorted(ranked, reverse=True):
        varied.append((score * _REPEAT ** min(seen[places[row][0]], 3), time, row))
        seen[places[row][0]] += 1
    return [(score, row) for score, _, row in heapq.nlargest(limit, varied)]


def _month(query: str) -> tuple[int, int | None] | None:
    """The month that the query names, and its year if that is given."""
    text = fold(query)
    year = re.search(r"(?<!\d)(?:19|20)\d\d(?!\d)", text)
    words = set(re.findall("[a-z]+", text)) - (set() if year or "in may" in text else {"may"})
    named = [number for number, name in enumerate(_MONTHS.split(), 1) if name in words]
    named += map(int, re.findall(r"(?<!\d)(\d\d?)月", text))
    return (named[0], int(year[0]) if year else None) if named else None


def _timeliness(when: date, day: date | None, month: tuple[int, int | None] | None) -> float:
    if day and abs((when - day).days) <= _DAYS_NEAR:
        return _NEAR_DAY
    return _IN_MONTH if month in {(when.month, when.year), (when.month, None)} else 1
