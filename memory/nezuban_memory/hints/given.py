"""Read back the hints that archived turns were given.

An agent's transcript holds what the prompt hook added, and the archive keeps that as detail of the
turn, marked as nezuban's own. So `forget` and `keep_detail` erase it like any other copy.
"""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date

import msgspec

from nezuban_memory.archive.schema import open_archive
from nezuban_memory.archive.turns import turn_number, unpack
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.prompts.marks import BACKGROUND_PREFIX, BRIEFING_PREFIX

# One agent escapes the angle brackets of a hook's output.
_FENCED = re.compile(r"^(<|&lt;)memory(?:>|&gt;)\n(.*?)\n\1/memory", re.MULTILINE | re.DOTALL)
_EXCERPT = re.compile(r"^(?!- )([tcm]\d+|.+?\.\w+) (\d{4}-\d\d-\d\d) (.*)", re.MULTILINE)


class GivenHint(msgspec.Struct, frozen=True):
    """`source` is the id that `detail` takes, and `day` is the source's."""

    source: str
    day: date
    text: str


class _Attachment(msgspec.Struct):
    content: list[str]


def given_hints(folder: MemoryFolder, turns: Sequence[str]) -> dict[str, list[GivenHint]]:
    """By the ids of those of the turns that had some."""
    found: dict[str, list[GivenHint]] = {}
    with open_archive(folder, reading=True) as conn:
        for turn, body in conn.execute(
            "SELECT turn, body FROM entries WHERE turn IN (SELECT value FROM json_each(?))"
            " AND layer = 3 AND ours AND kind = 'system' AND body NOTNULL ORDER BY id",
            (json.dumps([turn_number(turn) for turn in turns]),),
        ):
            for hint in _hints_in(unpack(body)):
                found.setdefault(f"t{turn}", []).append(hint)
    return found


def _hints_in(text: str) -> Iterator[GivenHint]:
    with suppress(msgspec.DecodeError):  # an attachment that was not rendered is kept as JSON
        text = "\n".join(msgspec.json.decode(text, type=_Attachment).content)
    before, _, background = text.partition(BACKGROUND_PREFIX)
    if BRIEFING_PREFIX in before or "<memory" in before:  # a briefing that quotes the mark
        return
    for bracket, fenced in _FENCED.findall(background):
        lines = fenced if bracket == "<" else fenced.replace("&lt;", "<").replace("&gt;", ">")
        for source, day, excerpt in _EXCERPT.findall(lines):
            with suppress(ValueError):
                yield GivenHint(source, date.fromisoformat(day), excerpt)
