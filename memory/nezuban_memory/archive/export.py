"""The whole archive as JSON Lines, one entry a line."""

from collections.abc import Iterator
from datetime import datetime

import msgspec

from nezuban_memory.archive.schema import open_archive
from nezuban_memory.archive.scope import EVERYTHING, Scope, scope_sql
from nezuban_memory.archive.turns import moment, unpack
from nezuban_memory.folder import MemoryFolder


class Exported(msgspec.Struct, frozen=True):
    """One entry. `ours` marks nezuban's prompts, the replies to them, and recalled text."""

    turn: str
    session: str
    agent: str
    time: datetime
    kind: str
    name: str
    ours: bool
    text: str


def export(folder: MemoryFolder, scope: Scope = EVERYTHING) -> Iterator[Exported]:
    """Every entry, oldest turn first, from one consistent view of the archive."""
    with open_archive(folder) as conn:
        where, values = scope_sql(conn, scope)
        conn.execute("BEGIN")
        for turn, session, agent in conn.execute(
            "SELECT turns.id, name, agent FROM turns JOIN sessions ON sessions.id = session"  # noqa: S608
            f" WHERE {where} ORDER BY position, turns.id",
            values,
        ):
            for time, kind, name, ours, body in conn.execute(
                "SELECT time, kind, name, ours, body FROM entries"
                " WHERE turn = ? AND body NOTNULL ORDER BY id",
                (turn,),
            ):
                when = moment(time, folder.zone)
                yield Exported(
                    f"t{turn}", session, agent, when, kind, name, bool(ours), unpack(body)
                )


def export_lines(folder: MemoryFolder, scope: Scope = EVERYTHING) -> Iterator[str]:
    """The lines, without their newlines. Unicode's own line breaks are escaped."""
    for entry in export(folder, scope):
        line = msgspec.json.encode(entry).decode()
        for separator in "\x85\u2028\u2029":
            line = line.replace(separator, f"\\u{ord(separator):04x}")
        yield line
