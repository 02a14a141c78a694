"""List the files of a memory's strata without reading them, and lock their folder."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from nezuban_memory.errors import BadInputError, MemoryFaultError
from nezuban_memory.files import locked
from nezuban_memory.folder import MemoryFolder


@contextmanager
def strata_lock(folder: MemoryFolder) -> Iterator[None]:
    """Keep other threads and processes from adding a stratum."""
    folder.create()
    with locked(folder.strata):
        yield


def summaries_in(place: Path) -> Path:
    """Where the notes of a folder are: Sumitsugi keeps its own in summaries/."""
    return place / "summaries" if os.path.isdir(place / "summaries") else place  # noqa: PTH112 - never raises


def is_stratum_name(name: str) -> bool:
    return name.lower().endswith((".md", ".markdown")) and not name.startswith(".")


def stratum_files(folder: MemoryFolder) -> list[Path]:
    place = folder.strata
    return [place / name for name in sorted(entry.name for entry in _listing(folder))]


def stratum_stamps(folder: MemoryFolder) -> dict[str, str]:
    """By each file's name, a text that changes when the file does."""
    stamps = {}
    for entry in _listing(folder):
        try:
            status = entry.stat()
            stamps[entry.name] = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
        except OSError:
            stamps[entry.name] = "unreadable"
    return stamps


def find_name(names: Sequence[str], wanted: str) -> str:
    """The file that a person means: by its name or path, or by a start that no other shares."""
    start = Path(wanted.strip()).name
    found = [name for name in names if name in {start, f"{start}.md"}]
    found = found or [name for name in names if start and name.startswith(start)]
    if len(found) != 1:
        why = f"{len(found)} names start that way" if found else "none has that name"
        raise BadInputError(
            f'cannot find the stratum "{wanted}": {why}. Take a name from `nezuban strata list`.'
        ).coded("stratum_gone")
    return found[0]


def _listing(folder: MemoryFolder) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder.strata) as entries:
            return [entry for entry in entries if is_stratum_name(entry.name)]
    except OSError as error:
        if isinstance(error, FileNotFoundError) and not folder.outside_strata:
            return []
        raise MemoryFaultError(
            f"cannot list {folder.strata}: {error.strerror}. Check the path and its permissions."
        ).coded("strata_unlisted", detail=f"{folder.strata}: {error.strerror}") from error
