"""Back up and restore a resident's whole folder while it is in use.

A backup is a .tar.gz. Databases go in and out through SQLite's own copying, which is atomic and
respects other connections.
"""

import filecmp
import os
import shutil
import sqlite3
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from nezuban_memory.archive.erasures import add_erasures, read_erasures
from nezuban_memory.archive.old_erasures import keep_erasures
from nezuban_memory.archive.schema import MIGRATIONS, open_archive
from nezuban_memory.backup.tarball import (
    ONE_MEMORY,
    WHOLE_HOME,
    Manifest,
    Writer,
    new_target,
    read_manifest,
    unpack,
    writing,
)
from nezuban_memory.briefing.next_start import is_superseded
from nezuban_memory.carry.numbering import last_number, raise_last_number
from nezuban_memory.database import (
    CorruptDatabaseError,
    NewerDatabaseError,
    explained,
    open_database,
)
from nezuban_memory.distillation.schema import MIGRATIONS as PROFILE_MIGRATIONS
from nezuban_memory.distillation.schema import profile_path
from nezuban_memory.errors import BadInputError, MemoryFaultError
from nezuban_memory.files import staged, sync
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.strata.files import stratum_files

_OWN_BACKUPS = "backups"
_HELD_DRAFT = ".held.txt"  # it is renamed to .txt once it is back in the box
_PASSING = (".db-wal", ".db-shm", ".db-journal")


class Backup(msgspec.Struct, frozen=True):
    """A backup that is on disk. `damaged` names databases that could only be copied as bytes.

    `missing` are folders of strata that were not there, and so are not in it.
    """

    path: str
    files: int
    size: int
    damaged: tuple[str, ...]
    missing: tuple[str, ...] = ()


class Restored(msgspec.Struct, frozen=True):
    """`previous` is a backup of what the folder held before, or None if it was empty."""

    files: int
    previous: str | None


def backup(
    folder: MemoryFolder, target: Path | None, now: datetime, manifest: Manifest | None = None
) -> Backup:
    """Write a new file: `target`, or a dated one in that folder (default: its own backups/)."""
    if not (folder.root.is_dir() or folder.outside_strata):
        raise BadInputError(f"cannot back up {folder.root}: it does not exist. Check the name.")
    if target is None or target.is_dir():
        place = target or folder.root / _OWN_BACKUPS
        target = new_target(place, folder.name, now.astimezone(folder.zone))
    with writing(target, manifest or Manifest(ONE_MEMORY, folder.name)) as writer:
        damaged = add_memory(writer, folder)
    register(folder, [target])
    return describe_backup(writer, damaged, [folder])


def describe_backup(writer: Writer, damaged: list[str], folders: Sequence[MemoryFolder]) -> Backup:
    """Of the file that has been written from these folders."""
    target, places = writer.target, filter(None, (folder.outside_strata for folder in folders))
    missing = tuple(str(place) for place in places if not place.is_dir())
    size = target.stat().st_size
    return Backup(str(target.absolute()), len(writer.names), size, tuple(damaged), missing)


def add_memory(writer: Writer, folder: MemoryFolder, prefix: str = "") -> list[str]:
    """Add the folder's files. Returns the databases that could only be copied as bytes."""
    damaged = []
    for path, name in _members(folder):
        if not (_is_database(folder, path) and _add_database(writer, path, prefix + name)):
            writer.add_file(path, prefix + name)
            damaged += [prefix + name] * _is_database(folder, path)
    return damaged


def restore(folder: MemoryFolder, source: Path, now: datetime) -> Restored:
    """Put a backup's files back, after backing up what is there. Files that it lacks stay.

    The whole backup is checked before the folder is touched.
    """
    if read_manifest(source).format == WHOLE_HOME:
        raise BadInputError(
            f"cannot restore {source} into {folder.name}: it holds a whole home. Leave out -r."
        )
    with unpacked(source, near=folder.root.parent) as scratch:
        check_memory(scratch, source)
        return put_memory(folder, scratch, source, now)


@contextmanager
def unpacked(source: Path, near: Path) -> Iterator[Path]:
    """A backup's files, in a folder that lasts for the block, on the same disk as `near`."""
    place = next(path for path in (near, *near.parents) if path.is_dir())
    try:
        with tempfile.TemporaryDirectory(dir=place, prefix=".restore-") as scratch:
            unpack(source, Path(scratch))
            yield Path(scratch)
    except OSError as error:
        raise MemoryFaultError(
            f"cannot restore {source}: {error}. Check the permissions and the free disk space, "
            "and restore again."
        ) from error


def check_memory(copy: Path, source: Path) -> None:
    """Raise if a database of the memory that is unpacked at `copy` is damaged, or too new."""
    folder = MemoryFolder(copy, copy.name, zone=UTC)
    databases = {folder.archive: MIGRATIONS, profile_path(folder): PROFILE_MIGRATIONS}
    for path, migrations in databases.items():
        if path.exists():
            _check_database(path, migrations, source)


