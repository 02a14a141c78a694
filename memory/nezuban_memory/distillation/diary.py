"""The diary that a person reads: an entry for each day that a run covered."""

import sqlite3
from contextlib import suppress
from datetime import date, datetime

from msgspec import Struct

from nezuban_memory.archive.text_index import (
    IndexedText,
    refresh_after_erasure,
    refresh_texts,
)
from nezuban_memory.archive.turns import moment
from nezuban_memory.distillation.schema import find_row, open_profile, profile_path
from nezuban_memory.errors import MemoryFaultError
from nezuban_memory.folder import MemoryFolder

_LONGEST = 20_000


class DiaryEntry(Struct, frozen=True):
    """`level` and `change` tell how the day altered the profile, if it did."""

    id: str
    date: date
    time: datetime
    text: str
    level: str | None
    change: str


def read_diary(folder: MemoryFolder, day: date | None = None, limit: int = -1) -> list[DiaryEntry]:
    """Newest first."""
    return _entries(folder, "day = coalesce(?, day)", day and day.isoformat(), limit)


def diary_days(folder: MemoryFolder) -> list[date]:
    """The days that have an entry, newest first."""
    with open_profile(folder, reading=True) as conn:
        rows = conn.execute("SELECT DISTINCT day FROM diaries WHERE text NOTNULL ORDER BY 1 DESC")
        return [date.fromisoformat(day) for (day,) in rows]


def read_entry(folder: MemoryFolder, reference: str) -> DiaryEntry:
    with open_profile(folder, reading=True) as conn:
        number = find_row(conn, "d", reference)
    return _entries(folder, "id = ?", number, 1)[0]


def edit_entry(folder: MemoryFolder, reference: str, text: str) -> DiaryEntry:
    from nezuban_memory.own_words import own_words  # every search imports this module

    _set(folder, reference, own_words(text, "diary entry", _LONGEST))
    return read_entry(folder, reference)


def delete_entry(folder: MemoryFolder, reference: str) -> None:
    """Its turns stay distilled, so it is not written again."""
    _set(folder, reference, None)


def refresh_diary(conn: sqlite3.Connection, folder: MemoryFolder) -> int:
    """Index the diary for `search`, and count its entries."""
    notes = {}
    with suppress(MemoryFaultError):  # a damaged profile.db must not stop a search
        entries = read_diary(folder) if profile_path(folder).exists() else []
        notes = {entry.id: IndexedText(entry.time.timestamp(), "", entry.text) for entry in entries}
    stamps = {name: _stamp(note) for name, note in notes.items()}
    refresh_texts(conn, "diary", stamps, notes.__getitem__)
    return len(notes)


def reindex_diary(folder: MemoryFolder) -> None:
    """Take what was just erased or reworded out of the index."""
    refresh_after_erasure(folder, lambda conn: refresh_diary(conn, folder))


def _stamp(note: IndexedText) -> str:
    from nezuban_memory.transcripts.records import digest  # it loads OpenSSL

    return str(digest(*note))


def _set(folder: MemoryFolder, reference: str, text: str | None) -> None:
    with open_profile(folder) as conn:
        number = find_row(conn, "d", reference)
        conn.execute("UPDATE diaries SET text = ? WHERE id = ?", (text, number))
    reindex_diary(folder)


def _entries(folder: MemoryFolder, where: str, value: object, limit: int) -> list[DiaryEntry]:
    with open_profile(folder, reading=True) as conn:
        rows = conn.execute(
            "SELECT id, day, time, text, level, summary FROM diaries"  # noqa: S608
            f" WHERE text NOTNULL AND {where} ORDER BY time DESC LIMIT ?",
            (value, limit),
        )
        return [
            DiaryEntry(f"d{n}", date.fromisoformat(day), moment(time, folder.zone), *rest)
            for n, day, time, *rest in rows
        ]
