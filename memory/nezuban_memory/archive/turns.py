"""Read stored turns as records, and find them by the ids that people see."""

import re
import sqlite3
import zlib
from datetime import datetime, tzinfo

import msgspec

from nezuban_memory.errors import BadInputError

_WORTH_COMPRESSING = 200
# A condition on the table `turns`: no person began it.
IS_AUTOMATIC = (
    "EXISTS (SELECT 1 FROM entries AS opener"
    " WHERE opener.turn = turns.id AND opener.layer = 2 AND opener.kind = 'automatic')"
)


class Message(msgspec.Struct, frozen=True):
    """Words of the person, of the agent or of an automatic prompt, as `role` says."""

    role: str
    text: str


class Turn(msgspec.Struct, frozen=True):
    """A prompt and all that followed it: `summary` is L1, `messages` L2, `tools` counts calls."""

    id: str
    session: str
    time: datetime
    summary: str
    messages: tuple[Message, ...]
    tools: int

    @property
    def is_automatic(self) -> bool:
        return any(message.role == "automatic" for message in self.messages)


def turn_number(reference: str) -> int | None:
    found = re.fullmatch(r"[t#]?(\d{1,15})", reference.strip(), re.IGNORECASE)
    return int(found[1]) if found else None


def find_turn(conn: sqlite3.Connection, reference: str) -> int:
    number = turn_number(reference)
    row = conn.execute("SELECT forgotten FROM turns WHERE id = ?", (number,)).fetchone()
    if row is None or number is None or row[0]:
        why = "it was forgotten" if row else "no turn has that id"
        raise BadInputError(
            f'cannot find turn "{reference}": {why}. Take an id such as t12 from recall or search.'
        )
    return number


def find_session(conn: sqlite3.Connection, name: str) -> int:
    """A session by the agent's own id, or by a start of it that no other shares."""
    name = name.strip().encode(errors="replace").decode()
    rows = (
        conn.execute("SELECT id FROM sessions WHERE name = ?", (name,)).fetchall()
        or conn.execute(
            "SELECT id FROM sessions WHERE instr(lower(name), lower(?)) = 1 LIMIT 2", (name,)
        ).fetchall()
    )
    if len(rows) != 1 or not name:
        why = "several ids start that way" if rows else "the archive has none with that id"
        raise BadInputError(f'cannot find session "{name}": {why}. Take an id from recall.')
    return int(rows[0][0])


def load_messages(conn: sqlite3.Connection, turn: int) -> tuple[Message, ...]:
    rows = conn.execute(
        "SELECT kind, body FROM entries WHERE turn = ? AND layer = 2 AND body NOTNULL ORDER BY id",
        (turn,),
    )
    return tuple(Message(*row) for row in rows)


def load_turn(conn: sqlite3.Connection, turn: int, zone: tzinfo, *, words: bool = True) -> Turn:
    session, time, summary, tools = conn.execute(
        "SELECT name, time, summary, tools FROM turns JOIN sessions ON sessions.id = session"
        " WHERE turns.id = ?",
        (turn,),
    ).fetchone()
    messages = load_messages(conn, turn) if words else ()
    return Turn(f"t{turn}", session, moment(time, zone), summary, messages, tools)


def moment(time: float, zone: tzinfo) -> datetime:
    return datetime.fromtimestamp(int(time), zone)


def pack(text: str) -> str | bytes:
    return zlib.compress(text.encode(), 1) if len(text) > _WORTH_COMPRESSING else text


def unpack(body: str | bytes) -> str:
    return body if isinstance(body, str) else zlib.decompress(body).decode()
