"""Cut from a remembered text the sentences that bear most on a prompt."""

import heapq
import math
import re
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from nezuban_memory.budget import units
from nezuban_memory.controls import without_controls
from nezuban_memory.hints.words import Word, searchable
from nezuban_memory.prompts.fence import disarm

_COST = 0.01  # the weight that each character of an excerpt must earn
_NEEDS_ANSWER = 200  # characters
_NEEDS_QUESTION = 120
_STRETCH = 700  # characters
_MOST_STRETCHES = 2
_BREAKS = ("\n", "。", ". ", " ")
_SENTENCE = re.compile(
    r"\S.{0,239}?(?:[.!?](?=\s)|[。！？]|$)|\S.{119,239}(?=\s)|\S.{0,239}", re.MULTILINE
)


class Part(NamedTuple):
    """A stretch of the message with that number, and whether it begins and ends the message."""

    text: str
    message: int
    first: bool
    last: bool


class Sentence(NamedTuple):
    """As a `Part`. `gap` joins it to the sentence before, and `size` is the room that it takes."""

    text: str
    message: int
    gap: str
    size: int
    first: bool
    last: bool


class Span(NamedTuple):
    """The sentences from `start` and before `end`, and the prompt's words in them."""

    start: int
    end: int
    words: frozenset[Word]
    weight: float


def plain(text: str) -> str:
    """The text as a fence would hold it, on one line."""
    return " ".join(disarm(without_controls(text)).split())


def relevant_part(messages: Sequence[str], weights: Mapping[Word, float]) -> list[Part]:
    """A short text whole. Of a long one, the few stretches that hold the weightiest words."""
    if sum(map(len, messages)) <= _STRETCH * _MOST_STRETCHES:
        return [Part(text, number, True, True) for number, text in enumerate(messages)]  # noqa: FBT003
    parts = []
    for number, text in enumerate(messages):
        start = 0
        while start < len(text):
            end = start + _STRETCH
            if end < len(text):
                breaks = (text.rfind(mark, start + _STRETCH // 2, end) for mark in _BREAKS)
                end = next((place + 1 for place in breaks if place > 0), end)
            parts.append(Part(text[start:end], number, start == 0, end >= len(text)))
            start = end
    needles = [(word.needles[0].strip(), weight) for word, weight in weights.items()]

    def worth(place: int) -> float:
        text = parts[place].text.lower()
        return sum(weight for needle, weight in needles if needle in text)

    best = heapq.nlargest(_MOST_STRETCHES, range(len(parts)), key=worth)
    return [parts[place] for place in sorted(best)]


def split_sentences(parts: list[Part]) -> list[Sentence]:
    sentences = []
    for part in parts:
        found = list(_SENTENCE.finditer(disarm(without_controls(part.text))))
        end = 0
        for each in found:
            first, last = part.first and each is found[0], part.last and each is found[-1]
            gap = " " * (each.start() > end) if end else " … "
            text = " ".join(each[0].split())
            sentences.append(Sentence(text, part.message, gap, units(text) + 1, first, last))
            end = each.start() + len(each[0].rstrip())
    return sentences


def words_by_sentence(sentences: list[Sentence], words: Collection[Word]) -> list[set[Word]]:
    lines = searchable([sentence.text for sentence in sentences])
    whole = "\n".join(lines)
    held: list[set[Word]] = [set() for _ in sentences]
    for word in words:
        for needle in filter(whole.__contains__, word.needles):
            for place, line in enumerate(lines):
                if needle in line:
                    held[place].add(word)
    return held


def best_span(
    sentences: list[Sentence],
    held: list[set[Word]],
    weights: Mapping[Word, float],
    room: int,
    barred: Collection[int] = (),
) -> Span | None:
    """The run of sentences with most weight for its length, widened by those around it."""
    best, most = (0, 0), -math.inf
    for start in (place for place, words in enumerate(held) if words):
        words: set[Word] = set()
        length = 0
        for last in range(start, len(sentences)):
            length += sentences[last].size
            if length > room or last in barred:
                break
            if not held[last] <= words:
                words |= held[last]
                worth = _weight(words, weights) - _COST * length
                if worth > most:
                    best, most = (start, last + 1), worth
    if not best[1]:
        return None
    start, end = _widened(*best, sentences, room, barred)
    words = set().union(*held[start:end])
    return Span(start, end, frozenset(words), _weight(words, weights))


def _weight(words: Collection[Word], weights: Mapping[Word, float]) -> float:
    return math.fsum(map(weights.__getitem__, words))


def _widened(
    start: int, end: int, sentences: list[Sentence], room: int, barred: Collection[int]
) -> tuple[int, int]:
    """To the ends of its messages. A short one also gets its answer, or else its question."""
    length = sum(sentence.size for sentence in sentences[start:end])
    for crossing, forward in ((False, True), (False, False), (True, True), (True, False)):
        asked = forward and sentences[end - 1].text.endswith(("?", "？"))
        if crossing and not asked and length > (_NEEDS_ANSWER if forward else _NEEDS_QUESTION):
            continue
        while 0 <= (place := end if forward else start - 1) < len(sentences):
            inside = sentences[place].message == sentences[end - 1 if forward else start].message
            longer = length + sentences[place].size
            if place in barred or longer > room or not (inside or crossing):
                break
            length = longer
            start, end = (start, end + 1) if forward else (start - 1, end)
    return start, end
