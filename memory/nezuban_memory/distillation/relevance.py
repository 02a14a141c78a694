"""Choose the tastes that go with a message. They must share a whole word that is not everyday.

Search takes any shared term, because a person or a model then judges. Here nobody does.
"""

import itertools
import re
import sqlite3
from collections.abc import Iterator

from nezuban_memory.archive.terms import fold, query_terms
from nezuban_memory.budget import shorten
from nezuban_memory.distillation.everyday_words import (
    is_everyday,
    is_subject_pair,
    without_everyday_kanji,
)
from nezuban_memory.distillation.matching import ranked, telling_terms
from nezuban_memory.distillation.preference_kinds import guess_kind

_LONGEST_MESSAGE = 2000
_MOST_CHECKED = 200
_KANJI = "\u3005\u3400-\u9fff"
_KATAKANA = "[ァ-ヺ][ァ-ヺー]+"
_JAPANESE = f"[{_KANJI}〆ぁ-ゖァ-ヺー]+"
# What a Japanese taste is about, where that is too short for a pair of kanji: 猫, 釣り, うどん.
_SUBJECT = (
    f"((?<![{_KANJI}])[{_KANJI}](?:[いりみきしえけ][{_KANJI}]?)?|[ぁ-ゖー]{{2,}}?)(?:もの|料理)?"
    "(?:[がはをも](?:一番|とても)?(?:大?[好嫌]|苦手|飼|食べ|飲)|好き|嫌い|派)"
)
_NO_SUBJECT = "(?:[のるうくすたてでにとい]|こと|もの|ほう|とき|だけ)$"
_SERVED = """
    SELECT text, category, kind FROM preferences WHERE id = ?1 AND NOT waiting
    AND NOT EXISTS (SELECT 1 FROM changes WHERE replaces = ?1 AND state = 'waiting')
"""


def relevant_tastes(conn: sqlite3.Connection, message: str, limit: int) -> list[int]:
    """Best first. Ways of working are told anyway, and one whose reversal waits is withheld."""
    return list(itertools.islice(_relevant(conn, fold(shorten(message, _LONGEST_MESSAGE))), limit))


def _relevant(conn: sqlite3.Connection, message: str) -> Iterator[int]:
    message = without_everyday_kanji(message)
    sure = ranked(conn, _whole_words(message))
    yield from (number for number, _ in _tastes(conn, sure))
    japanese = re.sub(_KATAKANA, _unless_everyday, " ".join(re.findall(_JAPANESE, message)))
    parts = [term for term in telling_terms(japanese) if not re.fullmatch(f"[{_KANJI}]{{2}}", term)]
    seen = set(sure)
    others = [number for number in ranked(conn, parts) if number not in seen]
    for number, text in _tastes(conn, others):
        if _shares_katakana(fold(text), japanese) or _names_subject(fold(text), message):
            yield number


def _tastes(conn: sqlite3.Connection, numbers: list[int]) -> Iterator[tuple[int, str]]:
    for number in numbers[:_MOST_CHECKED]:
        for text, category, kind in conn.execute(_SERVED, (number,)).fetchall():
            if (kind or guess_kind(text, category)) == "taste":
                yield number, text


def _whole_words(message: str) -> list[str]:
    """The terms that are a match wherever the index has them."""
    spaced = re.sub(_JAPANESE, " . ", message)
    # A text of stop words alone would keep them as its terms, so an everyday word goes with it.
    words = [term for term in query_terms(f"{spaced} ok") if " " not in term]
    terms = [word for word in words if len(word) > 1 and not (word.isdigit() or is_everyday(word))]
    told = set(words)
    terms += [
        f"{first} {second}"
        for first, second in re.findall(r"\b(?=([a-z]+) ([a-z]+))", spaced)
        if first in told and is_subject_pair(first, second)
    ]
    for run in re.findall(f"[{_KANJI}]{{2,}}", message):
        terms += [first + second for first, second in itertools.pairwise(run)]
    return list(dict.fromkeys(terms))


def _unless_everyday(word: re.Match[str]) -> str:
    return " " if is_everyday(word[0]) else word[0]


def _shares_katakana(taste: str, message: str) -> bool:
    """The same word, or one end of a compound: コーヒー in ブラックコーヒー, not パン in パンダ."""
    ours = [word.removesuffix("ー") for word in re.findall(_KATAKANA, taste)]
    theirs = {word.removesuffix("ー") for word in re.findall(_KATAKANA, message)}
    for pair in itertools.product(ours, theirs):
        short, long = sorted(pair, key=len)
        compound = len(short) >= 3 and len(long) - len(short) >= 3 and not is_everyday(short)
        if short == long or (compound and (long.startswith(short) or long.endswith(short))):
            return True
    return False


def _names_subject(taste: str, message: str) -> bool:
    """Whether what the taste is about stands in the message as a word of its own."""
    for found in re.finditer(_SUBJECT, taste):
        word = found[1]
        if word[0] > "ゖ":
            if word in "方事物時人的式":
                continue
            ending = "(?![ぁ-ゖ])|(?=[がはをものにとでやかだっ])" if len(word) == 1 else ""
            pattern = f"(?<![{_KANJI}〆\\d]){word}(?![{_KANJI}〆])(?:{ending})"
        else:
            if found.start():  # the run begins with the ending of the word before it
                word = re.sub("^(?:.?[いな]|[のはでにと])", "", word)
            if len(word) < 2 or re.search(_NO_SUBJECT, word):
                continue
            pattern = word if len(word) > 2 else f"{word}(?:(?![ぁ-ゖ])|(?=[がはをもにで]))"
        if word in message and re.search(pattern, message):  # compiling one takes milliseconds
            return True
    return False
