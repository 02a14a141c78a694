"""Import existing history, from files or whole folders."""

from collections.abc import Callable, Sequence
from datetime import datetime
from pathlib import Path

import msgspec

from nezuban_memory.archive.capture import ingest
from nezuban_memory.archive.erasures import read_erasures
from nezuban_memory.archive.schema import open_archive
from nezuban_memory.errors import BadInputError
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.transcripts.formats import begin_reading
from nezuban_memory.transcripts.lines import open_transcript


class ImportedFile(msgspec.Struct, frozen=True):
    """One transcript. `unfinished` says that its last line is half written."""

    path: str
    agent: str | None
    session: str | None
    turns: int
    bad_lines: int
    unfinished: bool
    long_lines: int


class Imported(msgspec.Struct, frozen=True):
    """`turns` were added. `skipped` says why each file found in a folder was passed over."""

    turns: int
    bad_lines: int
    files: tuple[ImportedFile, ...]
    skipped: tuple[str, ...]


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
    sizes: dict[Path, int] = {}
    skipped: list[str] = []
    for path in paths:
        try:
            sizes |= _in_folder(path, skipped) if path.is_dir() else _checked(path)
        except BadInputError as error:
            if not skip_bad:
                raise
            skipped.append(str(error))
    if skip_bad:
        sizes = _oldest_first(sizes)
    total, done = sum(sizes.values()), 0

    def reached(offset: int) -> None:
        progress(min(done + offset, total), total)

    files = []
    erasures = read_erasures(folder)
    with open_archive(folder) as conn:
        for path, size in sizes.items():
            read = ingest(conn, path, now, reached, erasures)
            files.append(ImportedFile(str(path), **msgspec.structs.asdict(read)))
            done += size
    progress(total, total)
    return Imported(
        turns=sum(file.turns for file in files),
        bad_lines=sum(file.bad_lines for file in files),
        files=tuple(files),
        skipped=tuple(skipped),
    )


def _in_folder(path: Path, skipped: list[str]) -> dict[Path, int]:
    found: dict[Path, int] = {}
    for file in sorted(path.rglob("*.[jJ][sS][oO][nN][lL]")):
        try:
            found |= _checked(file)
        except BadInputError as error:
            skipped.append(str(error))
    if not found:
        raise BadInputError(
            f"cannot import {path}: it holds no .jsonl transcript. "
            "Name a folder such as ~/.claude/projects."
        )
    return _oldest_first(found)


def _oldest_first(sizes: dict[Path, int]) -> dict[Path, int]:
    """In this order, turns which a fork has copied stay with their own session."""
    return dict(sorted(sizes.items(), key=lambda pair: pair[0].stat().st_mtime))


def _checked(path: Path) -> dict[Path, int]:
    with open_transcript(path) as file:
        if file.read(64).strip() and begin_reading(path, file) is None:
            raise BadInputError(
                f"cannot import {path}: it is no transcript of Claude Code, Codex, Gemini CLI, "
                "Cursor or Grok. Name the .jsonl file that the agent wrote."
            )
    return {path.resolve(): path.stat().st_size}
