"""A companion's conversation. The turns lie in the archive, like any agent's."""

import sqlite3
import uuid
from collections.abc import Sequence
from datetime import datetime
from typing import Literal

from msgspec import Struct

from nezuban_memory.archive.schema import open_archive
from nezuban_memory.archive.store import Place, Store, Stretch
from nezuban_memory.archive.turns import (
    Message,
    Turn,
    find_turn,
    load_messages,
    load_turn,
    turn_number,
)
from nezuban_memory.database import transaction
from nezuban_memory.distillation.schema import open_profile
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.transcripts.records import Entry, Kind, Reading

Behaviour = Literal["normal", "happy", "sad", "angry", "serious"]

# A reply that is not whole has one of these as its entry's name, which `detail` and `export` show.
_MARKS = {"length": "(cut off)", "loop": "(stopped in a loop)"}
STOPPED = {name: why for why, name in _MARKS.items()}
_AGENT = "companion"
# The + keeps SQLite on the index by time. Without it, each call sorts every turn.
_OURS = "spoken AND +session IN (SELECT id FROM sessions WHERE agent = 'companion')"


class Exchange(Struct, frozen=True):
    """One turn, with the exact time by which the summary and the moods keep their place."""

    time: float
    messages: tuple[Message, ...]


class Mind(Struct, frozen=True):
    """The rolling summary and the last mood, each with the time of the last turn that it read."""

    summary: str
    summarised: float
    mood: str = ""
    behaviour: Behaviour = "normal"
    mood_read: float = 0


def read_mind(folder: MemoryFolder) -> Mind:
    with open_profile(folder) as conn:
        return load_mind(conn)


def load_mind(conn: sqlite3.Connection) -> Mind:
    summary = conn.execute("SELECT text, through FROM rolling_summary").fetchone()
    mood = conn.execute("SELECT mood, behaviour, time FROM moods ORDER BY time DESC").fetchone()
    return Mind(*summary, *(mood or ()))


def history(folder: MemoryFolder, limit: int = 50, before: str | None = None) -> list[Turn]:
    """The latest turns, oldest first. One that the engine never answered has no reply."""
    if not folder.root.exists():  # opening the archive would bring an erased folder back
        return []
    with open_archive(folder) as conn:
        rows = conn.execute(
            f"SELECT id FROM turns WHERE {_OURS} AND id < coalesce(?, id + 1)"  # noqa: S608
            " ORDER BY time DESC, id DESC LIMIT ?",
            (before and find_turn(conn, before), limit),
        ).fetchall()
        return [load_turn(conn, number, folder.zone) for (number,) in reversed(rows)]


def exchanges_after(conn: sqlite3.Connection, time: float) -> list[Exchange]:
    rows = conn.execute(
        f"SELECT id, time FROM turns WHERE {_OURS} AND time > ? ORDER BY time, id",  # noqa: S608
        (time,),
    )
    return [Exchange(began, load_messages(conn, turn)) for turn, began in rows.fetchall()]


def open_turn(conn: sqlite3.Connection, text: str, now: datetime) -> int:
    """Store the person's message. Sent again after a failure, it stays one turn."""
    with transaction(conn):
        query = f"SELECT id, time FROM turns WHERE {_OURS} ORDER BY time DESC, id DESC LIMIT 1"  # noqa: S608
        last, began = conn.execute(query).fetchone() or (0, 0)
        if load_messages(conn, last) == (Message("person", text),):
            return int(last)
        time = max(now.timestamp(), began + 0.001)  # the order must survive a clock set back
        return _add(conn, Place(), Entry(Kind.PERSON, text, time=time), f"chat-{now:%Y-%m-%d}")


def close_turn(
    conn: sqlite3.Connection, turn: int, text: str, now: datetime, stopped: str | None = None
) -> None:
    """Store the reply. `stopped` is "length" or "loop" for one that is not whole."""
    reply = Entry(Kind.AGENT, text, _MARKS.get(stopped or "", ""), time=now.timestamp())
    with transaction(conn):
        _add(conn, Place(turn), reply, "")


def stopped_replies(folder: MemoryFolder, turns: Sequence[Turn]) -> dict[str, str]:
    """By the ids of those turns whose reply is not whole: "length" or "loop"."""
    if not turns:
        return {}
    query = "SELECT name FROM entries WHERE turn = ? AND layer = 2 AND kind = 'agent'"
    with open_archive(folder) as conn:
        return {
            turn.id: STOPPED[name]
            for turn in turns
            for (name,) in conn.execute(query, (turn_number(turn.id),))
            if name in STOPPED
        }


def _add(conn: sqlite3.Connection, place: Place, said: Entry, session: str) -> int:
    entry = Entry(said.kind, said.text, said.name, identity=uuid.uuid4().hex, time=said.time)
    stretch = Stretch(session, said.time or 0, not place.turn, [entry])
    Store(conn, "", Reading(_AGENT, session), place).add([stretch])
    return place.turn
