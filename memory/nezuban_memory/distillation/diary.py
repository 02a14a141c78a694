"""The diary that a person reads: an entry for each day that a run covered."""

from datetime import date, datetime

from msgspec import Struct

from nezuban_memory.archive.turns import moment
from nezuban_memory.distillation.own_words import own_words
from nezuban_memory.distillation.schema import find_row, open_profile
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
    _set(folder, reference, own_words(text, "diary entry", _LONGEST))
    return read_entry(folder, reference)


def delete_entry(folder: MemoryFolder, reference: str) -> None:
    """Its turns stay distilled, so it is not written again."""
    _set(folder, reference, None)


def _set(folder: MemoryFolder, reference: str, text: str | None) -> None:
    with open_profile(folder) as conn:
        number = find_row(conn, "d", reference)
        conn.execute("UPDATE diaries SET text = ? WHERE id = ?", (text, number))
    from nezuban_memory.archive.indexes import refresh_now  # it imports this module

    refresh_now(folder, "diary")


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
