"""What years of strata say, kept in cache/strata.db so that only changed files are parsed.

The files stay the truth: each use compares them with the cache, which may be deleted at any time.
"""

import datetime as dt
import os
import re
import sqlite3
import time
import unicodedata
from collections.abc import Callable
from contextlib import closing, suppress
from typing import TypeVar

import msgspec
from msgspec.structs import replace

from nezuban_memory.database import CorruptDatabaseError, explained, open_database, transaction
from nezuban_memory.errors import MemoryFaultError
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.masking import mask
from nezuban_memory.strata.bullets import bullets_of
from nezuban_memory.strata.files import stratum_stamps
from nezuban_memory.strata.front_matter import Fields, text_field
from nezuban_memory.strata.reading import read_parts
from nezuban_memory.strata.records import Source

T = TypeVar("T")

_FIRST_SCHEMA = """
    CREATE TABLE cards (
        name BLOB PRIMARY KEY, stamp TEXT NOT NULL, saved REAL NOT NULL, sequence TEXT NOT NULL,
        card BLOB NOT NULL
    );
    CREATE TABLE texts (name BLOB PRIMARY KEY, folded BLOB NOT NULL, body TEXT NOT NULL);
"""
_WITH_SOURCES = """
    DELETE FROM cards;
    DELETE FROM texts;
    ALTER TABLE cards ADD COLUMN source BLOB;
"""
_MIGRATIONS = (_FIRST_SCHEMA, _WITH_SOURCES)
_SETTLED_NS = 2 * 10**9  # a file this new could change again without its times changing


class Card(msgspec.Struct, frozen=True, gc=False):
    """A stratum without its text, and with secrets masked. `name` is its file's."""

    date: dt.date
    title: str
    tags: tuple[str, ...]
    mark: str
    name: str
    saved: float = 0

    @property
    def labels(self) -> tuple[str, ...]:
        """Its title and tags. A file's name that stands in for a title is none."""
        untitled = self.title == self.name.rpartition(".")[0]
        return self.tags if untitled else (self.title, *self.tags)


_DECODER = msgspec.msgpack.Decoder(Card)
_SOURCE_DECODER = msgspec.msgpack.Decoder(Source)


def fold(text: str) -> str:
    """The text without case and width, on the same lines."""
    return unicodedata.normalize("NFKC", text).casefold()


def scan_cards(folder: MemoryFolder) -> tuple[list[Card], list[str]]:
    """The strata, newest first, and the names of the files that could not be read."""

    def query(conn: sqlite3.Connection) -> list[Card]:
        rows = conn.execute("SELECT card FROM cards ORDER BY saved DESC, sequence DESC")
        return [_DECODER.decode(card) for (card,) in rows]

    return _consult(folder, query)


def scan_sources(folder: MemoryFolder) -> tuple[list[Source], list[str]]:
    """What each stratum says of the carried lines, and the files that could not be read."""

    def query(conn: sqlite3.Connection) -> list[Source]:
        rows = conn.execute("SELECT source FROM cards")
        return [_SOURCE_DECODER.decode(source) for (source,) in rows]

    return _consult(folder, query)


def holding(folder: MemoryFolder, words: list[str], take: Callable[[Card, str, str], T]) -> list[T]:
    """`take(card, body, folded body)` for each stratum that holds a folded word, oldest first.

    The word may be in its text, its title or a tag.
    """

    def is_labelled(stored: bytes) -> bool:
        labels = fold("\n".join(_DECODER.decode(stored).labels))
        return any(word in labels for word in words)

    def query(conn: sqlite3.Connection) -> list[T]:
        cards = conn.execute("SELECT rowid, card FROM cards")
        labelled = ",".join(str(row) for row, card in cards if is_labelled(card))
        rows = conn.execute(
            "SELECT saved, sequence, card, body, folded FROM texts CROSS JOIN cards"  # noqa: S608
            f" USING (name) WHERE cards.rowid IN ({labelled}){' OR instr(folded, ?)' * len(words)}",
            [word.encode(errors="replace") for word in words],
        )
        taken = [
            (saved, sequence, take(_DECODER.decode(card), body, folded.decode()))
            for saved, sequence, card, body, folded in rows
        ]
        return [row[2] for row in sorted(taken, key=lambda row: row[:2])]

    return _consult(folder, query)[0]


