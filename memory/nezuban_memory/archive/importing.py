"""Import existing history, from files or whole folders."""

import itertools
import os
import re
from collections.abc import Callable, Sequence
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import BinaryIO

import msgspec

from nezuban_memory.archive.capture import ingest
from nezuban_memory.archive.erasures import read_erasures
from nezuban_memory.archive.schema import open_archive
from nezuban_memory.errors import BadInputError
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.transcripts.formats import begin_reading, read_entries
from nezuban_memory.transcripts.lines import met_damage, open_transcript, read_lines
from nezuban_memory.transcripts.records import Reading

_SEARCHED = "*.jsonl, *.jsonl.zst and session-*.json"
_TRANSCRIPT = re.compile(r"(?is).*\.jsonl(\.zst)?|session-.*\.json")
# Copies and other packings of a transcript, and the chats that agents save in other formats.
_RELATED = re.compile(r"(?is).*\.jsonl\.(?!lock$).+|(session|rollout|checkpoint)-.*\.json(\..+)?")


class ImportedFile(msgspec.Struct, frozen=True):
    """One transcript. `unfinished` says that its last line is half written.

    `damaged` says that it is compressed, and could not be read to its end.
    """

    path: str
    agent: str | None
    session: str | None
    turns: int
    bad_lines: int
    unfinished: bool
    long_lines: int
    damaged: bool = False


class Imported(msgspec.Struct, frozen=True):
    """`turns` were added. `skipped` says why each file that was not read was passed over."""

    turns: int
    bad_lines: int
    files: tuple[ImportedFile, ...]
    skipped: tuple[str, ...]


class _Found(msgspec.Struct, frozen=True):
    size: int
    modified: float
    forked_at: float  # 0 unless it is known to be a fork


def import_transcripts(
    folder: MemoryFolder,
    paths: Sequence[Path],
    now: datetime,
    progress: Callable[[int, int], None] = lambda _done, _total: None,
    *,
    skip_bad: bool = False,
) -> Imported:
    """Add what is new, and tell `progress` the bytes done and in all.

    A named path that holds no transcript is refused before anything is stored. With `skip_bad` it
    is skipped instead, and all the files are read oldest first.
    """
    found: dict[Path, _Found] = {}
    skipped: list[str] = []
    for path in paths:
        try:
            found |= _in_folder(path, skipped) if path.is_dir() else _checked(path)
        except BadInputError as error:
            if not skip_bad:
                raise
            skipped.append(str(error))
    if skip_bad:
        found = _oldest_first(found)
    total, done = sum(each.size for each in found.values()), 0

    def reached(size: int, offset: int) -> None:
        progress(done + min(offset, size), total)  # a compressed file's text is longer than it

    files = []
    erasures = read_erasures(folder)
    with open_archive(folder) as conn:
        for path, each in found.items():
            try:
                read = ingest(conn, path, now, partial(reached, each.size), erasures)
                files.append(ImportedFile(str(path), **msgspec.structs.asdict(read)))
            except BadInputError as error:  # its agent has moved or deleted it meanwhile
                skipped.append(str(error))
            done += each.size
    progress(total, total)
    return Imported(
        turns=sum(file.turns for file in files),
        bad_lines=sum(file.bad_lines for file in files),
        files=tuple(files),
        skipped=tuple(skipped),
    )


def _in_folder(path: Path, skipped: list[str]) -> dict[Path, _Found]:
    """The folder's transcripts. Files that seem to hold talk and are not read go to `skipped`."""
    found: dict[Path, _Found] = {}
    reasons: list[str] = []

    def unreadable(error: OSError) -> None:
        reasons.append(f"cannot read {error.filename}: {error.strerror}. Check its permissions.")

    tree = os.walk(path, onerror=unreadable)
    for file in sorted(Path(parent, name) for parent, _, names in tree for name in names):
        if _TRANSCRIPT.fullmatch(file.name):
            try:
                found |= _checked(file)
            except BadInputError as error:
                reasons.append(str(error))
        elif _RELATED.fullmatch(file.name):
            reasons.append(
                f"did not import {file}: a folder is searched only for {_SEARCHED}. "
                "If it is a transcript, unpack it or give its own path."
            )
    if not found:
        advice = "Name a folder such as ~/.claude/projects."
        why = f"cannot import {path}: it holds no transcript that can be read. {advice}"
        raise BadInputError("\n".join([why, *reasons]))
    skipped += reasons
    return _oldest_first(found)


def _oldest_first(found: dict[Path, _Found]) -> dict[Path, _Found]:
    """In this order, turns which a fork has copied stay with their own session."""
    return dict(sorted(found.items(), key=lambda pair: (pair[1].forked_at, pair[1].modified)))


def _checked(path: Path) -> dict[Path, _Found]:
    with open_transcript(path) as file:
        reading = begin_reading(path, file)
        if reading is None and met_damage(file):
            raise BadInputError(
                f"cannot import {path}: it is damaged, or was not compressed with Zstandard. "
                "Import another copy of it."
            )
        file.seek(0)
        if reading is None and file.read(64).strip():
            raise BadInputError(
                f"cannot import {path}: it is no transcript of Claude Code, Codex, Gemini CLI, "
                "Cursor or Grok. Name the session file that the agent wrote."
            )
        status = path.stat()
        forked_at = _forked_at(file, reading) if reading else 0
    return {path.resolve(): _Found(status.st_size, status.st_mtime, forked_at)}


def _forked_at(file: BinaryIO, reading: Reading) -> float:
    for line in itertools.islice(read_lines(file), 1):
        for row in line.rows or ():
            read_entries(row, reading)
    return reading.lineage.forked_at or 0
