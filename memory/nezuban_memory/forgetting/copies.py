"""Find the files outside the archive that hold the text of some turns."""

import re
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from nezuban_memory.archive.transcript_list import locate
from nezuban_memory.archive.turns import unpack
from nezuban_memory.errors import MemoryFaultError
from nezuban_memory.files import read_bytes
from nezuban_memory.masking import MASK

_TELLING_BYTES = 12  # a shorter line may stand anywhere by chance
_LINE_START = 60
_MOST_LINES = 2000
# What JSON, quoting and a terminal put between the letters of a text.
_FILLER = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\\+[nrt]|[\s\0\\>│┃]")
# The prompts that an agent offers for the up arrow, and how many folders up from a transcript.
_HISTORIES = ((2, "history.jsonl"), (4, "history.jsonl"), (1, "logs.json"))


class Phrases:
    """The starts of some messages' lines, by which a copy of them is known."""

    def __init__(self, messages: Iterable[str]) -> None:
        # A copy may hold the secret that the archive has masked.
        parts = {part for text in messages for part in text.replace(MASK, "\n").split("\n")}
        starts = (part.strip()[:_LINE_START] for part in parts)
        telling = {_FILLER.sub("", each) for each in starts if len(each.encode()) >= _TELLING_BYTES}
        self._phrases = sorted(telling - {""})[:_MOST_LINES]

    def are_in(self, text: str) -> bool:
        letters = _FILLER.sub("", text)
        return any(phrase in letters for phrase in self._phrases)

    def files_among(self, paths: Iterable[Path]) -> Iterator[Path]:
        for path in paths:
            with suppress(MemoryFaultError, OSError):
                if path.is_file() and self.are_in(read_bytes(path).decode(errors="replace")):
                    yield path


def agents_copies(
    conn: sqlite3.Connection, transcripts: Iterable[str], phrases: Phrases, since: float
) -> list[Path]:
    """The turns' own transcripts, those that were briefed with them, and prompt histories."""
    names = set(transcripts)
    for name, body in conn.execute(
        "SELECT transcript, body FROM entries JOIN turns ON turns.id = turn"
        " JOIN sessions ON sessions.id = session"
        " WHERE entries.ours AND entries.time >= ? AND body NOTNULL",
        (since,),
    ):
        if name not in names and phrases.are_in(unpack(body)):
            names.add(name)
    paths = [Path(name) for name in names if name]
    histories = {
        path.parents[up] / name
        for path in paths
        for up, name in _HISTORIES
        if up < len(path.parents)
    }
    return [*filter(None, map(locate, paths)), *phrases.files_among(histories)]
