"""Owner-only files that appear whole or not at all, and text as people save it."""

import errno
import fcntl
import itertools
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from nezuban_memory.decoding import decode
from nezuban_memory.errors import MemoryFaultError
from nezuban_memory.limits import ANY_FILE, Limit

_NO_LINKS = frozenset({errno.EPERM, errno.ENOTSUP, errno.EOPNOTSUPP, errno.ENOSYS})
_NO_FULL_SYNC = _NO_LINKS | {errno.EINVAL, errno.ENOTTY}  # as on a network share


def make_folder(path: Path) -> None:
    """Create a folder and its missing parents, each for the owner alone."""
    if not path.is_dir():
        make_folder(path.parent)
        path.mkdir(mode=0o700, exist_ok=True)
        sync(path.parent)


def sync(path: Path, *, full: bool = True) -> None:
    """Flush a file, or a folder's list of names, to the disk.

    On macOS, fsync stops at the drive's cache. A `full` sync empties that too, which is slow.
    """
    descriptor = os.open(path, os.O_RDONLY)
    try:
        if full and (command := getattr(fcntl, "F_FULLFSYNC", None)):
            try:
                fcntl.fcntl(descriptor, command)
            except OSError as error:
                if error.errno not in _NO_FULL_SYNC:
                    raise
            else:
                return
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Wait until no other thread or process holds this folder."""
    make_folder(folder)
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


@contextmanager
def staged(target: Path, *, full: bool = True) -> Iterator[Path]:
    """A hidden, empty file beside `target`, which is removed unless it was renamed."""
    import tempfile

    try:
        make_folder(target.parent)
        descriptor, name = tempfile.mkstemp(dir=target.parent, prefix=".", suffix=".tmp")
        os.close(descriptor)
        try:
            yield Path(name)
        finally:
            Path(name).unlink(missing_ok=True)
        sync(target.parent, full=full)
    except OSError as error:
        raise MemoryFaultError(
            f"cannot write {target}: {error.strerror or error}. "
            "Check the folder's permissions and the free disk space."
        ).coded("unusable_file", file=str(target)) from error


def write_atomic(path: Path, text: str | bytes, *, mode: int = 0o600, full: bool = True) -> None:
    """Turn `full` off for a file that is written often, and that a power cut may set back."""
    with staged(path, full=full) as temporary:
        temporary.write_bytes(_encoded(text))
        sync(temporary, full=full)
        temporary.chmod(mode)
        temporary.replace(path)


def numbered_names(folder: Path, stem: str, suffix: str) -> Iterator[Path]:
    """The names that `write_new` tries, in order."""
    yield folder / f"{stem}{suffix}"
    for number in itertools.count(2):
        yield folder / f"{stem}-{number}{suffix}"


def write_new(folder: Path, stem: str, suffix: str, text: str | bytes) -> Path:
    """Write a file without replacing one: a name that is taken gets -2, -3 and so on."""
    names = numbered_names(folder, stem, suffix)
    with staged(folder / f"{stem}{suffix}") as temporary:
        temporary.write_bytes(_encoded(text))
        sync(temporary)
        while True:
            path = next(names)
            with suppress(FileExistsError):
                _claim(temporary, path)
                break
    return path


def _encoded(text: str | bytes) -> bytes:
    return text if isinstance(text, bytes) else text.encode(errors="replace")


def _claim(temporary: Path, path: Path) -> None:
    try:
        os.link(temporary, path)  # unlike a rename, this fails on a taken name
    except OSError as error:
        if error.errno not in _NO_LINKS:
            raise
        path.touch(mode=0o600, exist_ok=False)  # exFAT and many shared drives have no links
        temporary.replace(path)


def read_bytes(path: Path, limit: Limit = ANY_FILE) -> bytes:
    try:
        with path.open("rb") as file:
            limit.check(os.fstat(file.fileno()).st_size, f"read {path}")
            return limit.read(file, path)
    except OSError as error:
        raise MemoryFaultError(
            f"cannot read {path}: {error.strerror}. Check the path and its permissions."
        ).coded("unusable_file", file=str(path)) from error


def read_text(path: Path, limit: Limit = ANY_FILE) -> str:
    return as_text(read_bytes(path, limit))


def as_text(data: bytes) -> str:
    """Text with plain newlines, from UTF-8, UTF-16, Shift_JIS, EUC-JP or Windows-1252."""
    return decode(data).lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
