"""Where a query's words stand in a text, so that a page can show and mark them."""

import itertools
import re
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from functools import lru_cache

from nezuban_memory.archive.terms import CJK, fold, query_terms

Span = tuple[int, int]

_WORD = re.compile(rf"[^\W_{CJK}]+")
_IS_CJK = re.compile(f"[{CJK}]")
_HIRAGANA = re.compile("[\u3041-\u3096]+")
_LETTER = re.compile(".[\u0300-\u036f\u3099\u309a\uff9e\uff9f]*", re.DOTALL)  # with its accents


def query_spans(text: str, query: str) -> list[Span]:
    """The stretches that a search matches: in any case and width, and by English stems."""
    folded = fold(text)
    by_term = _by_term(folded, query)
    # A long query's lone kanji and pairs of hiragana are everywhere.
    if any(len(term) > 1 and _IS_CJK.match(term) for term in by_term):
        by_term = {t: spans for t, spans in by_term.items() if len(t) > 1 or not _IS_CJK.match(t)}
    spans = _joined(folded, itertools.chain(*by_term.values()))
    telling = [span for span in spans if not _HIRAGANA.fullmatch(folded, *span)]
    return _unfolded(text, telling or spans, fold)


def literal_spans(text: str, words: Sequence[str], folding: Callable[[str], str]) -> list[Span]:
    """The stretches that equal one of the words, once `folding` is applied to both."""
    folded = folding(text)
    spans = (span for word in words for span in _places(folded, folding(word)))
    return _unfolded(text, _joined(folded, spans), folding)


def best_text(texts: Sequence[str], query: str) -> int:
    """The place of the first text that holds the most of the query. A rare word counts most."""
    held = [set(_by_term(fold(text), query)) for text in texts]
    spread = {term: sum(term in each for each in held) for term in set[str]().union(*held)}
    worths = [sum(1 / spread[term] for term in sorted(each)) for each in held]
    return worths.index(max(worths))


def _by_term(folded: str, query: str) -> dict[str, list[Span]]:
    terms = query_terms(query)
    found = {term: list(_places(folded, term)) for term in terms if _IS_CJK.match(term)}
    if spelt := [term for term in terms if term not in found and " " not in term]:
        # Stemming and the loss of accents leave a plain word's first letter alone.
        initials = {term[0] for term in spelt}
        plain = all(map(str.isascii, initials))
        words = [
            word
            for word in _WORD.finditer(folded)
            if not plain or word[0][0] in initials or not word[0][0].isascii()
        ]
        for term, forms in _forms(tuple(spelt), frozenset(word[0] for word in words)).items():
            found[term] = [word.span() for word in words if word[0] in forms]
    return {term: spans for term, spans in found.items() if spans}


@lru_cache(maxsize=64)
def _forms(terms: tuple[str, ...], words: frozenset[str]) -> dict[str, set[str]]:
    """For each term, the words that the archive's tokenizer takes for it."""
    if not words:
        return {}
    with closing(sqlite3.connect(":memory:")) as conn:
        conn.execute(
            "CREATE VIRTUAL TABLE words USING fts5"
            " (word, tokenize = 'porter unicode61 remove_diacritics 2')"
        )
        conn.executemany("INSERT INTO words VALUES (?)", ((word,) for word in words))
        query = "SELECT word FROM words WHERE words MATCH ?"
        return {term: {word for (word,) in conn.execute(query, (f'"{term}"',))} for term in terms}


def _places(text: str, word: str) -> Iterator[Span]:
    place = text.find(word)
    while place >= 0:
        yield place, place + len(word)
        place = text.find(word, place + 1)


def _joined(text: str, spans: Iterable[Span]) -> list[Span]:
    """In order. Those that overlap, or that one space or sign parts, become one."""
    joined: list[Span] = []
    for start, end in sorted(spans):
        if joined and start - joined[-1][1] < 2 and text[joined[-1][1] : start] in " -._/":
            joined[-1] = joined[-1][0], max(joined[-1][1], end)
        else:
            joined.append((start, end))
    return joined


def _unfolded(text: str, spans: list[Span], folding: Callable[[str], str]) -> list[Span]:
    """Spans of the folded text as spans of the text, whose letters may be fewer or more."""
    if text.isascii() or not spans:
        return spans
    letters = [each.span() for each in _LETTER.finditer(text) for _ in folding(each[0])]
    last = len(letters) - 1
    return _joined(
        text, ((letters[min(a, last)][0], letters[min(b - 1, last)][1]) for a, b in spans)
    )
