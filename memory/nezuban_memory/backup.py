"""Back up and restore a resident's whole folder while it is in use.

A backup is a .tar.gz. Databases go in and out through SQLite's own copying, which is atomic and
respects other connections.
"""

import filecmp
import io
import json
import os
import shutil
import sqlite3
import sys
import tarfile
import tempfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import msgspec

from nezuban_memory.archive.erasures import add_erasures, read_erasures
from nezuban_memory.archive.old_erasures import keep_erasures
from nezuban_memory.archive.schema import MIGRATIONS, open_archive
from nezuban_memory.briefing.next_start import is_superseded
from nezuban_memory.carry.numbering import last_number, raise_last_number
from nezuban_memory.database import CorruptDatabaseError, explained, open_database
from nezuban_memory.distillation.schema import MIGRATIONS as PROFILE_MIGRATIONS
from nezuban_memory.distillation.schema import profile_path
from nezuban_memory.errors import BadInputError, MemoryFaultError
from nezuban_memory.files import make_folder, numbered_names, staged, sync
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.strata.files import stratum_files

_MANIFEST = "nezuban-backup.json"
_FORMAT = 1
_OWN_BACKUPS = "backups"
_HELD_DRAFT = ".held.txt"  # it is renamed to .txt once it is back in the box
_PASSING = (".db-wal", ".db-shm", ".db-journal")


class Backup(msgspec.Struct, frozen=True):
    """A backup that is on disk. `damaged` names databases that could only be copied as bytes."""

    path: str
    files: int
    size: int
    damaged: tuple[str, ...]


class Restored(msgspec.Struct, frozen=True):
    """`previous` is a backup of what the folder held before, or None if it was empty."""

    files: int
    previous: str | None


def backup(folder: MemoryFolder, target: Path | None, now: datetime) -> Backup:
    """Write a new file: `target`, or a dated one in that folder (default: its own backups/)."""
    if not (folder.root.is_dir() or folder.outside_strata):
        raise BadInputError(f"cannot back up {folder.root}: it does not exist. Check the name.")
    if target is None or target.is_dir():
        stem = f"{folder.name}-{now.astimezone(folder.zone):%Y%m%d-%H%M%S}"
        names = numbered_names(target or folder.root / _OWN_BACKUPS, stem, ".tar.gz")
        target = next(name for name in names if not name.exists())
    if target.exists():
        raise BadInputError(f"cannot back up to {target}: it exists. Choose another name.")
    damaged = []
    count = 0
    with staged(target) as temporary:
        with tarfile.open(temporary, "w:gz", compresslevel=3) as tar:
            manifest = json.dumps({"format": _FORMAT, "resident": folder.name}).encode()
            member = tarfile.TarInfo(_MANIFEST)
            member.size = len(manifest)
            tar.addfile(member, io.BytesIO(manifest))
            for count, (path, name) in enumerate(_members(folder), 1):  # noqa: B007 - read afterwards
                if not (_is_database(folder, path) and _add_database(tar, path, name, target)):
                    _add(tar, path, name)
                    damaged += [name] * _is_database(folder, path)
        sync(temporary)
        temporary.replace(target)
    _register(folder, [target])
    return Backup(str(target.absolute()), count, target.stat().st_size, tuple(damaged))


def restore(folder: MemoryFolder, source: Path, now: datetime) -> Restored:
    """Put a backup's files back, after backing up what is there. Files that it lacks stay.

    The whole backup is checked before the folder is touched.
    """
    try:
        make_folder(folder.root.parent)
        with tempfile.TemporaryDirectory(dir=folder.root.parent, prefix=".restore-") as scratch:
            names = _unpack(source, Path(scratch))
            if (archive := Path(scratch, folder.archive.name)).exists():
                _check_database(archive, MIGRATIONS, source)
            if (profile := Path(scratch, profile_path(folder).name)).exists():
                _check_database(profile, PROFILE_MIGRATIONS, source)
            previous = backup(folder, None, now) if any(_members(folder)) else None
            known = [source, *_registered(folder), *([Path(previous.path)] if previous else [])]
            folder.create()
            given = last_number(folder)
            names = [name for name in names if not _is_spent(folder, name, Path(scratch, name))]
            _merge_erasures(folder, Path(scratch))
            for name in (name for name in names if name != folder.erasures.name):
                sound = not (previous and name in previous.damaged)
                _put(folder, Path(scratch, name), _home_of(folder, name), sound=sound)
            raise_last_number(folder, given)
    except OSError as error:
        raise MemoryFaultError(
            f"cannot restore {source}: {error}. Check the permissions and the free disk space, "
            "and restore again."
        ) from error
    _register(folder, known, last_turn=sys.maxsize)  # the ids of later turns are now given out anew
    return Restored(len(names), previous.path if previous else None)


