"""Give the person's words their place in an archive that release 0.1.0 wrote.

It kept commands, channel messages and answers as detail, and messages with the tags around them.
Every entry keeps its key, so reading a transcript again adds nothing. Words stay in the turn in
which they were stored, so its id still leads to them; only a turn of nezuban's own is split.
"""

import sqlite3
from collections.abc import Callable, Iterator
from typing import NamedTuple

from nezuban_common.agents.known import describe_agent
from nezuban_memory.archive.store import extracted_key, index_turns
from nezuban_memory.archive.summary import summarise
from nezuban_memory.archive.tool_index import drop_tools
from nezuban_memory.archive.turns import load_messages, pack, unpack
from nezuban_memory.database import transaction
from nezuban_memory.masking import mask
from nezuban_memory.prompts.marks import is_ours
from nezuban_memory.transcripts.formats import READERS
from nezuban_memory.transcripts.records import Entry, Kind
from nezuban_memory.transcripts.typed import as_typed

_CANDIDATES = """
    SELECT entries.id, key, kind, entries.name, entries.time, layer, body, turn, agent, cwd
    FROM entries JOIN turns ON turns.id = turn JOIN sessions ON sessions.id = session
    WHERE body NOTNULL AND kind IN ('person', 'event', 'system', 'tool_result')
    AND NOT forgotten AND agent != 'companion' ORDER BY entries.id
"""
_NEXT_ID = "(SELECT max(id) + 1 FROM entries)"


class _Found(NamedTuple):
    """The person's words, and the stored entry that holds them."""

    words: str
    entry: int
    key: int
    kind: str
    time: float
    layer: int
    agent: str


def correct_words(conn: sqlite3.Connection) -> None:
    """Do it once, in one transaction."""
    with transaction(conn):
        if not conn.execute("DELETE FROM upgrades WHERE name = 'words'").rowcount:
            return  # another process has done it
        turns: dict[int, list[_Found]] = {}
        for turn, found in _find(conn):
            turns.setdefault(turn, []).append(found)
        for turn, all_found in turns.items():
            _correct(conn, turn, all_found)
        if turns:
            drop_tools(conn)  # it knows entries by their ids


def _find(conn: sqlite3.Connection) -> Iterator[tuple[int, _Found]]:
    for entry, key, kind, name, time, layer, body, turn, agent, cwd in conn.execute(_CANDIDATES):
        text = unpack(body)
        words = _words_in(agent, cwd, kind, name, text)
        if words.strip() and words != text and (kind == Kind.PERSON or not is_ours(words)):
            yield turn, _Found(mask(words), entry, key, kind, time, layer, agent)


def _words_in(agent: str, cwd: str, kind: str, name: str, text: str) -> str:
    if kind == Kind.PERSON:
        return as_typed(text, agent, cwd, first_release=True)
    # Only the readers that find words in such entries have this function.
    find: Callable[[Entry], str] | None = getattr(READERS.get(agent), "archived_words", None)
    return find(Entry(Kind(kind), text, name)) if find else ""


def _can_move(agent: str) -> bool:
    """Entries without ids are known by their turn, and so must stay in it."""
    transcripts = describe_agent(agent).transcripts
    return transcripts is not None and transcripts.has_ids


def _correct(conn: sqlite3.Connection, turn: int, all_found: list[_Found]) -> None:
    ours, summary = conn.execute("SELECT ours, summary FROM turns WHERE id = ?", (turn,)).fetchone()
    by_engine = summary != summarise(load_messages(conn, turn))
    extracts = {}
    for found in all_found:
        if found.kind == Kind.PERSON:
            body = found.words if found.layer == 2 else pack(found.words)
            conn.execute("UPDATE entries SET body = ? WHERE id = ?", (body, found.entry))
        elif not ours or _can_move(found.agent):
            extracts[found.entry] = found
    if ours and not extracts:
        return
    if ours:
        turn = _split(conn, turn, extracts[min(extracts)])
    if extracts:
        _insert(conn, turn, extracts)
    index_turns(conn, [turn])
    if by_engine:
        conn.execute("UPDATE turns SET summary = ? WHERE id = ?", (summary, turn))


def _split(conn: sqlite3.Connection, old: int, first: _Found) -> int:
    """Move the talk that followed a prompt of nezuban's into a turn of its own.

    Its detail stays marked as ours: the rows no longer tell which of it is recalled text.
    """
    cursor = conn.execute(
        "INSERT INTO turns (session, time, position, opening, ours)"
        " SELECT session, ?1, max(position, ?1), ?2, 0 FROM turns WHERE id = ?3",
        (first.time, first.key, old),
    )
    new = cursor.lastrowid or 0
    conn.execute("UPDATE entries SET turn = ? WHERE turn = ? AND id >= ?", (new, old, first.entry))
    replies = conn.execute(
        "SELECT id, body FROM entries WHERE turn = ? AND kind = 'agent' AND body NOTNULL", (new,)
    ).fetchall()
    conn.executemany(
        "UPDATE entries SET layer = 2, ours = 0, body = ? WHERE id = ?",
        [(unpack(body), entry) for entry, body in replies],
    )
    conn.execute(
        "UPDATE turns SET tools = (SELECT count(*) FROM entries"
        " WHERE turn = turns.id AND kind = 'tool_call') WHERE id IN (?, ?)",
        (old, new),
    )
    conn.execute(
        "UPDATE sources SET bookmark = CAST(json_set(CAST(bookmark AS TEXT),"
        " '$.place.turn', ?, '$.reading.in_our_turn', json('false')) AS BLOB)"
        " WHERE json_extract(CAST(bookmark AS TEXT), '$.place.turn') = ?",
        (new, old),
    )
    return new


def _insert(conn: sqlite3.Connection, turn: int, extracts: dict[int, _Found]) -> None:
    """A turn is read in the order of its entries' ids, so the later ones get new ids."""
    later = conn.execute(
        "SELECT id FROM entries WHERE turn = ? AND id >= ? ORDER BY id", (turn, min(extracts))
    ).fetchall()
    for (entry,) in later:
        conn.execute(f"UPDATE entries SET id = {_NEXT_ID} WHERE id = ?", (entry,))  # noqa: S608
        if found := extracts.get(entry):
            conn.execute(
                "INSERT INTO entries (key, turn, layer, kind, name, time, ours, body)"
                " VALUES (?, ?, 2, 'person', '', ?, 0, ?)",
                (extracted_key(found.key), turn, found.time, found.words),
            )
