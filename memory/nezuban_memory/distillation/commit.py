"""Store all that a day gave, and mark its chunks done, in the caller's one transaction."""

import sqlite3
from collections.abc import Sequence

from msgspec import Struct

from nezuban_memory.distillation.chunks import Chunk
from nezuban_memory.distillation.integrating import Proposal, Repeat
from nezuban_memory.distillation.preferences import add_preference, withdraw_reversals, wording
from nezuban_memory.distillation.questions import apply_change
from nezuban_memory.distillation.reply_shapes import Note, Rating, Taste


class Day(Struct, frozen=True):
    """`amendments` take the place of layer changes that wait, and wait in turn.

    The rating numbers them after the `proposals`. With `trust_stated`, a preference that the
    person stated outright is in force at once.
    """

    chunks: Sequence[Chunk]
    notes: Sequence[Note]
    diary: str
    proposals: Sequence[Proposal] = ()
    amendments: Sequence[Proposal] = ()
    repeats: Sequence[Repeat] = ()
    rating: Rating | None = None
    trust_stated: bool = True


def commit(conn: sqlite3.Connection, day: Day) -> tuple[int, list[Proposal]]:
    """The diary's id, and the changes that applied at once."""
    rating, last = day.rating, day.chunks[-1]
    rated = (rating.level, rating.summary) if rating else (None, "")
    diary = _insert(conn, "diaries", last.day.isoformat(), last.start, day.diary, *rated)
    chunks = []
    for chunk, note in zip(day.chunks, day.notes, strict=True):
        chunks.append(_insert(conn, "chunks", diary, chunk.start, note.note))
        rows = ((*turn, chunks[-1]) for turn in chunk.turns)
        conn.executemany("INSERT INTO chunk_turns VALUES (?,?,?)", rows)
    for repeat in day.repeats:
        _support(conn, repeat.preference, repeat.taste, chunks)
    for repeat in day.repeats:
        if repeat.taste.stated:
            withdraw_reversals(conn, repeat.preference)
    applied = _store_changes(conn, day, diary, chunks)
    if day.trust_stated:
        _release_stated(conn)
    conn.execute("DELETE FROM steps")
    return diary, applied


def _store_changes(
    conn: sqlite3.Connection, day: Day, diary: int, chunks: list[int]
) -> list[Proposal]:
    asked: dict[int, int] = {}
    for asking in day.rating.questions if day.rating else ():
        asked |= dict.fromkeys(asking.about, _insert(conn, "questions", diary, asking.question))
    added: dict[Taste, int] = {}
    at_once = {}
    for number, proposal in enumerate([*day.proposals, *day.amendments], 1):
        question = asked.get(number)
        if number > len(day.proposals):
            query = "DELETE FROM changes WHERE subject = ? AND state = 'waiting'"
            conn.execute(query, (proposal.subject,))
            if proposal.after == proposal.before:
                continue
            question = question or _insert(conn, "questions", diary, "")
        taste = proposal.taste
        if taste and taste not in added:
            added[taste] = add_preference(
                conn, taste.text, taste.category, waiting=True, kind=taste.kind
            )
            _support(conn, added[taste], taste, chunks)
        links = diary, question, proposal.subject, taste and added[taste], proposal.replaces
        change = _insert(conn, "changes", *links, proposal.before, proposal.after, "waiting")
        if question is None:
            at_once[change] = proposal
    for change in at_once:
        apply_change(conn, change)
    return list(at_once.values())


def _release_stated(conn: sqlite3.Connection) -> None:
    """Put in force each waiting preference that has been stated outright, on whatever day.

    Whether it ends an older one is only the model's judgement, so that question stays.
    """
    rows = conn.execute(
        "SELECT changes.id, preference, replaces FROM changes WHERE state = 'waiting'"
        " AND EXISTS (SELECT 1 FROM evidence WHERE preference = changes.preference AND stated)"
        " AND NOT EXISTS (SELECT 1 FROM changes AS other JOIN preferences"
        " ON preferences.id = other.replaces"
        " WHERE other.preference = changes.preference AND edited)"
    )
    for change, preference, replaces in rows.fetchall():
        if replaces:
            conn.execute("UPDATE preferences SET waiting = 0 WHERE id = ?", (preference,))
        else:
            apply_change(conn, change)


def _insert(conn: sqlite3.Connection, table: str, *values: object) -> int:
    statement = f"INSERT INTO {table} VALUES (NULL{', ?' * len(values)})"  # noqa: S608
    return conn.execute(statement, values).lastrowid or 0


def _support(conn: sqlite3.Connection, preference: int, taste: Taste, chunks: list[int]) -> None:
    conn.execute("INSERT OR IGNORE INTO wordings VALUES (?, ?)", (wording(taste.text), preference))
    conn.executemany(
        "INSERT INTO evidence VALUES (?,?,?)"
        " ON CONFLICT DO UPDATE SET stated = max(stated, excluded.stated)",
        ((preference, chunks[number - 1], taste.stated) for number in taste.chunks),
    )
