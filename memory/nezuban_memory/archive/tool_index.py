"""Index tool input and output, which is done only when they are searched."""

import sqlite3

from nezuban_memory.archive.terms import index_text
from nezuban_memory.archive.turns import unpack
from nezuban_memory.controls import without_controls
from nezuban_memory.database import transaction

_ENTRIES_PER_BATCH = 1000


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
                ((entry, index_text(without_controls(unpack(body)))) for entry, body in rows),
            )
            conn.execute("UPDATE tool_progress SET entry = ?", (end,))


def drop_tools(conn: sqlite3.Connection) -> None:
    """Empty the tool index. It keeps no text, and so cannot delete single rows."""
    conn.execute("INSERT INTO tool_index (tool_index) VALUES ('delete-all')")
    conn.execute("UPDATE tool_progress SET entry = 0")


def _tools_done(conn: sqlite3.Connection) -> int:
    return int(conn.execute("SELECT entry FROM tool_progress").fetchone()[0])