def _merge_erasures(folder: MemoryFolder, unpacked: Path) -> None:
    """What was forgotten since the backup must not be read from the transcripts again."""
    with suppress(MemoryFaultError):  # a restore is how a damaged archive is repaired
        keep_erasures(folder)
    with suppress(MemoryFaultError):  # the restored archive knows these too
        add_erasures(folder, read_erasures(replace(folder, root=unpacked)).each)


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


def _add(tar: tarfile.TarFile, path: Path, name: str) -> None:
    with suppress(FileNotFoundError), path.open("rb") as file:
        status = os.fstat(file.fileno())
        member = tarfile.TarInfo(name)
        member.size, member.mtime, member.mode = status.st_size, status.st_mtime, 0o600
        tar.addfile(member, file)


def _add_database(tar: tarfile.TarFile, path: Path, name: str, beside: Path) -> bool:
    with staged(beside) as copy:
        try:
            _copy_database(path, copy)
        except CorruptDatabaseError:
            return False
        _add(tar, copy, name)
    return True


def _copy_database(source: Path, target: Path) -> None:
    with (
        explained(source),
        closing(sqlite3.connect(source, timeout=30)) as reader,
        closing(sqlite3.connect(target, timeout=30)) as writer,
    ):
        reader.backup(writer)


def _unpack(source: Path, into: Path) -> list[str]:
    names = []
    try:
        with tarfile.open(source, "r:gz") as tar:
            _check_manifest(tar, source)
            for member in tar:
                path = into / member.name
                if member.isdir() or member.name == _MANIFEST:
                    continue
                file = tar.extractfile(member) if member.isfile() else None
                if file is None or not path.resolve().is_relative_to(into.resolve()):
                    raise BadInputError(
                        f'cannot restore {source}: "{member.name}" is no file of a resident\'s '
                        "folder. Use a backup as nezuban wrote it."
                    )
                make_folder(path.parent)
                path.touch(mode=0o600)
                with path.open("wb") as copy:
                    shutil.copyfileobj(file, copy)
                os.utime(path, (member.mtime, member.mtime))
                names.append(os.path.relpath(path, into))
            while tar.fileobj and tar.fileobj.read(1 << 16):  # gzip checks its sum at the end
                pass
    except (OSError, EOFError, tarfile.TarError, zlib.error) as error:
        why = getattr(error, "strerror", None) or f"it is damaged, or no backup ({error})"
        raise BadInputError(
            f"cannot restore {source}: {why}. Name a whole file that `backup` wrote."
        ) from error
    return names


def _check_manifest(tar: tarfile.TarFile, source: Path) -> None:
    member = tar.next()
    file = tar.extractfile(member) if member and member.name == _MANIFEST else None
    version = None
    with suppress(ValueError, LookupError, TypeError):
        version = int(json.load(file)["format"]) if file else None
    if version is None:
        raise tarfile.TarError(f"it has no {_MANIFEST}")
    if version > _FORMAT:
        raise BadInputError(f"cannot restore {source}: a newer nezuban wrote it. Upgrade nezuban.")


def _check_database(path: Path, migrations: Sequence[str], source: Path) -> None:
    try:
        with explained(path), closing(open_database(path, migrations)) as conn:
            sound = conn.execute("PRAGMA quick_check").fetchone()[0] == "ok"
    except CorruptDatabaseError:
        sound = False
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


def _register(folder: MemoryFolder, paths: list[Path], last_turn: int | None = None) -> None:
    """Note where copies lie, for `forget` to name. A damaged archive must not fail a backup."""
    with suppress(MemoryFaultError), open_archive(folder) as conn:
        conn.executemany(
            "REPLACE INTO backups SELECT ?, coalesce(?, max(id), 0) FROM turns",
            [(bytes(path.absolute()), last_turn) for path in paths],
        )
