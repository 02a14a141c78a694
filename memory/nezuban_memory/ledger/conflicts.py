"""Find the confirmed entries that share a subject with a candidate, and may conflict with it."""

from collections import Counter
from collections.abc import Sequence

from nezuban_memory.archive.terms import query_terms
from nezuban_memory.ledger.entries import Entry

_MOST = 3
_LEAST_SHARE = 0.15
_STEM = 5


def near_entries(
    candidates: Sequence[Entry], confirmed: Sequence[Entry]
) -> dict[int, tuple[Entry, ...]]:
    """For each id, the entry that it would change, then those that share its rarer words."""
    terms = {entry: _terms(entry) for entry in confirmed} if candidates else {}
    spread = Counter(term for each in terms.values() for term in each)
    return {candidate.id: _nearest(candidate, terms, spread) for candidate in candidates}


def _nearest(
    candidate: Entry, terms: dict[Entry, set[str]], spread: Counter[str]
) -> tuple[Entry, ...]:
    own = _terms(candidate)
    scored = []
    for entry, theirs in terms.items():
        shared = sum(spread[term] ** -0.5 for term in own & theirs)
        share = shared / max(1, min(len(own), len(theirs)))
        if entry.id in {candidate.replaces, candidate.removes}:
            share = 2
        if share >= _LEAST_SHARE:
            scored.append((share, entry))
    return tuple(entry for _, entry in sorted(scored, key=lambda pair: -pair[0])[:_MOST])


def _terms(entry: Entry) -> set[str]:
    """Pairs of hiragana are mostly grammar, which any two sentences share."""
    terms = query_terms(f"{entry.title} {entry.content}")
    return {
        term.removesuffix("s")[:_STEM]
        for term in terms
        if not all("\u3041" <= letter <= "\u3096" for letter in term)
    }
