"""Preferences: each a sentence, with the chunks that show it."""

import itertools
import re
import sqlite3
from datetime import date, datetime
from typing import Literal, get_args

from msgspec import Struct

from nezuban_memory.archive.terms import fold, index_text
from nezuban_memory.archive.turns import moment
from nezuban_memory.database import transaction
from nezuban_memory.distillation.matching import match
from nezuban_memory.distillation.preference_kinds import Kind, guess_kind
from nezuban_memory.distillation.schema import find_row, open_profile
from nezuban_memory.errors import BadInputError
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.own_words import own_words
from nezuban_memory.transcripts.records import digest

LONGEST_PREFERENCE = 300
PER_MESSAGE = 3
_MOST_SEARCHED = 10_000

Intensity = Literal["low", "medium", "high"]


class Preference(Struct, frozen=True):
    """`seen` counts the chunks that show it. It is `withheld` while its reversal waits."""

    id: str
    text: str
    category: str
    intensity: Intensity
    seen: int
    edited: bool
    kind: Kind = "taste"
    withheld: bool = False


class Source(Struct, frozen=True):
    """A chunk behind a preference. `diary` is None if the person deleted that entry."""

    diary: str | None
    date: date
    time: datetime
    note: str
    stated: bool
    turns: tuple[str, ...]


class Traced(Struct, frozen=True):
    """A preference and its sources, oldest first."""

    preference: Preference
    sources: tuple[Source, ...]


def list_preferences(
    folder: MemoryFolder,
    query: str = "",
    limit: int = 50,
    offset: int = 0,
    *,
    kind: Kind | None = None,
) -> list[Preference]:
    """Those that match the query, best first, or else all, newest first."""
    with open_profile(folder, reading=True) as conn:
        conn.execute("BEGIN")  # one view, whatever is deleted meanwhile
        if query.strip():
            numbers = match(conn, query, _MOST_SEARCHED if kind else offset + limit)
        else:
            rows = conn.execute(
                "SELECT id FROM preferences WHERE NOT waiting AND coalesce(kind = ?, 1)"
                " ORDER BY id DESC LIMIT ?",
                (kind, -1 if kind else offset + limit),
            )
            numbers = [number for (number,) in rows]
        if not kind:
            return [load_preference(conn, number) for number in numbers[offset:]]
        found = (load_preference(conn, number) for number in numbers)
        return list(itertools.islice((p for p in found if p.kind == kind), offset, offset + limit))


def trace_preference(folder: MemoryFolder, reference: str) -> Traced:
    with open_profile(folder) as conn:
        number = find_row(conn, "p", reference)
        rows = conn.execute(
            "SELECT chunk, iif(text ISNULL, NULL, 'd' || diary), day, chunks.time, note, stated"
            " FROM evidence JOIN chunks ON chunks.id = chunk JOIN diaries ON diaries.id = diary"
            " WHERE preference = ? ORDER BY chunks.time",
            (number,),
        ).fetchall()
        sources = []
        for chunk, diary, day, time, note, stated in rows:
            found = conn.execute("SELECT turn FROM chunk_turns WHERE chunk = ?", (chunk,))
            turns = tuple(f"t{turn}" for (turn,) in found)
            when = date.fromisoformat(day), moment(time, folder.zone)
            sources.append(Source(diary, *when, note, bool(stated), turns))
        return Traced(load_preference(conn, number), tuple(sources))


def edit_preference(folder: MemoryFolder, reference: str, text: str) -> Preference:
    """Its old wording still leads here, and never comes back."""
    text = " ".join(own_words(text, "preference", LONGEST_PREFERENCE).split())
    with open_profile(folder) as conn, transaction(conn):
        number = find_row(conn, "p", reference)
        conn.execute("UPDATE preferences SET text = ?, edited = 1 WHERE id = ?", (text, number))
        withdraw_reversals(conn, number)
        conn.execute(
            "UPDATE changes SET after = ? WHERE preference = ? AND state = 'waiting'",
            (text, number),
        )
        conn.execute(
            "UPDATE questions SET text = '' WHERE id IN"
            " (SELECT question FROM changes WHERE preference = ? AND state = 'waiting')",
            (number,),
        )
        _index(conn, number, text)
        return load_preference(conn, number)


