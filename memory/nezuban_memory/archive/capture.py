"""Read what is new in a transcript into the archive.

Each batch of lines is stored in one transaction with the bookmark that follows it, so a kill at
any moment loses nothing, and any number of processes may capture the same file at once.
"""

import hashlib
import os
import sqlite3
from collections.abc import Callable, Generator
from contextlib import closing
from datetime import datetime
from pathlib import Path
from typing import BinaryIO

import msgspec

from nezuban_memory.archive.erasures import NO_ERASURES, Erasures, read_erasures
from nezuban_memory.archive.schema import open_archive
from nezuban_memory.archive.store import Place, Store, Stretch
from nezuban_memory.database import transaction
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.transcripts.formats import begin_reading, opens_turn, read_entries
from nezuban_memory.transcripts.lines import (
    Line,
    both_forms,
    is_compressed,
    met_damage,
    open_transcript,
    read_lines,
)
from nezuban_memory.transcripts.records import Reading

_BATCH_BYTES = 2 << 20
_CACHE_KILOBYTES = 16_000  # holds a batch's pages, so that each is written once
_FINGERPRINT_BYTES = 64 << 10


class Captured(msgspec.Struct, frozen=True):
    """What one reading added. `agent` is None if the file is not (yet) a known transcript.

    `turns` leaves out nezuban's own. `unfinished` says that the last line is half written; it is
    read when it is whole. `long_lines` are those of the `bad_lines` that were over the limit.
    `damaged` says that a compressed file could not be read to its end.
    """

    turns: int = 0
    bad_lines: int = 0
    agent: str | None = None
    session: str | None = None
    unfinished: bool = False
    long_lines: int = 0
    damaged: bool = False


class _Bookmark(msgspec.Struct):
    reading: Reading
    place: Place
    offset: int = 0
    fingerprint: str = ""
    inode: int = 0
    size: int = 0
    modified: int = 0


def capture(
    folder: MemoryFolder, transcript: Path, now: datetime, *, predecessor: str | None = None
) -> Captured:
    """Archive a live transcript's tail. One that the agent has not yet created adds nothing.

    `predecessor` is the id of the session that handed over to this one.
    """
    if not transcript.exists():
        return Captured()
    with open_archive(folder) as conn:
        captured = ingest(conn, transcript, now, erasures=read_erasures(folder))
        if predecessor and predecessor != captured.session:
            conn.execute(
                "UPDATE sessions SET predecessor = ? WHERE name = ? AND predecessor ISNULL",
                (predecessor, captured.session),
            )
    return captured


def ingest(
    conn: sqlite3.Connection,
    path: Path,
    now: datetime,
    reached: Callable[[int], None] = lambda _: None,
    erasures: Erasures = NO_ERASURES,
) -> Captured:
    """Read to the file's end, and tell `reached` the offset after each batch."""
    conn.execute(f"PRAGMA cache_size = -{_CACHE_KILOBYTES}")
    turns = bad_lines = long_lines = 0
    path = path.resolve()
    name = str(path).encode(errors="replace").decode()
    with closing(_opened(path)) as opened:
        while True:
            stored = _stored(conn, path)
            file, status = next(opened)  # outside the lock, which leaves other writers a gap
            mark = _resume(stored, path, file, status)
            if mark is None:
                return Captured()
            start = mark.offset
            stretches, bad, more = _read_batch(file, mark, min(status.st_mtime, now.timestamp()))
            damaged = met_damage(file)
            unfinished = not (more or damaged) and file.tell() > mark.offset
            mark.fingerprint = _fingerprint(path, file, mark)
            if mark.offset > start:
                with transaction(conn):
                    if _stored(conn, path) != stored:  # another process has read this batch
                        continue
                    turns += Store(conn, name, mark.reading, mark.place, erasures).add(stretches)
                    _save(conn, path, mark, status)
            bad_lines += len(bad)
            long_lines += sum(line.too_long for line in bad)
            reached(mark.offset)
            if not more:
                agent, session = mark.reading.agent, mark.reading.session
                return Captured(turns, bad_lines, agent, session, unfinished, long_lines, damaged)


