"""The texts that hints are taken from, as the archive's index holds them."""

import json
import os
import re
import sqlite3
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime

from nezuban_memory.archive.text_index import read_mark, write_mark
from nezuban_memory.archive.turns import moment
from nezuban_memory.errors import MemoryFaultError
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.ledger.texts import refresh_ledger
from nezuban_memory.lookup.indexes import (
    CARRIED_PREFIX,
    CarriedBullets,
    refresh_carried,
    split_carried,
)
from nezuban_memory.prompts.templates import Templates
from nezuban_memory.strata.bullets import without_lines
from nezuban_memory.transcripts.records import digest

_LONGEST = 200_000  # characters that are read of one text
_LEDGER_TITLE = re.compile(r"\([^)]*\) (.*?)(?: \((expires: .*)\))?", re.DOTALL)


@dataclass(frozen=True)
class Remembered:
    """`id` is what `detail` takes. A turn has a speaker for each of its messages.

    A `line` is a carried one or a ledger entry. It never comes without its `conditions`: a
    closing, a scope, an exception or an expiry. `size` is the characters that were read for it.
    """

    id: str
    day: date
    size: int
    messages: tuple[str, ...]
    speakers: tuple[str, ...] = ()
    conditions: tuple[str, ...] = ()
    line: bool = False


class Sources:
    """The texts of one memory. A kind whose index cannot be brought up to date is left out."""

    def __init__(self, conn: sqlite3.Connection, folder: MemoryFolder, words: Templates) -> None:
        self._conn = conn
        self._folder = folder
        self._words = words
        self._current: set[str] = set()
        self._bullets = CarriedBullets("", "")
        self._entries: dict[str, list[int]] = {}
        with suppress(MemoryFaultError, OSError, sqlite3.OperationalError):
            self._bullets = refresh_carried(conn, folder)
            self._current |= {"stratum", "carried"}
        with suppress(MemoryFaultError, OSError, sqlite3.OperationalError):
            self._entries = refresh_entries(conn, folder)
            self._current.add("ledger")

    def rows(self, *kinds: str) -> list[int]:
        """The index's rows of these kinds."""
        (rows,) = self._conn.execute(
            "SELECT json_group_array(-id) FROM strata"
            " WHERE kind IN (SELECT value FROM json_each(?))",
            (json.dumps(kinds),),
        ).fetchone()
        return list(json.loads(rows))

    def turns_since(self, session: str | None, since: float) -> list[int]:
        rows = self._conn.execute(
            "SELECT turns.id FROM sessions JOIN turns ON session = sessions.id"
            " WHERE name = ? AND time >= ?",
            (session and session.encode(errors="replace").decode(), since),
        )
        return [row for (row,) in rows]

    def read(self, row: int) -> Remembered | None:
        """None for what may not be a hint."""
        return self._turn(row) if row > 0 else self._note(row)

    def _note(self, row: int) -> Remembered | None:
        kind, name, time, title, body = self._conn.execute(
            "SELECT kind, name, time, title, substr(body, 1, ?) FROM strata WHERE id = -?",
            (_LONGEST, row),
        ).fetchone()
        day = moment(time, self._folder.zone).date()
        if kind not in self._current:
            return None
        if kind == "carried":
            text, closed, why = split_carried(body)
            closing = self._words.say("hints_closed", date=closed) + (why and f": {why}")
            name = name.removeprefix(CARRIED_PREFIX)
            return Remembered(
                name, day, len(body), (text,), conditions=(closing,) if closed else (), line=True
            )
        if kind == "stratum":
            prose = without_lines(body, lambda bullet: self._bullets.holds(name, bullet.text))
            return Remembered(name, day, len(body), (prose,))
        if name.startswith("references/"):
            return Remembered(name, day, len(body), (body,))
        return self._entry(name, day, title, body) if name in self._entries else None

    def _turn(self, row: int) -> Remembered | None:
        said = self._conn.execute(
            "SELECT turns.time, kind, substr(body, 1, ?) FROM entries"
            " JOIN turns ON turns.id = turn"
            " WHERE turn = ? AND layer = 2 AND body NOTNULL ORDER BY entries.id",
            (_LONGEST, row),
        ).fetchall()
        if not said:
            return None
        times, kinds, messages = zip(*said, strict=True)
        day = moment(times[0], self._folder.zone).date()
        speakers = tuple(map(self._words.say, kinds))
        return Remembered(f"t{row}", day, sum(map(len, messages)), messages, speakers)

    def _entry(self, name: str, day: date, title: str, body: str) -> Remembered:
        conditions: list[str] = []
        scope, exception = self._entries[name]
        for key, length in (("hints_exception", exception), ("hints_scope", scope)):
            if length:
                conditions.insert(0, f"{self._words.say(key)}: {body[-length:]}")
                body = body[: -length - 1]
        found = _LEDGER_TITLE.fullmatch(title)
        title, expiry = found.groups() if found else (title, "")
        if expiry:
            conditions.append(expiry)
        own_title = not " ".join(body.split()).startswith(title.removesuffix("…"))
        text = f"{title}:\n{body}" if own_title else body
        return Remembered(name, day, len(text), (text,), conditions=tuple(conditions), line=True)


def refresh_entries(conn: sqlite3.Connection, folder: MemoryFolder) -> dict[str, list[int]]:
    """Index the ledger if a file or the day has changed, since reading it is slow.

    Returns the entries that have not expired, each with the lengths of its scope and exception.
    Those end its indexed text.
    """
    now = datetime.now(folder.zone)
    state = str(digest(now.date(), _ledger_stamps(folder)))
    note = read_mark(conn, "ledger", state)
    if note is None:
        from nezuban_memory.ledger.confirmed import list_confirmed

        refresh_ledger(conn, folder, candidates=False)
        entries = (entry for entry in list_confirmed(folder, now).entries if not entry.expired)
        note = json.dumps({f"m{e.id}": [len(e.scope), len(e.exception)] for e in entries})
        write_mark(conn, "ledger", state, note)
    return dict(json.loads(note))


def _ledger_stamps(folder: MemoryFolder) -> list[tuple[str, int, int, int]]:
    stamps = []
    for top in (folder.ledger, folder.references):
        for place, _, names in os.walk(top):
            for path in (f"{place}/{name}" for name in names if name != "ids.json"):
                with suppress(OSError):
                    status = os.stat(path)  # noqa: PTH116 - a Path for each file is slow
                    stamps.append((path, status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    return sorted(stamps)
