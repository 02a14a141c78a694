"""Decide whether the words that an excerpt shares with a prompt are more than chance.

If a memory has N rows and the words are in shares p, q, ... of them, chance puts them together in
N * p * q * ... rows. The gate asks that this be small. So it scales with the memory: two words
that are telling among 100 turns meet by accident among 100,000.
"""

import math
from collections.abc import Collection, Mapping

from nezuban_memory.archive.terms import fold
from nezuban_memory.hints.vocabulary import asks, recalls
from nezuban_memory.hints.words import Word, prompt_ends, prompt_words, searchable

_UNSEEN_ROWS = 300  # added to every memory, so that a word can be rare in one of three lines

# How far under one the rows expected by chance must be, as a natural logarithm.
_ROUTINE_REQUEST = 6
_REQUEST = 2
_QUESTION = 1
_COVERED_QUESTION = -2.5
_COVERED = 0.4  # of a question's words
_CHORE_WORD = 0.5  # what it counts for in a question
_LARGEST_CHORE = 4  # telling words
_SAME = 0.7  # of the words of two prompts
_LONGEST_CHORE = 200  # characters


def rarity(holders: int, rows: int) -> float:
    return math.log((rows + _UNSEEN_ROWS) / min(holders, rows))


class Gate:
    """The bar for one prompt. `telling` are the words of which an excerpt needs at least one."""

    def __init__(self, prompt: str) -> None:
        self.text = prompt_ends(prompt)
        self.words = prompt_words(self.text)
        self._recalls = recalls(self.text)
        self._asks = self._recalls or asks(self.text)
        self.telling = {word for word in self.words if self._recalls or not word.chore}
        self._chores = sum(word.share for word in self.words if word.chore)
        self._routine = not self._recalls and self._chores > _size(self.telling)

    def opens(
        self, shared: Collection[Word], rarities: Mapping[Word, float], rivals: int, *, line: bool
    ) -> bool:
        """Whether these words are enough for an excerpt that is the best of `rivals`.

        A `line` is a carried one or a ledger entry, which may well be a rule about a chore.
        """
        counted = self.words if self._asks and (line or self._routine) else self.telling
        shares = {word: word.share * (_CHORE_WORD if word.chore else 1) for word in counted}
        matched = [word for word in shared if word in shares]
        if _size(matched) < 1 or self.telling.isdisjoint(matched):
            return False
        margin = math.fsum(shares[word] * rarities[word] for word in matched)
        margin -= math.log(rivals + _UNSEEN_ROWS)
        found, offered = math.fsum(map(shares.__getitem__, matched)), math.fsum(shares.values())
        routine = self._routine and not line
        if self._asks and not routine and found >= _COVERED * offered:
            return margin >= _COVERED_QUESTION
        # A prompt of many words has many ways to share a few.
        margin -= _log_choices(offered, found)
        if routine:
            return margin >= (_REQUEST if self._asks else _ROUTINE_REQUEST)
        return margin >= (_QUESTION if self._asks else _REQUEST)

    def may_open(self, rarities: Mapping[Word, float], rivals: int) -> bool:
        """Whether it would for an excerpt with every word that the memory has."""
        return any(self.opens(rarities, rarities, rivals, line=line) for line in (True, False))

    def is_repeated_chore(self, earlier: str) -> bool:
        """Whether an earlier prompt only asked for the same, which tells the agent nothing.

        This finds the chores whose words no list has. An earlier answer to a question is of use.
        """
        if self._recalls or (self._asks and not self._chores):
            return False
        if _size(self.telling) > _LARGEST_CHORE or len(earlier) > _LONGEST_CHORE:
            return False
        if self._chores and self.text.strip(" \n.!。") in fold(earlier):
            return True
        (text,) = searchable([" ".join(earlier.split())])
        if sum(word.is_in(text) for word in self.words) < _SAME * len(self.words):
            return False  # as below, but sooner
        then = Gate(earlier)
        shared, either = set(self.words) & set(then.words), {*self.words, *then.words}
        return asks(then.text) == self._asks and len(shared) >= _SAME * len(either)


def _size(words: Collection[Word]) -> float:
    return math.fsum(word.share for word in words)


def _log_choices(offered: float, found: float) -> float:
    return math.lgamma(offered + 1) - math.lgamma(found + 1) - math.lgamma(offered - found + 1)