def _opened(path: Path) -> Generator[tuple[BinaryIO, os.stat_result]]:
    """The open file and its status, each time that they are asked for.

    It is opened again only if it has changed, since a compressed one would be read from its start.
    """
    while True:
        with open_transcript(path) as file:
            status = path.stat()
            yield file, status
            while path.exists() and _stamp(path.stat()) == _stamp(status):
                yield file, status


def _stamp(status: os.stat_result) -> tuple[int, int, int]:
    return status.st_ino, status.st_size, status.st_mtime_ns


def has_unread_lines(conn: sqlite3.Connection, path: Path) -> bool:
    """Whether `ingest` would read anything. A half-written last line does not count."""
    path = path.resolve()
    stored, status = _stored(conn, path), path.stat()
    if stored:
        old = msgspec.json.decode(stored, type=_Bookmark)
        if (old.inode, old.offset, old.modified) == _stamp(status) and not is_compressed(path):
            return False
    with open_transcript(path) as file:
        if (mark := _resume(stored, path, file, status)) is None:
            return False
        file.seek(mark.offset)
        line = next(read_lines(file), None)
    return line is not None and (line.ended or line.rows is not None)


def was_read_to(conn: sqlite3.Connection, path: Path) -> int:
    """How many bytes of a transcript are archived. It need not exist any more."""
    marks = filter(None, (_stored(conn, form.resolve()) for form in both_forms(path)))
    return max((msgspec.json.decode(mark, type=_Bookmark).offset for mark in marks), default=0)


def _stored(conn: sqlite3.Connection, path: Path) -> bytes:
    row = conn.execute("SELECT bookmark FROM sources WHERE path = ?", (bytes(path),)).fetchone()
    return bytes(row[0]) if row else b""


def _resume(stored: bytes, path: Path, file: BinaryIO, status: os.stat_result) -> _Bookmark | None:
    """The stored bookmark if the file has only grown since, or else one at its start."""
    if stored:
        mark = msgspec.json.decode(stored, type=_Bookmark)
        grown = status.st_size > mark.size or status.st_mtime_ns == mark.modified
        same = mark.inode == status.st_ino
        if grown and same and mark.fingerprint == _fingerprint(path, file, mark):
            return mark
    reading = begin_reading(path, file)
    return _Bookmark(reading, Place()) if reading else None


def _save(conn: sqlite3.Connection, path: Path, mark: _Bookmark, status: os.stat_result) -> None:
    mark.inode, mark.size, mark.modified = status.st_ino, status.st_size, status.st_mtime_ns
    conn.execute("REPLACE INTO sources VALUES (?, ?)", (bytes(path), msgspec.json.encode(mark)))


def _fingerprint(path: Path, file: BinaryIO, mark: _Bookmark) -> str:
    """A hash of both ends of what has been read. A compressed file is known by its status alone."""
    if is_compressed(path):
        return str(_stamp(path.stat()))
    length = min(mark.offset, _FINGERPRINT_BYTES)
    file.seek(0)
    head = file.read(length)
    file.seek(mark.offset - length)
    return hashlib.sha256(head + file.read(length)).hexdigest()


def _read_batch(
    file: BinaryIO, mark: _Bookmark, undated: float
) -> tuple[list[Stretch], list[Line], bool]:
    """The next lines as stretches, the bad ones, and whether more may follow."""
    stretches: list[Stretch] = []
    reading = mark.reading
    bad: list[Line] = []
    limit = file.seek(mark.offset) + _BATCH_BYTES
    for line in read_lines(file):
        if line.rows is None:
            if not line.ended:
                break
            bad.append(line)
        for entry in (entry for row in line.rows or () for entry in read_entries(row, reading)):
            opens = opens_turn(entry, reading)
            copied = reading.lineage.copying
            if opens or not stretches or stretches[-1].copied != copied:
                time = reading.lineage.said_at or reading.time or undated
                stretches.append(Stretch(reading.session, time, opens, copied=copied))
            stretches[-1].entries.append(entry)
        mark.offset += line.size
        if mark.offset >= limit:
            return stretches, bad, True
    return stretches, bad, False
