"""Keep texts that are no turns in the archive's word index: strata, lines, ledger and diary.

The table `strata` holds them all, by kind. A row of the kind "mark" has no words: its stamp says
which state of the files a whole kind was last indexed from.
"""

import sqlite3
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import NamedTuple

from nezuban_memory.archive.schema import open_archive
from nezuban_memory.archive.terms import index_text
from nezuban_memory.database import transaction
from nezuban_memory.errors import MemoryFaultError
from nezuban_memory.folder import MemoryFolder


class IndexedText(NamedTuple):
    """What the index keeps of a text."""

    time: float
    title: str
    body: str
    tags: tuple[str, ...] = ()


def refresh_texts(
    conn: sqlite3.Connection,
    kind: str,
    stamps: Mapping[str, str],
    read: Callable[[str], IndexedText],
) -> None:
    """Index the texts of a kind whose stamps have changed, and drop those that are gone."""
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


def refresh_after_erasure(
    folder: MemoryFolder, refresh: Callable[[sqlite3.Connection], object]
) -> None:
    """Run `refresh` now. The next search would do it, but until then the index keeps a copy."""
    if folder.archive.exists():
        with suppress(MemoryFaultError), open_archive(folder) as conn:
            refresh(conn)


def drop_diary(conn: sqlite3.Connection) -> None:
    conn.execute(
        "DELETE FROM word_index WHERE rowid IN (SELECT -id FROM strata WHERE kind = 'diary')"
    )
    conn.execute("DELETE FROM strata WHERE kind = 'diary'")


def read_mark(conn: sqlite3.Connection, kind: str, state: str) -> str | None:
    """What was noted when the kind was indexed from this state. None if it was not."""
    row = conn.execute(
        "SELECT body FROM strata WHERE name = ? AND stamp = ?", (f"mark/{kind}", state)
    ).fetchone()
    return str(row[0]) if row else None


def write_mark(conn: sqlite3.Connection, kind: str, state: str, note: str) -> None:
    conn.execute(
        "REPLACE INTO strata (kind, name, stamp, time, title, body) VALUES ('mark',?,?,0,'',?)",
        (f"mark/{kind}", state, note.encode(errors="replace").decode()),
    )


def _index(conn: sqlite3.Connection, identity: tuple[str, str, str], note: IndexedText) -> None:
    from nezuban_memory.masking import mask  # most searches index nothing

    title, body = mask(note.title), mask(note.body)
    cursor = conn.execute(
        "INSERT INTO strata (kind, name, stamp, time, title, body) VALUES (?,?,?,?,?,?)",
        (*identity, note.time, title, body),
    )
    labels = "" if identity[0] == "carried" else mask(" ".join([title, *note.tags]))
    conn.execute(
        "INSERT INTO word_index (rowid, words, labels) VALUES (-?, ?, ?)",
        (cursor.lastrowid, index_text(body), index_text(labels)),
    )
