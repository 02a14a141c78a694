"""How the thinking on a subject moved: every line of the strata that names it, oldest first."""

import datetime as dt
import re
from collections.abc import Iterable, Iterator, Sequence

import msgspec

from nezuban_memory.budget import one_line, shorten, units
from nezuban_memory.errors import BadInputError
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.prompts.fence import fence
from nezuban_memory.prompts.templates import load_templates
from nezuban_memory.strata.catalog import Card, fold, holding

MOST_CONTEXT = 3

_MOST_KEYWORDS = 50


class Passage(msgspec.Struct, frozen=True, gc=False):
    """Lines that hold a keyword, with those around them.

    `keyword` names those that they hold, parted by commas, and `name` is the stratum's file.
    """

    keyword: str
    date: dt.date
    title: str
    text: str
    name: str


def split_keywords(keywords: str) -> list[str]:
    words: dict[str, str] = {}
    for word in filter(None, map(str.strip, re.split(r"[,，、､\r\n]", keywords))):
        words.setdefault(fold(word), word)
    if not 0 < len(words) <= _MOST_KEYWORDS:
        raise BadInputError(
            f"cannot collate {len(words)} keywords. Give 1 to {_MOST_KEYWORDS}, split by commas."
        ).coded("collate_keywords", field="keywords", most=_MOST_KEYWORDS)
    return list(words.values())


def collate(folder: MemoryFolder, keywords: str, context: int = 1) -> list[Passage]:
    """Each line once, in the order written. Matching is exact but for case and width.

    A keyword in a title or tag counts as one in the stratum's first line of text.
    """
    if not 0 <= context <= MOST_CONTEXT:
        raise BadInputError(
            f"cannot give {context} lines of context. Use 0 to {MOST_CONTEXT}."
        ).coded("collate_context", field="context", most=MOST_CONTEXT)
    words = {fold(word): word for word in split_keywords(keywords)}

    def passages(card: Card, body: str, folded: str) -> list[Passage]:
        lines, labels = body.split("\n"), fold("\n".join(card.labels))
        hits = [(line, key) for key in words for line in _lines_with(folded, key)]
        hits += [(_opening(lines), key) for key in words if key in labels]
        return [
            Passage(
                ", ".join(word for key, word in words.items() if key in keys),
                card.date,
                card.title,
                "\n".join(lines[start:end]).strip("\n"),
                card.name,
            )
            for start, end, keys in _windows(hits, context)
        ]

    return [passage for each in holding(folder, list(words), passages) for passage in each]


def collation_prompt(folder: MemoryFolder, keywords: str, passages: Sequence[Passage]) -> str:
    """A prompt that asks how the view changed. Left alone, a model adopts the last entry."""
    if not passages:
        raise BadInputError(
            f'no stratum holds "{keywords}", so there is no prompt. Try others.'
        ).coded("collate_nothing", field="keywords")
    head = load_templates(folder).say("collation", keywords=named(keywords))
    return "\n\n".join([head, *map(quoted, passages)]) + "\n"


def named(keywords: str) -> str:
    return one_line(", ".join(split_keywords(keywords)), 200).replace("<", "&lt;")


def quoted(passage: Passage, room: int | None = None) -> str:
    text = passage.text if room is None else shorten(passage.text, room)
    title = one_line(passage.title, 60)
    return fence(text, date=passage.date, title=title, keyword=passage.keyword)


def both_ends(passages: Sequence[Passage], room: int) -> tuple[list[str], list[str]]:
    """The oldest and the newest passages that fit, quoted: a change shows between the two."""
    each = room // 3
    sides: tuple[list[str], list[str]] = ([], [])
    for taken in range(len(passages)):
        text = quoted(passages[-1 - taken // 2 if taken % 2 else taken // 2], each)
        room -= units(text) + 2
        if room < 0:
            break
        sides[taken % 2].append(text)
    return sides[0], sides[1][::-1]


def _lines_with(folded: str, word: str) -> Iterator[int]:
    line = counted = 0
    place = folded.find(word)
    while place >= 0:
        line += folded.count("\n", counted, place)
        counted = place
        yield line
        place = folded.find(word, place + len(word))


def _opening(lines: Sequence[str]) -> int:
    """The first line that is neither blank nor a heading."""
    return next((n for n, line in enumerate(lines) if line.strip() and line[0] != "#"), 0)


def _windows(hits: Iterable[tuple[int, str]], context: int) -> list[tuple[int, int, set[str]]]:
    """The lines around each hit, with their keywords. Windows that touch are merged."""
    windows: list[tuple[int, int, set[str]]] = []
    for line, key in sorted(hits):
        start, keys = max(0, line - context), {key}
        if windows and start <= windows[-1][1]:
            start, _, earlier = windows.pop()
            keys |= earlier
        windows.append((start, line + context + 1, keys))
    return windows
