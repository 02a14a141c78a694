"""The latest turns of a transcript, read from its end so that its size does not matter."""

import os
from pathlib import Path
from typing import BinaryIO

import msgspec

from nezuban_memory.transcripts.edits import edited_files
from nezuban_memory.transcripts.formats import begin_reading, opens_turn, read_entries
from nezuban_memory.transcripts.lines import open_transcript, read_lines
from nezuban_memory.transcripts.records import WORDS, Entry, Kind, Reading

_WINDOWS = (2 << 20, 16 << 20, 128 << 20)


class TailTurn(msgspec.Struct):
    """A turn's words, its last time, the tool calls that got no result, and the files it edited.

    `opener` is None if the turn began before the stretch that was read.
    """

    time: float | None = None
    words: list[Entry] = []
    waiting: dict[str, Entry] = {}
    opener: Entry | None = None
    edited: list[str] = []

    @property
    def is_automatic(self) -> bool:
        return any(entry.kind is Kind.AUTOMATIC for entry in self.words[:1])


def read_tail(path: Path, since: float, characters: int) -> list[TailTurn]:
    """The turns, other than nezuban's own, that went on after `since`, oldest first.

    The stretch that is read grows until it holds all of them, or `characters` of the person's.
    """
    turns: list[TailTurn] = []
    with open_transcript(path) as file:
        size = file.seek(0, os.SEEK_END)
        for window in _WINDOWS:
            reading = begin_reading(path, file)
            if reading is None:
                break
            file.seek(max(0, size - window))
            headless, *found = _turns(file, reading)
            if window >= size or (window == _WINDOWS[-1] and not found):
                found.insert(0, headless)
            turns = [turn for turn in found if turn.words and (turn.time or since) >= since]
            held = sum(len(e.text) for turn in turns if not turn.is_automatic for e in turn.words)
            if window >= size or held >= characters or (headless.time or since) < since:
                break
    return turns


def _turns(file: BinaryIO, reading: Reading) -> list[TailTurn]:
    turns = [TailTurn()]
    seen = set()
    for row in (row for line in read_lines(file) for row in line.rows or ()):
        for entry in read_entries(row, reading):
            if reading.lineage.copying:  # it was said earlier, in the session that was forked
                continue
            if entry.identity and entry.kind in WORDS:
                if (entry.identity, entry.text) in seen:
                    continue
                seen.add((entry.identity, entry.text))
            if opens_turn(entry, reading):
                turns.append(TailTurn(opener=entry))
            if not (reading.in_our_turn or entry.ours):
                _add(turns[-1], entry, reading.time)
    return turns


def _add(turn: TailTurn, entry: Entry, time: float | None) -> None:
    if entry.kind in WORDS:
        turn.words.append(entry)
    elif entry.kind is Kind.TOOL_CALL and entry.call:
        turn.waiting[entry.call] = entry
    elif entry.kind is Kind.TOOL_RESULT:
        if call := turn.waiting.pop(entry.call, None):
            turn.edited += edited_files(call, entry)
    else:
        return
    turn.time = time
