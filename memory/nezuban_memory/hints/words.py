"""Split a prompt into the words that memory is searched for, and find them again in a text."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from nezuban_memory.archive.terms import STOP_WORDS, fold, pairs, spell_signs
from nezuban_memory.hints.vocabulary import is_chore_word, is_filler, is_listed, plain_forms

_END = 300  # of a long prompt, this many characters are read at each end
_MOST_WORDS = 16
_MOST_WORDS_OF_PASTE = 10
_LONGEST_WORD = 40
_LONE_NOUN = 0.6
_LONE_STEM = 0.3
# Negated, because a class of all kanji takes long to compile. Scripts with spaces end at U+1FFF.
_SPACED = r"[^\W_\u2000-\U0010ffff]+"
_RUNS = re.compile(rf"({_SPACED})|([ァ-ヺー]{{2,}})|([^\W\0-\u3004\u3006-\u33ff]+)")
_SPACED_OR_BREAK = re.compile(rf"{_SPACED}|\n")
_ACCENTS = re.compile("[\u0300-\u036f]")
_OKURIGANA = re.compile("(?![のはがをにともでへ]|や[^しす]|って|から)[ぁ-ゖ]")
_SUFFIX = re.compile(r"(?<=\w{4})(?:ation|ion|ment|ness|ful|ity|ive|al|e|y)$")
_STOP_WORDS = STOP_WORDS.replace("\n", " ")


class Word(NamedTuple):
    """`term` is for the index, and `needles` are for a text that `searchable` has prepared.

    `share` is under 1 for a part of a word, such as one pair of kanji in a compound. A `chore`
    word says little of the subject: it is listed as such, or is the one kanji of a verb.
    """

    term: str
    needles: tuple[str, ...]
    share: float
    chore: bool

    def is_in(self, text: str) -> bool:
        return any(map(text.__contains__, self.needles))


def prompt_ends(prompt: str) -> str:
    """A request stands before or after what was pasted, so the middle is left out."""
    ends = prompt if len(prompt) <= 2 * _END else f"{prompt[:_END]}\n{prompt[-_END:]}"
    return fold(ends)[: 4 * _END]  # folding can turn one character into eighteen


def prompt_words(text: str) -> list[Word]:
    """The words of `prompt_ends`, each once. Of too many, those nearest to an end are kept."""
    words = list({word.needles: word for word in _words(spell_signs(text))}.values())
    most = _MOST_WORDS if len(text) <= 2 * _END else _MOST_WORDS_OF_PASTE
    if len(words) > most:
        words = [word for word in words if not word.chore]
    if len(words) > most:
        del words[most // 2 : -most // 2]
    return words


def searchable(lines: list[str]) -> list[str]:
    """Each line in the form in which a word's needles can be found."""
    text = spell_signs(fold("\n".join(lines)))
    spaced = _unaccented(f" {' '.join(_SPACED_OR_BREAK.findall(text))} ").split("\n")
    if text.isascii():
        return spaced
    return [f"{a}|{b.replace(' ', '|')}" for a, b in zip(spaced, text.split("\n"), strict=True)]


def _unaccented(text: str) -> str:
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFD", text)))


def _words(text: str) -> Iterator[Word]:
    for run in _RUNS.finditer(text):
        spaced, katakana, kanji = run.groups()
        if spaced:
            yield from _spaced_word(_unaccented(spaced))
        elif katakana:
            yield from _katakana_words(katakana[:_LONGEST_WORD])
        else:
            inflected = _OKURIGANA.match(text, run.end()) is not None
            yield from _kanji_words(kanji, inflected=inflected)


def _spaced_word(word: str) -> Iterator[Word]:
    if not 1 < len(word) <= _LONGEST_WORD or f" {word} " in _STOP_WORDS or is_filler(word):
        return
    if not word.isalpha():
        yield Word(word, (f" {word} ",), 1, chore=word.isdigit() and len(word) < 3)
        return
    # The index holds Porter stems. The start of a long word is near enough to find it again.
    root = min((form for form in plain_forms(word) if len(form) > 2), key=len, default=word)
    root = _SUFFIX.sub("", root)
    if len(root) > 3:
        needles: tuple[str, ...] = (f" {root}",)
    else:
        forms = (root, f"{root}s", f"{root}e", f"{root}es", f"{root}ed", f"{root}ing", word)
        needles = (*(f" {form} " for form in dict.fromkeys(forms)), f" {root}{root[-1]}")
    yield Word(word, needles, 1, is_chore_word(word))


def _katakana_words(run: str) -> Iterator[Word]:
    """テストデータベース is split, but not ログイン, whose rest is too short to be a word."""
    parts = list(_split_known(run))
    if any(len(part) < 4 and not known for part, known in parts):
        parts = [(run, False)]
    for part, known in parts:
        short = part.removesuffix("ー") if len(part) > 3 else part  # サーバー is also サーバ
        yield Word(" ".join(pairs(short)), (short,), 1, known)


def _kanji_words(run: str, *, inflected: bool) -> Iterator[Word]:
    for part, known in [(run, is_chore_word(run))] if len(run) == 1 else _split_known(run):
        if is_filler(part):
            continue
        if len(part) == 1:
            noun = part == run and not inflected
            yield Word(part, (part,), _LONE_NOUN if noun else _LONE_STEM, known or not noun)
        for pair in pairs(part):
            yield Word(pair, (pair,), len(part) / 2 / (len(part) - 1), known)


def _split_known(run: str) -> Iterator[tuple[str, bool]]:
    """The listed words in a run, longest first, and the stretches between them."""
    start = place = 0
    while place < len(run):
        parts = (run[place:end] for end in range(min(len(run), place + 8), place + 1, -1))
        if known := next((part for part in parts if is_listed(part)), ""):
            if start < place:
                yield run[start:place], False
            yield known, True
            start = place + len(known)
        place += len(known) or 1
    if start < len(run):
        yield run[start:], False
