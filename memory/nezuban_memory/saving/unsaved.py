"""The talk since the last stratum, from the transcripts and, where they fail, the archive."""

import heapq
import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from nezuban_memory.archive.erasures import Erasures
from nezuban_memory.archive.schema import open_archive
from nezuban_memory.archive.transcript_list import locate
from nezuban_memory.archive.turns import load_messages
from nezuban_memory.errors import MemoryFaultError
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.prompts.marks import without_automatic_mark
from nezuban_memory.transcripts.records import Entry, Kind, entry_hash
from nezuban_memory.transcripts.tail import TailTurn, read_tail

TURN_ROOM = 60_000
_ROW_LAG = 30.0  # between a prompt's hook and its row


def transcript_turns(transcripts: Sequence[Path], since: float) -> list[TailTurn]:
    """The turns that went on after `since`, oldest first. Forgotten ones are there too."""
    found = {}
    for listed in transcripts:
        with suppress(MemoryFaultError, OSError):  # the other sources must still be kept
            if (path := locate(listed)) and path not in found:
                found[path] = read_tail(path, since, TURN_ROOM)
    ordered = sorted(found.values(), key=lambda turns: max(map(_time, turns), default=0))
    return [turn for turns in ordered for turn in turns]


def unsaved_turns(
    folder: MemoryFolder,
    sessions: Sequence[str],
    transcripts: Sequence[Path],
    since: float,
    erasures: Erasures,
) -> list[TailTurn]:
    """The sessions' turns that went on after `since` and were not forgotten, oldest first."""
    turns = transcript_turns(transcripts, since)
    in_doubt = any(set(erasure.sessions) & set(sessions) for erasure in erasures.each)
    turns = [
        turn
        for turn in turns
        if not (erasures.opens_forgotten_turn(turn.opener) if turn.opener else in_doubt)
    ]
    known = {entry_hash(turn.opener) for turn in turns if turn.opener} | erasures.hashes
    archived: list[TailTurn] = []
    with suppress(MemoryFaultError):
        if sessions and folder.archive.exists():
            with open_archive(folder, reading=True) as conn:
                archived = list(_newest_archived(conn, sessions, since, known))[::-1]
    # A transcript that was deleted in mid-turn begins again with the rest of that turn.
    held = {entry.text for turn in archived for entry in turn.words}
    turns = [turn for turn in turns if turn.opener or not held >= {e.text for e in turn.words}]
    return list(heapq.merge(archived, turns, key=_time))


def request_at(
    folder: MemoryFolder,
    sessions: Sequence[str],
    transcripts: Sequence[Path],
    moment: float,
    erasures: Erasures,
) -> str:
    """The prompt that was given at that moment, unless it was forgotten or is not to be found."""
    turns = unsaved_turns(folder, sessions, transcripts, moment - _ROW_LAG, erasures)
    asked = [entry for turn in turns for entry in turn.words if entry.kind is not Kind.AGENT]
    near = [entry for entry in asked if abs((entry.time or 0) - moment) <= _ROW_LAG]
    nearest = min(near, key=lambda entry: abs((entry.time or 0) - moment), default=None)
    return without_automatic_mark(nearest.text) if nearest else ""


def _newest_archived(
    conn: sqlite3.Connection, sessions: Sequence[str], since: float, known: set[int]
) -> Iterator[TailTurn]:
    rows = conn.execute(
        "SELECT turns.id, opening, (SELECT max(time) FROM entries WHERE turn = turns.id"
        " AND kind IN ('person', 'automatic', 'agent', 'tool_call', 'tool_result')) AS ended"
        " FROM turns JOIN sessions ON sessions.id = session"
        " WHERE name IN (SELECT value FROM json_each(?)) AND spoken AND ended >= ?"
        " ORDER BY position DESC, turns.id DESC",
        (json.dumps(sessions), since),
    )
    room = 2 * TURN_ROOM  # more than fits, so that the stratum says that some are left out
    for number, opening, ended in rows:
        if room > 0 and opening not in known:
            words = [Entry(Kind(each.role), each.text) for each in load_messages(conn, number)]
            if words:
                turn = TailTurn(ended, words)
                room -= 0 if turn.is_automatic else sum(len(entry.text) for entry in words)
                yield turn


def _time(turn: TailTurn) -> float:
    return turn.time or 0
