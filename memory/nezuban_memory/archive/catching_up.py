"""Compare a resident's transcripts with its archive, and read what the archive lacks."""

import math
import time
from collections.abc import Iterable, Mapping
from contextlib import closing, suppress
from datetime import datetime
from pathlib import Path

import msgspec

from nezuban_memory.archive.capture import has_unread_lines, ingest, was_read_to
from nezuban_memory.archive.erasures import read_erasures
from nezuban_memory.archive.schema import MIGRATIONS, open_archive
from nezuban_memory.archive.transcript_list import locate, read_list
from nezuban_memory.database import explained, peek_database
from nezuban_memory.errors import BadInputError
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.transcripts.lines import is_compressed


class Gaps(msgspec.Struct, frozen=True):
    """Transcripts with lines that the archive lacks. Those that are `lost` no longer exist."""

    unread: tuple[Path, ...] = ()
    lost: tuple[Path, ...] = ()


class _OutOfTimeError(Exception):
    pass


def find_gaps(folder: MemoryFolder, sizes: Mapping[Path, int]) -> Gaps:
    """`sizes` is the list of transcripts, or a part of it."""
    unread, lost = [], []
    if not sizes:
        return Gaps()
    with explained(folder.archive), closing(peek_database(folder.archive, MIGRATIONS)) as conn:
        for listed, size in sizes.items():
            try:
                if not listed.is_file() and was_read_to(conn, listed) >= size:
                    continue  # agents delete old transcripts
                if (path := locate(listed)) is None:
                    lost.append(listed)
                elif has_unread_lines(conn, path):
                    unread.append(path)
                elif path != listed and is_compressed(path) and was_read_to(conn, path) < size:
                    lost.append(listed)  # its compressed copy is damaged
            except (OSError, BadInputError):  # reading it will say why
                unread.append(listed)
    return Gaps(tuple(dict.fromkeys(unread)), tuple(lost))


def read_to_end(
    folder: MemoryFolder, transcripts: Iterable[Path], now: datetime, seconds: float = math.inf
) -> bool:
    """False if the time ran out. A transcript that cannot be read raises, after the others."""
    deadline = time.monotonic() + seconds
    faults = []

    def check_time(_offset: int) -> None:
        if time.monotonic() > deadline:
            raise _OutOfTimeError

    with open_archive(folder) as conn:
        erasures = read_erasures(folder)
        for path in transcripts:
            try:
                ingest(conn, path, now, check_time, erasures)
            except BadInputError as error:
                faults.append(error)
            except _OutOfTimeError:
                return False
    if faults:
        raise faults[0]
    return True


def catch_up(folder: MemoryFolder, now: datetime) -> None:
    """Read every listed transcript to its end."""
    if unread := find_gaps(folder, read_list(folder)).unread:
        with suppress(BadInputError):  # `doctor` names a transcript that cannot be read
            read_to_end(folder, unread, now)
