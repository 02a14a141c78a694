"""Bring the search indexes up to date with the strata, the ledger, the diary and tool output."""

import sqlite3
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Literal, NamedTuple

from nezuban_memory.archive.schema import open_archive, unpack
from nezuban_memory.archive.terms import index_text
from nezuban_memory.database import transaction
from nezuban_memory.distillation.diary import read_diary
from nezuban_memory.errors import MemoryFaultError
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.ledger.texts import ledger_texts
from nezuban_memory.masking import mask
from nezuban_memory.strata.reading import read_stratum, stratum_stamps
from nezuban_memory.transcripts.records import digest

_ENTRIES_PER_BATCH = 1000


class _Note(NamedTuple):
    time: float
    title: str
    body: str
    tags: tuple[str, ...] = ()


def refresh_strata(conn: sqlite3.Connection, folder: MemoryFolder) -> None:
    """Index the strata that were added or edited, and drop those that are gone."""

    def read(name: str) -> _Note:
        stratum = read_stratum(folder, folder.strata / name)
        return _Note(stratum.saved.timestamp(), stratum.title, stratum.body, stratum.tags)

    _refresh(conn, "stratum", stratum_stamps(folder), read)


def refresh_ledger(conn: sqlite3.Connection, folder: MemoryFolder, *, candidates: bool) -> int:
    """The same for the ledger. Returns how many texts it has; candidates only if asked for."""
    texts = ledger_texts(folder, candidates=candidates)
    notes = {text.id: _Note(text.time.timestamp(), text.title, text.body) for text in texts}
    for kind in ("ledger", "candidate"):
        stamps = {text.id: text.stamp for text in texts if text.kind == kind}
        _refresh(conn, kind, stamps, notes.__getitem__)
    return len(texts)


def refresh_diary(conn: sqlite3.Connection, folder: MemoryFolder) -> int:
    """The same for the diary. Returns how many entries it has."""
    notes = {}
    with suppress(MemoryFaultError):  # a damaged profile.db must not stop a search
        notes = {
            entry.id: _Note(entry.time.timestamp(), "", entry.text) for entry in read_diary(folder)
        }
    stamps = {name: str(digest(*note)) for name, note in notes.items()}
    _refresh(conn, "diary", stamps, notes.__getitem__)
    return len(notes)


def refresh_now(folder: MemoryFolder, kind: Literal["ledger", "diary"]) -> None:
    """After an erasure. The next search would do it, but until then the index keeps a copy."""
    if folder.archive.exists():
        with suppress(MemoryFaultError), open_archive(folder) as conn:
            if kind == "ledger":
                refresh_ledger(conn, folder, candidates=False)
            else:
                refresh_diary(conn, folder)


def drop_diary(conn: sqlite3.Connection) -> None:
    conn.execute(
        "DELETE FROM word_index WHERE rowid IN (SELECT -id FROM strata WHERE kind = 'diary')"
    )
    conn.execute("DELETE FROM strata WHERE kind = 'diary'")


def refresh_tools(conn: sqlite3.Connection) -> None:
    """Index the tool traffic that came since it was last searched. Recalled text stays out."""
    (last,) = conn.execute("SELECT coalesce(max(id), 0) FROM entries").fetchone()
    while _tools_done(conn) < last:
        with transaction(conn):
            start = _tools_done(conn)
            end = max(start, min(last, start + _ENTRIES_PER_BATCH))
            rows = conn.execute(
                "SELECT id, body FROM entries WHERE id > ? AND id <= ? AND body NOTNULL"
                " AND kind IN ('tool_call', 'tool_result') AND NOT ours",
                (start, end),
            )
            conn.executemany(
                "INSERT INTO tool_index (rowid, words) VALUES (?, ?)",
                ((entry, index_text(unpack(body))) for entry, body in rows),
            )
            conn.execute("UPDATE tool_progress SET entry = ?", (end,))


def drop_tools(conn: sqlite3.Connection) -> None:
    """Empty the tool index. It keeps no text, and so cannot delete single rows."""
    conn.execute("INSERT INTO tool_index (tool_index) VALUES ('delete-all')")
    conn.execute("UPDATE tool_progress SET entry = 0")


def _tools_done(conn: sqlite3.Connection) -> int:
    return int(conn.execute("SELECT entry FROM tool_progress").fetchone()[0])


def _refresh(
    conn: sqlite3.Connection, kind: str, stamps: Mapping[str, str], read: Callable[[str], _Note]
) -> None:
    known = dict(conn.execute("SELECT name, stamp FROM strata WHERE kind = ?", (kind,)))
    changed = sorted({name for name, _ in stamps.items() ^ known.items()})
    if not changed:
        return
    with transaction(conn):
        for name in changed:
            # One bad file must not stop a search, and SQLite cannot hold a name that is not UTF-8.
            with suppress(MemoryFaultError, OSError, UnicodeError):
                conn.execute(
                    "DELETE FROM word_index WHERE rowid = (SELECT -id FROM strata WHERE name = ?)",
                    (name,),
                )
                conn.execute("DELETE FROM strata WHERE name = ?", (name,))
                if name in stamps:
                    _index(conn, (kind, name, stamps[name]), read(name))


def _index(conn: sqlite3.Connection, identity: tuple[str, str, str], note: _Note) -> None:
    title, body = mask(note.title), mask(note.body)
    cursor = conn.execute(
        "INSERT INTO strata (kind, name, stamp, time, title, body) VALUES (?,?,?,?,?,?)",
        (*identity, note.time, title, body),
    )
    conn.execute(
        "INSERT INTO word_index (rowid, words, labels) VALUES (-?, ?, ?)",
        (cursor.lastrowid, index_text(body), index_text(mask(" ".join([title, *note.tags])))),
    )