def put_memory(folder: MemoryFolder, copy: Path, source: Path, now: datetime) -> Restored:
    """Back up the folder, and put into it the memory that is unpacked at `copy`."""
    previous = backup(folder, None, now) if any(_members(folder)) else None
    known = [source, *_registered(folder), *([Path(previous.path)] if previous else [])]
    folder.create()
    given = last_number(folder)
    names = [name for _, name in _members(MemoryFolder(copy, folder.name, zone=UTC))]
    names = [name for name in names if not _is_spent(folder, name, copy / name)]
    _merge_erasures(folder, copy)
    for name in (name for name in names if name != folder.erasures.name):
        sound = not (previous and name in previous.damaged)
        _put(folder, copy / name, _home_of(folder, name), sound=sound)
    raise_last_number(folder, given)
    register(folder, known, last_turn=sys.maxsize)  # the ids of later turns are now given out anew
    return Restored(len(names), previous.path if previous else None)


def _merge_erasures(folder: MemoryFolder, copy: Path) -> None:
    """What was forgotten since the backup must not be read from the transcripts again."""
    with suppress(MemoryFaultError):  # a restore is how a damaged archive is repaired
        keep_erasures(folder)
    with suppress(MemoryFaultError):  # the restored archive knows these too
        add_erasures(folder, read_erasures(replace(folder, root=copy)).each)


def _is_spent(folder: MemoryFolder, name: str, copy: Path) -> bool:
    """Whether the file waited to be used once, and has been since the backup was made."""
    path = folder.root / name
    if path.parent == folder.drafts and name.endswith(_HELD_DRAFT):
        return path.with_name(path.name.replace(_HELD_DRAFT, ".txt")).exists()
    return is_superseded(folder, name, copy)


def _members(folder: MemoryFolder) -> Iterator[tuple[Path, str]]:
    """Each file with its name in a backup. Strata that lie outside go in as the resident's own."""
    for path in _files(folder.root):
        if path == folder.transcript_list:  # restored into another resident, it would read them too
            continue
        name = str(path.relative_to(folder.root))
        unused = folder.outside_strata and name.startswith("strata/")
        yield path, f"unused-{name}" if unused else name
    if folder.outside_strata and folder.outside_strata.is_dir():
        yield from ((p, f"strata/{p.name}") for p in stratum_files(folder) if p.is_file())


def _home_of(folder: MemoryFolder, name: str) -> Path:
    top, _, rest = name.partition("/")
    return folder.strata / rest if top == "strata" else folder.root / name


def _files(root: Path) -> Iterator[Path]:
    """The inbox comes before the strata, so a note that moves meanwhile is in one of them."""
    visited = {os.path.realpath(root / name) for name in (_OWN_BACKUPS, "cache")}
    for place, folders, names in os.walk(root, onerror=_unless_gone, followlinks=True):
        folders.sort()
        if (real := os.path.realpath(place)) in visited:
            folders.clear()
            continue
        visited.add(real)
        for name in sorted(names):
            passing = name.endswith(_PASSING) or (name.startswith(".") and name.endswith(".tmp"))
            if not passing and Path(place, name).is_file():
                yield Path(place, name)


def _unless_gone(error: OSError) -> None:
    if not isinstance(error, FileNotFoundError):
        raise error


def _is_database(folder: MemoryFolder, path: Path) -> bool:
    return path.suffix == ".db" and path.parent == folder.root


def _add_database(writer: Writer, path: Path, name: str) -> bool:
    with staged(writer.target) as copy:
        try:
            _copy_database(path, copy)
        except CorruptDatabaseError:
            return False
        writer.add_file(copy, name)
    return True


def _copy_database(source: Path, target: Path) -> None:
    with (
        explained(source),
        closing(sqlite3.connect(source, timeout=30)) as reader,
        closing(sqlite3.connect(target, timeout=30)) as writer,
    ):
        reader.backup(writer)


def _check_database(path: Path, migrations: Sequence[str], source: Path) -> None:
    try:
        with explained(path), closing(open_database(path, migrations)) as conn:
            sound = conn.execute("PRAGMA quick_check").fetchone()[0] == "ok"
    except CorruptDatabaseError:
        sound = False
    except NewerDatabaseError as error:
        raise BadInputError(
            f"cannot restore {source}: a newer nezuban wrote its {path.stem}. Upgrade nezuban."
        ) from error
    if not sound:
        raise BadInputError(
            f"cannot restore {source}: its {path.stem} is damaged. Use an older one."
        )


def _put(folder: MemoryFolder, source: Path, target: Path, *, sound: bool) -> None:
    if _is_database(folder, target):
        if sound and target.exists():
            _copy_database(source, target)
            return
        for ending in _PASSING:
            target.with_suffix(ending).unlink(missing_ok=True)
    elif target.is_file() and filecmp.cmp(source, target, shallow=False):
        return
    with staged(target) as temporary:
        shutil.copy2(source, temporary)
        sync(temporary)
        temporary.replace(target)


def _registered(folder: MemoryFolder) -> list[Path]:
    with suppress(MemoryFaultError), open_archive(folder) as conn:
        return [Path(os.fsdecode(path)) for (path,) in conn.execute("SELECT path FROM backups")]
    return []


def register(folder: MemoryFolder, paths: list[Path], last_turn: int | None = None) -> None:
    """Note where copies lie, for `forget` to name. A damaged archive must not fail a backup."""
    with suppress(MemoryFaultError), open_archive(folder) as conn:
        conn.executemany(
            "REPLACE INTO backups SELECT ?, coalesce(?, max(id), 0) FROM turns",
            [(bytes(path.absolute()), last_turn) for path in paths],
        )