def _consult(folder: MemoryFolder, query: Callable[[sqlite3.Connection], T]) -> tuple[T, list[str]]:
    stamps = stratum_stamps(folder)
    path = folder.cache / "strata.db"
    if stamps or os.path.lexists(path):
        try:
            with explained(path), closing(open_database(path, _MIGRATIONS)) as conn:
                conn.executescript("PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON")
                unreadable = _refresh(conn, folder, stamps)
                return query(conn), unreadable
        except (CorruptDatabaseError, msgspec.DecodeError):
            with suppress(OSError):
                path.unlink()
        except MemoryFaultError:
            pass  # a full or read-only disk makes this slower, and no less right
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as conn:
        conn.executescript("".join(_MIGRATIONS))
        unreadable = _refresh(conn, folder, stamps)
        return query(conn), unreadable


def _refresh(conn: sqlite3.Connection, folder: MemoryFolder, stamps: dict[str, str]) -> list[str]:
    zone = f" {folder.zone}"  # it gives an undated file its date
    wanted = {name.encode(errors="surrogateescape"): stamp + zone for name, stamp in stamps.items()}
    known = dict(conn.execute("SELECT name, stamp FROM cards"))
    if known == wanted:
        return []
    unreadable = []
    with transaction(conn):
        for name in sorted({name for name, _ in wanted.items() ^ known.items()}):
            conn.execute("DELETE FROM cards WHERE name = ?", (name,))
            conn.execute("DELETE FROM texts WHERE name = ?", (name,))
            try:
                if name in wanted:
                    _add(conn, folder, name, wanted[name])
            except (MemoryFaultError, OSError, UnicodeError):
                unreadable.append(name.decode(errors="replace"))
    return unreadable


def _add(conn: sqlite3.Connection, folder: MemoryFolder, name: bytes, stamp: str) -> None:
    path = folder.strata / name.decode()
    settled = time.time_ns() - path.stat().st_ctime_ns > _SETTLED_NS
    stratum, fields, labelled = read_parts(folder, path)
    tags = tuple(map(_storable, stratum.tags))
    saved, mark = stratum.saved.timestamp(), _storable(stratum.mark)
    card = Card(stratum.date, _storable(stratum.title), tags, mark, path.name, saved)
    sequence = re.sub(r"\d+", lambda number: number[0].zfill(12), path.stem)  # -2 before -10
    body = _storable(stratum.body)
    records = map(msgspec.msgpack.encode, (card, _source(card, fields, labelled)))
    conn.execute(
        "INSERT INTO cards VALUES (?,?,?,?,?,?)",
        (name, stamp if settled else "", saved, _storable(sequence), *records),
    )
    conn.execute("INSERT INTO texts VALUES (?,?,?)", (name, fold(body).encode(), body))


def _source(card: Card, fields: Fields, body: str) -> Source:
    """Of a stratum that was never numbered, only the open questions can be carried."""
    order = re.fullmatch(r"[0-9]{1,15}", text_field(fields, "carry_order"))
    bullets = () if card.mark == "rescue" else bullets_of(body)
    numbered = bool(order) or any(bullet.labels for bullet in bullets)
    earlier, imported = (fields.get(key, []) for key in ("carry_from", "carry_imported"))
    return Source(
        name=card.name,
        date=card.date,
        order=int(order[0] if order else card.saved * 1000),
        numbered=numbered,
        mark=card.mark,
        by_person=text_field(fields, "carry_by") == "person",
        carries_from=tuple([earlier] if isinstance(earlier, str) else earlier),
        imported=tuple([imported] if isinstance(imported, str) else imported),
        bullets=tuple(
            replace(bullet, text=_storable(bullet.text))
            for bullet in bullets
            if numbered or bullet.kind == "question"
        ),
    )


def _storable(text: str) -> str:
    return mask(text).encode(errors="replace").decode()
