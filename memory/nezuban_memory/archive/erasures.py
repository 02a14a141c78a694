"""The record of what was forgotten: hashes and times, and no text.

It is a file of its own, because an archive that is restored or begun anew reads the transcripts
again, and must not take those turns back.
"""

import json
import sqlite3
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import msgspec

from nezuban_memory.errors import MemoryFaultError
from nezuban_memory.files import locked, read_bytes, write_atomic
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.transcripts.records import Entry, entry_hash

_CHOSEN = "(SELECT value FROM json_each(?1))"


class Erasure(msgspec.Struct, frozen=True):
    """One `forget`. `hashes` are of the entries that opened its turns, or that could open one.

    `since` is the time of its first turn, and `at` when it was done.
    """

    hashes: tuple[int, ...]
    sessions: tuple[str, ...]
    since: float
    at: float


@dataclass(frozen=True)
class Erasures:
    """All that a memory has forgotten."""

    each: tuple[Erasure, ...] = ()

    @cached_property
    def hashes(self) -> frozenset[int]:
        return frozenset(key for erasure in self.each for key in erasure.hashes)

    def opens_forgotten_turn(self, entry: Entry) -> bool:
        """With no id and no time, an entry is like any other with its words, and is not judged."""
        return bool(self.each and (entry.identity or entry.time)) and (
            entry_hash(entry) in self.hashes or entry.turn_key in self.hashes
        )

    def may_be_quoted_at(self, time: float) -> bool:
        """Whether a briefing or a recall of that time can hold a forgotten turn."""
        return any(erasure.since <= time <= erasure.at for erasure in self.each)

    def may_be_shown(self, sessions: Collection[str], began: float) -> bool:
        """Whether the screen of an agent that began then can hold a forgotten turn."""
        return bool(sessions) and any(
            erasure.at >= began or not set(erasure.sessions).isdisjoint(sessions)
            for erasure in self.each
        )


NO_ERASURES = Erasures()


def read_erasures(folder: MemoryFolder) -> Erasures:
    path = folder.erasures
    if not path.exists():
        return NO_ERASURES
    try:
        return Erasures(msgspec.json.decode(read_bytes(path), type=tuple[Erasure, ...]))
    except msgspec.DecodeError as error:
        raise MemoryFaultError(
            f"cannot read {path}: it is damaged. Move it aside, and it is made again from "
            "the archive."
        ) from error


def add_erasures(folder: MemoryFolder, new: Sequence[Erasure]) -> None:
    with locked(folder.root):
        old = read_erasures(folder).each
        if (both := tuple(dict.fromkeys((*old, *new)))) != old:
            write_atomic(folder.erasures, msgspec.json.encode(both))


def erasure_of(conn: sqlite3.Connection, turns: Sequence[int], at: float) -> Erasure:
    chosen = (json.dumps(turns),)
    rows = conn.execute(
        "SELECT opening, name, time FROM turns JOIN sessions ON sessions.id = session"  # noqa: S608
        f" WHERE turns.id IN {_CHOSEN}",
        chosen,
    ).fetchall()
    keys = conn.execute(
        f"SELECT key FROM entries WHERE turn IN {_CHOSEN}"  # noqa: S608
        " AND kind IN ('person', 'automatic', 'event', 'system')"
        f" UNION SELECT key FROM turn_keys WHERE turn IN {_CHOSEN}",
        chosen,
    )
    openings, sessions, times = zip(*rows, strict=True)
    hashes = {*openings, *(key for (key,) in keys)}
    return Erasure(tuple(sorted(hashes)), tuple(sorted(set(sessions))), min(times), at)
