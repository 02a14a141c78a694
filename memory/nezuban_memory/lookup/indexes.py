"""Bring the search index up to date with the strata and their carried lines.

Most searches find nothing changed, so what parses a stratum is imported only when one has.
"""

import sqlite3
import zlib
from datetime import datetime, time
from typing import Literal, NamedTuple

from nezuban_memory.archive.text_index import IndexedText, read_mark, refresh_texts, write_mark
from nezuban_memory.distillation.diary import reindex_diary
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.ledger.texts import reindex_ledger
from nezuban_memory.strata.files import stratum_stamps

CARRIED_PREFIX = "carried/"  # names are unique, and c3 is also a candidate's

_STRATUM_FORM = 2  # raise it when `Stratum.body` changes, so that all are indexed again


class CarriedBullets(NamedTuple):
    """Which bullets of the strata are carried lines. Both fields are lists in one string."""

    said: str
    numbered: str

    def holds(self, stratum: str, text: str) -> bool:
        """Of a stratum that was stored without carrying, only those that a line has repeated."""
        return f"/{stratum}/" in self.numbered or _wording_hash(text) in self.said


def refresh_strata(conn: sqlite3.Connection, folder: MemoryFolder) -> None:
    """Index the strata that were added or edited, and drop those that are gone."""

    def read(name: str) -> IndexedText:
        from nezuban_memory.strata.reading import read_stratum

        stratum = read_stratum(folder, folder.strata / name)
        return IndexedText(stratum.saved.timestamp(), stratum.title, stratum.body, stratum.tags)

    stamps = {name: f"{_STRATUM_FORM} {stamp}" for name, stamp in stratum_stamps(folder).items()}
    refresh_texts(conn, "stratum", stamps, read)


def refresh_carried(conn: sqlite3.Connection, folder: MemoryFolder) -> CarriedBullets:
    """Index the carried lines and the strata. Nothing is read unless a stratum has changed.

    A line's title is its kind. A closed one has a second row in its body: the day, and why.
    """
    files = sorted(map(" ".join, stratum_stamps(folder).items()))
    state = str(zlib.crc32(ascii([_STRATUM_FORM, folder.carry, *files]).encode()))
    if note := read_mark(conn, "carried", state):
        return CarriedBullets(*note.split("\n", 1))
    from nezuban_memory.carry.reading import read_carried
    from nezuban_memory.masking import mask
    from nezuban_memory.transcripts.records import digest

    refresh_strata(conn, folder)
    notes = {}
    carried = read_carried(folder)
    for line in carried.lines:
        rows = [line.text, *([f"{line.closed.date} {line.closed.why}"] if line.closed else [])]
        body = "\n".join(" ".join(mask(row).split()) for row in rows)
        day = datetime.combine(line.date, time(), folder.zone)
        notes[CARRIED_PREFIX + line.id] = IndexedText(day.timestamp(), line.kind, body)
    stamps = {name: str(digest(*note)) for name, note in notes.items()}
    refresh_texts(conn, "carried", stamps, notes.__getitem__)
    said = " ".join({_wording_hash(change.text) for change in carried.changes})
    bullets = CarriedBullets(said, "/".join(["", *carried.numbered, ""]))
    write_mark(conn, "carried", state, "\n".join(bullets))
    return bullets


def _wording_hash(text: str) -> str:
    from nezuban_memory.carry.records import wording
    from nezuban_memory.transcripts.records import digest

    return f"{digest(wording(text)) & 0xFFFFFFFFFF:010x}"


def split_carried(body: str) -> tuple[str, str, str]:
    """An indexed line's text, and the day and the reason of its closing, if it has one."""
    text, _, closing = body.partition("\n")
    day, _, why = closing.partition(" ")
    return text, day, why


def refresh_now(folder: MemoryFolder, kind: Literal["ledger", "diary"]) -> None:
    """Index the ledger or the diary again. Kept for callers of release 0.1.0."""
    (reindex_ledger if kind == "ledger" else reindex_diary)(folder)