def set_kind(folder: MemoryFolder, reference: str, kind: str) -> Preference:
    """Make it a way of working, which is always told, or a taste, which is looked up."""
    if kind not in get_args(Kind):
        raise BadInputError(f'cannot make a preference a "{kind}". Choose "way" or "taste".')
    with open_profile(folder) as conn, transaction(conn):
        number = find_row(conn, "p", reference)
        conn.execute("UPDATE preferences SET kind = ? WHERE id = ?", (kind, number))
        return load_preference(conn, number)


def delete_preference(folder: MemoryFolder, reference: str) -> None:
    with open_profile(folder) as conn, transaction(conn):
        number = find_row(conn, "p", reference)
        # Where its reverse is already in force, nothing is left to ask.
        conn.execute(
            "UPDATE changes SET state = 'applied' WHERE replaces = ? AND state = 'waiting'"
            " AND NOT (SELECT waiting FROM preferences WHERE id = preference)",
            (number,),
        )
        refuse(conn, number)


def load_preference(conn: sqlite3.Connection, number: int) -> Preference:
    text, category, edited, kind, seen, stated = conn.execute(
        "SELECT text, category, edited, kind, count(chunk), max(stated) FROM preferences"
        " LEFT JOIN evidence ON preference = id WHERE id = ?",
        (number,),
    ).fetchone()
    intensity: Intensity = "high" if stated or edited else "medium" if seen > 1 else "low"
    query = "SELECT 1 FROM changes WHERE replaces = ? AND state = 'waiting'"
    withheld = bool(conn.execute(query, (number,)).fetchone())
    kind = kind or guess_kind(text, category)
    return Preference(f"p{number}", text, category, intensity, seen, bool(edited), kind, withheld)


def withdraw_reversals(conn: sqlite3.Connection, number: int) -> None:
    """The person stands by this preference, so what waits to replace it goes."""
    rows = conn.execute(
        "SELECT id, preference FROM changes WHERE replaces = ? AND state = 'waiting'", (number,)
    )
    for change, reverse in rows.fetchall():
        conn.execute("DELETE FROM changes WHERE id = ?", (change,))
        conn.execute(
            "DELETE FROM preferences WHERE id = ?1 AND NOT edited"
            " AND NOT EXISTS (SELECT 1 FROM changes WHERE preference = ?1 AND state != 'dropped')",
            (reverse,),
        )


def add_preference(
    conn: sqlite3.Connection, text: str, category: str, *, waiting: bool, kind: str = ""
) -> int:
    """Without a `kind` that is known, the words decide it."""
    kind = kind if kind in get_args(Kind) else guess_kind(text, category)
    cursor = conn.execute(
        "INSERT INTO preferences (text, category, waiting, kind) VALUES (?,?,?,?)",
        (text, category, waiting, kind),
    )
    _index(conn, cursor.lastrowid or 0, text)
    return cursor.lastrowid or 0


def refuse(conn: sqlite3.Connection, number: int) -> None:
    """Delete it. The hashes of its wordings stay, so that those are not added again."""
    conn.execute("UPDATE wordings SET preference = NULL WHERE preference = ?", (number,))
    conn.execute("DELETE FROM preferences WHERE id = ?", (number,))


def wording(text: str) -> int:
    return digest(*re.findall(r"[\w+#]+", fold(text)))


def _index(conn: sqlite3.Connection, number: int, text: str) -> None:
    conn.execute("REPLACE INTO wordings VALUES (?, ?)", (wording(text), number))
    conn.execute(
        "REPLACE INTO preference_index (rowid, words) VALUES (?, ?)", (number, index_text(text))
    )
