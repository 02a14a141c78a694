"""Choose the excerpts for a prompt, leaving out what the agent has already."""

import zlib
from bisect import insort
from collections.abc import Iterable
from typing import NamedTuple

from nezuban_memory.budget import one_line
from nezuban_memory.hints.excerpts import (
    Sentence,
    Span,
    best_span,
    plain,
    relevant_part,
    split_sentences,
    words_by_sentence,
)
from nezuban_memory.hints.gate import Gate
from nezuban_memory.hints.shortlist import Lead, Shortlist
from nezuban_memory.hints.sources import Remembered, Sources
from nezuban_memory.hints.words import prompt_ends

MOST_EXCERPTS = 7

_FOLLOWER = 0.45  # of the best score, for an excerpt to come along
_BESIDE_KNOWN = 0.7  # of the best score that the agent has already, for any to come
_PHRASE = 32  # bytes. "Done." is in any briefing, so it is known only if its neighbours are
_LONGEST_CONDITION = 300
_MOST_TEXTS = 30  # of each kind
_MOST_READ = 50_000  # characters of each kind


class Excerpt(NamedTuple):
    """`text` is ready to send. `core` has the hashes of its sentences with the prompt's words."""

    score: float
    text: str
    key: str
    core: frozenset[str]
    passes: bool
    line: bool


class Known:
    """The sentences that the agent has. A hint's key is the hashes of its sentences."""

    def __init__(self, briefing: str, keys: Iterable[str]) -> None:
        self._briefing = plain(briefing)
        self._hashes = ".".join(keys)

    def places(self, text: Remembered, sentences: list[Sentence]) -> set[int]:
        """Words that were read without their closing or exception count as new."""
        briefed = all(plain(each) in self._briefing for each in text.conditions)
        seen = [
            (briefed and sentence.text in self._briefing) or _hash(text, sentence) in self._hashes
            for sentence in sentences
        ]
        return {
            place
            for place, sentence in enumerate(sentences)
            if seen[place]
            and (
                len(sentence.text.encode(errors="replace")) >= _PHRASE
                or all(seen[place - (not sentence.first) : place + 1 + (not sentence.last)])
            )
        }


class Chooser:
    """Weighs the texts that it is shown, and then gives the excerpts to send."""

    def __init__(
        self, sources: Sources, shortlist: Shortlist, gate: Gate, known: Known, length: int
    ) -> None:
        self._sources = sources
        self._weights = shortlist.weights
        self._rarities = shortlist.rarities
        self._gate = gate
        self._known = known
        self._length = length
        self._best_known = 0.0
        self._excerpts: list[Excerpt] = []

    def weigh(self, leads: list[Lead], places: int, rivals: int) -> None:
        """Go down the leads until `places` texts were new to the agent."""
        read = 0
        for lead in leads[:_MOST_TEXTS]:
            if places <= 0 or read > _MOST_READ:
                break
            if lead.score <= self._least_useful():
                continue
            text = self._sources.read(lead.row)
            if text is None or (text.speakers and self._gate.is_repeated_chore(text.messages[0])):
                continue
            read += text.size
            places -= not self._add(text, lead, rivals)

    def note_present(self, turns: list[Lead]) -> None:
        """Turns in the agent's context raise the bar, except for this very prompt's."""
        for lead in turns if any(excerpt.passes for excerpt in self._excerpts) else ():
            text = self._sources.read(lead.row)
            if text and prompt_ends(text.messages[0]).split() != self._gate.text.split():
                sentences = split_sentences(relevant_part(text.messages, self._weights))
                held = words_by_sentence(sentences, self._weights)
                if span := best_span(sentences, held, self._weights, self._length):
                    self._best_known = max(self._best_known, _score(lead, span))

    def _least_useful(self) -> float:
        scores = [excerpt.score for excerpt in self._excerpts] or [0]
        last_place = scores[MOST_EXCERPTS - 1] if len(scores) >= MOST_EXCERPTS else 0
        return max(last_place, _FOLLOWER * max(scores[0], self._best_known))

    def _add(self, text: Remembered, lead: Lead, rivals: int) -> bool:
        """Keep its best new excerpt. Returns whether the agent has a better one of it already."""
        sentences = split_sentences(relevant_part(text.messages, self._weights))
        held = words_by_sentence(sentences, self._weights)
        span = best = best_span(sentences, held, self._weights, self._length)
        if best is None or _score(lead, best) <= self._least_useful():
            return False
        known = self._known.places(text, sentences)
        if not known.isdisjoint(range(best.start, best.end)):
            span = best_span(sentences, held, self._weights, self._length, known)
        if had := span is None or span.weight < best.weight:
            self._best_known = max(self._best_known, _score(lead, best))
        if span and not span.words.isdisjoint(self._gate.telling):
            hashes = {place: _hash(text, sentences[place]) for place in range(span.start, span.end)}
            excerpt = Excerpt(
                _score(lead, span),
                _written(text, sentences, span),
                ".".join(hashes.values()),
                frozenset(each for place, each in hashes.items() if held[place]),
                self._gate.opens(span.words, self._rarities, rivals, line=text.line),
                text.line,
            )
            insort(self._excerpts, excerpt, key=lambda each: -each.score)
        return had

    def chosen(self) -> list[Excerpt]:
        """The best that passes the gate, the best line, and the others that are nearly as good.

        A line says what holds now, so talk that repeats it or outscores it does not displace it.
        """
        fresh = []
        sent: set[str] = set()
        for excerpt in sorted(self._excerpts, key=lambda excerpt: not excerpt.line):
            if not excerpt.core <= sent:
                fresh.append(excerpt)
                sent |= excerpt.core
        fresh.sort(key=lambda excerpt: -excerpt.score)
        first = next((excerpt for excerpt in fresh if excerpt.passes), None)
        if first is None or first.score < _BESIDE_KNOWN * self._best_known:
            return []
        least = _FOLLOWER * max(fresh[0].score, self._best_known)
        others = [excerpt for excerpt in fresh if excerpt.score >= least]
        lines = [excerpt for excerpt in others if excerpt.line]
        return list(dict.fromkeys([first, *lines[:1], *others]))


def _score(lead: Lead, span: Span) -> float:
    """A long text keeps only that part of its score which the excerpt bears out."""
    return lead.score * min(1, span.weight / lead.own) + max(0, span.weight - lead.own)


def _hash(text: Remembered, sentence: Sentence) -> str:
    said = "\n".join([sentence.text, *text.conditions])
    return f"{zlib.crc32(said.encode(errors='replace')):08x}"


def _written(text: Remembered, sentences: list[Sentence], span: Span) -> str:
    parts = [f"{plain(text.id)} {text.day}"]
    parts += (f" [{one_line(plain(each), _LONGEST_CONDITION)}]" for each in text.conditions)
    message = None
    for sentence in sentences[span.start : span.end]:
        if sentence.message == message:
            parts.append(sentence.gap)
        else:
            message = sentence.message
            parts.append(f" {text.speakers[message]}: " if text.speakers else " ")
            parts.append("" if sentence.first else "…")
        parts.append(sentence.text)
    return "".join(parts) + ("" if sentences[span.end - 1].last else "…")
