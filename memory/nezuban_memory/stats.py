"""What the archive holds, in all and by session."""

import sqlite3
from datetime import datetime, tzinfo

import msgspec

from nezuban_memory.archive.schema import open_archive
from nezuban_memory.archive.turns import moment
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.strata.files import stratum_files


class Session(msgspec.Struct, frozen=True):
    """A session as of its last capture.

    `context_tokens` is the size of its latest model call. It and `context_window` are None where
    the transcript does not give them. `predecessor` is the session that handed over to it, or else
    the one that had the last turn before its first.
    """

    id: str
    agent: str
    subagent: bool
    transcript: str
    cwd: str
    model: str
    context_tokens: int | None
    context_window: int | None
    predecessor: str | None
    turns: int
    first: datetime | None
    last: datetime | None


class Stats(msgspec.Struct, frozen=True):
    """Sizes are bytes as stored: the words (L2) plain, the detail (L3) compressed."""

    sessions: int
    turns: int
    forgotten_turns: int
    tool_calls: int
    strata: int
    first: datetime | None
    last: datetime | None
    word_bytes: int
    detail_bytes: int
    file_bytes: int


def list_sessions(folder: MemoryFolder, limit: int | None = None) -> list[Session]:
    """Sessions, the one with the latest turn first."""
    with open_archive(folder) as conn:
        names = conn.execute(
            "SELECT name FROM sessions ORDER BY"
            " (SELECT max(position) FROM turns WHERE session = sessions.id) DESC, id DESC LIMIT ?",
            (-1 if limit is None else limit,),
        ).fetchall()
        return [found for (name,) in names if (found := _session(conn, name, folder.zone))]


def get_session(folder: MemoryFolder, session: str) -> Session | None:
    with open_archive(folder) as conn:
        return _session(conn, session, folder.zone)


def stats(folder: MemoryFolder) -> Stats:
    with open_archive(folder) as conn:
        sessions, turns, tools, first, last = conn.execute(
            "SELECT count(DISTINCT session), count(*), total(tools), min(time), max(time)"
            " FROM turns WHERE spoken"
        ).fetchone()
        sizes = dict(
            conn.execute(
                "SELECT layer, total(length(CAST(body AS BLOB))) FROM entries GROUP BY layer"
            )
        )
        (forgotten,) = conn.execute("SELECT count(*) FROM turns WHERE forgotten").fetchone()
    return Stats(
        sessions=sessions,
        turns=turns,
        forgotten_turns=forgotten,
        tool_calls=int(tools),
        strata=len(stratum_files(folder)),
        first=first and moment(first, folder.zone),
        last=last and moment(last, folder.zone),
        word_bytes=int(sizes.get(2, 0)),
        detail_bytes=int(sizes.get(3, 0)),
        file_bytes=folder.archive.stat().st_size,
    )


def _session(conn: sqlite3.Connection, name: str, zone: tzinfo) -> Session | None:
    cursor = conn.execute("SELECT * FROM sessions WHERE name = ?", (name,))
    cursor.row_factory = sqlite3.Row
    row = cursor.fetchone()
    if row is None:
        return None
    turns, first, last = conn.execute(
        "SELECT count(*), min(time), max(time) FROM turns WHERE session = ? AND spoken",
        (row["id"],),
    ).fetchone()
    earlier = conn.execute(
        "SELECT name FROM turns CROSS JOIN sessions ON sessions.id = session WHERE spoken"
        " AND position < ? AND NOT subagent AND name != ? ORDER BY position DESC LIMIT 1",
        (first, name),
    ).fetchone()
    return Session(
        id=name,
        agent=row["agent"],
        subagent=bool(row["subagent"]),
        transcript=row["transcript"],
        cwd=row["cwd"],
        model=row["model"],
        context_tokens=row["context_tokens"],
        context_window=row["context_window"],
        predecessor=row["predecessor"] or (earlier[0] if earlier else None),
        turns=turns,
        first=first and moment(first, zone),
        last=last and moment(last, zone),
    )
