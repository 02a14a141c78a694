"""Bring the search indexes up to date with the files of a memory, its diary and tool output.

The table `strata` holds every text that is no turn, by its kind. A row of the kind "mark" has no
words: its stamp says which state of the files a whole kind was last indexed from.
"""

import sqlite3
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import datetime, time
from typing import Literal, NamedTuple

from nezuban_memory.archive.schema import open_archive, unpack
from nezuban_memory.archive.terms import index_text
from nezuban_memory.carry.records import wording
from nezuban_memory.database import transaction
from nezuban_memory.errors import MemoryFaultError
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.ledger.texts import ledger_texts
from nezuban_memory.masking import mask
from nezuban_memory.strata.reading import read_stratum, stratum_stamps
from nezuban_memory.transcripts.records import digest

CARRIED_PREFIX = "carried/"  # names are unique, and c3 is also a candidate's

_ENTRIES_PER_BATCH = 1000
_STRATUM_FORM = 2  # raise it when `Stratum.body` changes, so that all are indexed again


class _Note(NamedTuple):
    time: float
    title: str
    body: str
    tags: tuple[str, ...] = ()


class CarriedBullets(NamedTuple):
    """Which bullets of the strata are carried lines. Both fields are lists in one string."""

    said: str
    numbered: str

    def holds(self, stratum: str, text: str) -> bool:
        """Of a stratum that was stored without carrying, only those that a line has repeated."""
        return f"/{stratum}/" in self.numbered or _wording_hash(text) in self.said


def refresh_strata(conn: sqlite3.Connection, folder: MemoryFolder) -> None:
    """Index the strata that were added or edited, and drop those that are gone."""

    def read(name: str) -> _Note:
        stratum = read_stratum(folder, folder.strata / name)
        return _Note(stratum.saved.timestamp(), stratum.title, stratum.body, stratum.tags)

    stamps = {name: f"{_STRATUM_FORM} {stamp}" for name, stamp in stratum_stamps(folder).items()}
    _refresh(conn, "stratum", stamps, read)


def refresh_carried(conn: sqlite3.Connection, folder: MemoryFolder) -> CarriedBullets:
    """The same for the carried lines, and for the strata. Nothing is read unless one changed.

    A line's title is its kind. A closed one has a second row in its body: the day, and why.
    """
    files = sorted(map(" ".join, stratum_stamps(folder).items()))
    state = str(digest(_STRATUM_FORM, folder.carry, *files))
    if note := read_mark(conn, "carried", state):
        return CarriedBullets(*note.split("\n", 1))
    from nezuban_memory.carry.reading import read_carried

    refresh_strata(conn, folder)
    notes = {}
    carried = read_carried(folder)
    for line in carried.lines:
        rows = [line.text, *([f"{line.closed.date} {line.closed.why}"] if line.closed else [])]
        body = "\n".join(" ".join(mask(row).split()) for row in rows)
        day = datetime.combine(line.date, time(), folder.zone)
        notes[CARRIED_PREFIX + line.id] = _Note(day.timestamp(), line.kind, body)
    stamps = {name: str(digest(*note)) for name, note in notes.items()}
    _refresh(conn, "carried", stamps, notes.__getitem__)
    said = " ".join({_wording_hash(change.text) for change in carried.changes})
    bullets = CarriedBullets(said, "/".join(["", *carried.numbered, ""]))
    write_mark(conn, "carried", state, "\n".join(bullets))
    return bullets


def _wording_hash(text: str) -> str:
    return f"{digest(wording(text)) & 0xFFFFFFFFFF:010x}"


def split_carried(body: str) -> tuple[str, str, str]:
    """An indexed line's text, and the day and the reason of its closing, if it has one."""
    text, _, closing = body.partition("\n")
    day, _, why = closing.partition(" ")
    return text, day, why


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
    from nezuban_memory.distillation.diary import read_diary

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
    labels = "" if identity[0] == "carried" else mask(" ".join([title, *note.tags]))
    conn.execute(
        "INSERT INTO word_index (rowid, words, labels) VALUES (-?, ?, ?)",
        (cursor.lastrowid, index_text(body), index_text(labels)),
    )
