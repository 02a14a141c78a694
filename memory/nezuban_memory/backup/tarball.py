"""Writes and unpacks a backup's .tar.gz, whose first member says what it holds."""

import io
import os
import shutil
import tarfile
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path

import msgspec

from nezuban_memory.errors import BadInputError
from nezuban_memory.files import make_folder, numbered_names, staged, sync

ONE_MEMORY, WHOLE_HOME = 1, 2  # formats; a release that knows only the first refuses the second
_MANIFEST = "nezuban-backup.json"


class Manifest(msgspec.Struct, frozen=True, omit_defaults=True):
    """Whose backup it is. `home` and `user_home` are paths on the machine that made it."""

    format: int
    resident: str = ""
    agent: str = ""
    dir: str = ""
    home: str = ""
    user_home: str = ""


class Writer:
    """Adds files to a backup. `names` are those that it has so far."""

    def __init__(self, tar: tarfile.TarFile, target: Path) -> None:
        self._tar = tar
        self.target = target
        self.names: list[str] = []

    def add_file(self, path: Path, name: str) -> None:
        """A file that has gone meanwhile is left out."""
        with suppress(FileNotFoundError), path.open("rb") as file:
            status = os.fstat(file.fileno())
            self._tar.addfile(_member(name, status.st_size, status.st_mtime), file)
            self.names.append(name)

    def add_bytes(self, data: bytes, name: str) -> None:
        self._tar.addfile(_member(name, len(data), time.time()), io.BytesIO(data))
        self.names.append(name)


def new_target(place: Path, label: str, now: datetime) -> Path:
    """A dated name that is free in that folder."""
    names = numbered_names(place, f"{label}-{now:%Y%m%d-%H%M%S}", ".tar.gz")
    return next(name for name in names if not name.exists())


@contextmanager
def writing(target: Path, manifest: Manifest) -> Iterator[Writer]:
    """The file appears whole or not at all, and is for its owner alone."""
    if target.exists():
        raise BadInputError(f"cannot back up to {target}: it exists. Choose another name.")
    with staged(target) as temporary:
        with tarfile.open(temporary, "w:gz", compresslevel=3) as tar:
            Writer(tar, target).add_bytes(msgspec.json.encode(manifest), _MANIFEST)
            yield Writer(tar, target)
        sync(temporary)
        temporary.replace(target)


def read_manifest(source: Path) -> Manifest:
    with _reading(source) as (_, manifest):
        return manifest


def unpack(source: Path, into: Path) -> None:
    """Only plain files are taken, and none may lie outside `into`."""
    with _reading(source) as (tar, _):
        for member in tar:
            path = into / member.name
            if member.isdir() or member.name == _MANIFEST:
                continue
            file = tar.extractfile(member) if member.isfile() else None
            if file is None or not path.resolve().is_relative_to(into.resolve()):
                raise foreign_member(source, member.name)
            make_folder(path.parent)
            path.touch(mode=0o600)
            with path.open("wb") as copy:
                shutil.copyfileobj(file, copy)
            os.utime(path, (member.mtime, member.mtime))
        while tar.fileobj and tar.fileobj.read(1 << 16):  # gzip checks its sum at the end
            pass


def foreign_member(source: Path, name: str) -> BadInputError:
    return BadInputError(
        f'cannot restore {source}: "{name}" is no file of a backup. '
        "Use a backup as nezuban wrote it."
    )


def _member(name: str, size: int, mtime: float) -> tarfile.TarInfo:
    member = tarfile.TarInfo(name)
    member.size, member.mtime, member.mode = size, mtime, 0o600
    return member


@contextmanager
def _reading(source: Path) -> Iterator[tuple[tarfile.TarFile, Manifest]]:
    try:
        with tarfile.open(source, "r:gz") as tar:
            yield tar, _manifest_of(tar, source)
    except (OSError, EOFError, tarfile.TarError, zlib.error, msgspec.DecodeError) as error:
        why = getattr(error, "strerror", None) or f"it is damaged, or no backup ({error})"
        raise BadInputError(
            f"cannot restore {source}: {why}. Name a whole file that `backup` wrote."
        ) from error


class _Versioned(msgspec.Struct):
    format: int


def _manifest_of(tar: tarfile.TarFile, source: Path) -> Manifest:
    member = tar.next()
    is_manifest = member and member.name == _MANIFEST and member.isfile()
    file = tar.extractfile(member) if member and is_manifest else None
    if file is None:
        raise tarfile.TarError(f"it has no {_MANIFEST}")
    data = file.read()
    if msgspec.json.decode(data, type=_Versioned).format > WHOLE_HOME:
        raise BadInputError(f"cannot restore {source}: a newer nezuban wrote it. Upgrade nezuban.")
    return msgspec.json.decode(data, type=Manifest)
