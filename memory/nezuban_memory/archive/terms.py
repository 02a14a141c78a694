"""Turn text into index terms, and a person's query into terms to look for.

SQLite splits at spaces and stems English. Chinese, Japanese and Korean have no spaces, so their
runs are indexed as overlapping pairs and as single characters, which needs no dictionary.
"""

import operator
import re
import unicodedata
from functools import cache

CJK = "\u3005\u3041-\u3096\u30a1-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7a3\U00020000-\U0003134f"
_SIGNS = re.compile(r"(?:\+\+|#)(?<![^a-z]#)(?<![^a-z]\+\+)(?<!^#)(?<!^\+\+)(?![a-z])")
STOP_WORDS = """
a about after all also am an and any are as at be been before being both but by can could d did do
does doing for from had has have having he her hers him his how i if in into is it its ll m me my
of on or our re s she should so some such t than that the their them then there these they this
those to ve was we were what when where which while who whom whose why will with would you your
"""
_MOST_TERMS = 128


def fold(text: str) -> str:
    return unicodedata.normalize("NFKC", text).lower()


def index_text(text: str) -> str:
    text = spell_signs(fold(text))
    return text if text.isascii() else _runs().sub(_spread, text)


def query_terms(query: str) -> list[str]:
    """Each term holds only letters, digits and spaces, so that none is ever FTS syntax."""
    text = spell_signs(fold(query))
    terms = []
    if not text.isascii():
        for run in _runs().findall(text):
            terms += pairs(run) or [run]
            terms += [letter for letter in run if letter >= "\u3400"]
        text = _runs().sub(" ", text)
    stop_words = set(STOP_WORDS.split())
    common = []
    for chunk in text.split():
        words = _words(chunk)
        terms += [word for word in words if word not in stop_words]
        common += words
        if len(words) > 1 and not re.search("['’]", chunk):
            terms.append(" ".join(words))  # a-b and a.py count most where they stand together
    return list(dict.fromkeys(terms or common))[:_MOST_TERMS]


def _words(chunk: str) -> list[str]:
    kept = (c if unicodedata.category(c)[0] in "LNM" else " " for c in chunk)
    return "".join(kept).split()


@cache
def _runs() -> re.Pattern[str]:
    return re.compile(f"[{CJK}]+")


def spell_signs(text: str) -> str:
    """Keep C++ and C# apart from C."""
    if "++" not in text and "#" not in text:
        return text
    return _SIGNS.sub(lambda sign: "sharp " if sign[0] == "#" else "plusplus ", text)


def pairs(run: str) -> list[str]:
    return list(map(operator.add, run, run[1:]))


def _spread(found: re.Match[str]) -> str:
    return f" {' '.join(pairs(found[0]))} {' '.join(found[0])} "
