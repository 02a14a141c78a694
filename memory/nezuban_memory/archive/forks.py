"""Keep once a turn that a fork has copied, in a format whose entries have no ids.

Each session that holds a turn with a key has a row in `turn_keys`. A copy and its original become
one turn, whichever is read first. Two originals never do, whatever their words.
"""

import sqlite3
from collections import Counter
from dataclasses import dataclass

from msgspec.structs import replace

from nezuban_memory.archive.turns import load_messages, unpack
from nezuban_memory.masking import mask
from nezuban_memory.transcripts.records import Entry, Kind, digest, entry_hash

_CLOCK_SLACK = 1.0  # seconds


@dataclass(frozen=True)
class KeyedTurn:
    """A turn as one session has it. `forked_at` is set if that session has only a copy."""

    conn: sqlite3.Connection
    key: int
    session: str
    entries: list[Entry]
    time: float
    forked_at: float | None

    def joined_before(self) -> int | None:
        """The stored turn that an earlier reading of this session found it to share."""
        rows = self.conn.execute(
            "SELECT turn FROM turn_keys WHERE key = ? AND session = ?", (self.key, self.session)
        ).fetchall()
        return next((int(turn) for (turn,) in rows if is_shared(self.conn, turn)), None)

    def in_other_sessions(self) -> int | None:
        """The stored turn of which this is a copy, or which is a copy of this."""
        rows = self.conn.execute(
            "SELECT turn, time, min(forked_at), count(*) > count(forked_at)"
            " FROM turn_keys JOIN turns ON turns.id = turn"
            " WHERE key = ? GROUP BY turn ORDER BY turn",
            (self.key,),
        ).fetchall()
        for turn, time, first_fork, has_original in rows:
            # A fork can have copied only what was said before it.
            if self.forked_at is None:
                fits = not has_original and self.time <= first_fork
            else:
                fits = not has_original or time <= self.forked_at
            if fits and self._has_same_reply(turn):
                return int(turn)
        return None

    def archived_without_key(self, ancestors: list[str], after: int) -> int | None:
        """The original of this copy, if a release that kept no keys has archived it."""
        if self.forked_at is None:
            return None
        prompt = self.entries[0]
        # A copy has the time at which its turn began, if that is known, and else that of the fork.
        earliest = self.time - _CLOCK_SLACK if self.time < self.forked_at else 0
        for ancestor in ancestors:
            rows = self.conn.execute(
                "SELECT id, time, opening, (SELECT body FROM entries WHERE turn = turns.id"
                " AND layer = 2 ORDER BY id LIMIT 1) FROM turns"
                " WHERE session = (SELECT id FROM sessions WHERE name = ?) AND id > ?"
                " AND time BETWEEN ? AND ?"
                " AND id NOT IN (SELECT turn FROM turn_keys) ORDER BY id",
                (ancestor, after, earliest, self.forked_at),
            )
            text = mask(prompt.text)
            for turn, time, opening, body in rows:
                # A forgotten turn has no text left, but its opening is a hash of text and time.
                same = body == text or opening == entry_hash(replace(prompt, time=time))
                if same and self._has_same_reply(turn):
                    return int(turn)
        return None

    def record(self, turn: int) -> None:
        self.conn.execute(
            "REPLACE INTO turn_keys VALUES (?, ?, ?, ?)",
            (self.key, self.session, turn, self.forked_at),
        )

    def _has_same_reply(self, turn: int) -> bool:
        """True also if either has no reply yet."""
        stored = {each.text for each in load_messages(self.conn, turn) if each.role == Kind.AGENT}
        replies = {mask(entry.text) for entry in self.entries if entry.kind is Kind.AGENT}
        return not (stored and replies and stored.isdisjoint(replies))


def is_shared(conn: sqlite3.Connection, turn: int) -> bool:
    """Whether any fork has a copy of the turn."""
    query = "SELECT 1 FROM turn_keys WHERE turn = ? AND forked_at NOTNULL"
    return conn.execute(query, (turn,)).fetchone() is not None


def not_yet_stored(
    conn: sqlite3.Connection, turn: int, entries: list[Entry], seen: dict[int, int]
) -> list[Entry]:
    """The entries that a shared turn lacks. They are compared by text, since their times differ.

    `seen` counts the texts that this transcript has had in the turn so far, and is updated.
    """
    rows = conn.execute("SELECT kind, body FROM entries WHERE turn = ?", (turn,)).fetchall()
    stored = Counter(digest(kind, unpack(body)) for kind, body in rows if body is not None)
    erased = {kind for kind, body in rows if body is None}
    new = []
    for entry in entries:
        key = digest(entry.kind, stored_text(entry))
        seen[key] = seen.get(key, 0) + 1
        if seen[key] > stored[key] and entry.kind not in erased:
            new.append(entry)
    return new


def stored_text(entry: Entry) -> str:
    return entry.text if entry.text.startswith("data:image/") else mask(entry.text)
