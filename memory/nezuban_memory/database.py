"""SQLite files with numbered, transactional migrations."""

import os
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from nezuban_memory.errors import MemoryFaultError
from nezuban_memory.files import make_folder

_BUSY_SECONDS = ContextVar("busy_seconds", default=30.0)
_WAL_BYTES = 4 * 1024 * 1024
# On macOS, fsync stops at the drive's cache. Even a reader needs this: closing may checkpoint.
FULL_SYNC = "PRAGMA fullfsync = ON"


class NewerDatabaseError(MemoryFaultError):
    """The file was written by a later release."""


class CorruptDatabaseError(MemoryFaultError):
    """The file is damaged, or is no database."""


@contextmanager
def waiting_at_most(seconds: float) -> Iterator[None]:
    """A database that this thread opens meanwhile waits no longer than that for a lock."""
    token = _BUSY_SECONDS.set(seconds)
    try:
        yield
    finally:
        _BUSY_SECONDS.reset(token)


def open_database(
    path: Path, migrations: Sequence[str], *, reading: bool = False
) -> sqlite3.Connection:
    """Open or create a database, and apply the SQL scripts that it has not had yet.

    The connection autocommits. Any thread may use it, one at a time. With `reading`, a file
    that may not be written, as in Codex's sandbox, gives a copy that lasts until it is closed.
    """
    with explained(path):
        if reading and path.parent.exists() and not os.access(path.parent, os.W_OK):
            return _scratch_copy(path, migrations)
        make_folder(path.parent)
        # Never open an existing file here: closing it would drop this process's SQLite locks.
        with suppress(FileExistsError):
            os.close(os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
        conn = sqlite3.connect(
            path, timeout=_BUSY_SECONDS.get(), isolation_level=None, check_same_thread=False
        )
        try:
            _migrate(conn, path, migrations)
        except BaseException:
            conn.close()
            raise
    return conn


def peek_database(path: Path, migrations: Sequence[str]) -> sqlite3.Connection:
    """Open a database without creating or migrating it. One that is not there reads as new."""
    if path.exists():
        address = f"{path.absolute().as_uri()}?mode=rw"
        conn = sqlite3.connect(address, uri=True, timeout=_BUSY_SECONDS.get())
        try:
            conn.execute(FULL_SYNC)
            if _version(conn, path, len(migrations)):
                return conn
        except BaseException:
            conn.close()
            raise
        conn.close()
    conn = sqlite3.connect(":memory:", isolation_level=None)
    _migrate(conn, path, migrations)
    return conn


def _scratch_copy(path: Path, migrations: Sequence[str]) -> sqlite3.Connection:
    """A copy, and not the file read-only, because a search first brings its index up to date."""
    copy = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
    if path.exists():
        # With no log beside it the file is whole, and then opens only as immutable.
        how = "mode=ro" if Path(f"{path}-wal").exists() else "immutable=1"
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?{how}", uri=True)) as source:
            source.backup(copy)
    _migrate(copy, path, migrations)
    return copy


@contextmanager
def transaction(conn: sqlite3.Connection) -> Iterator[sqlite3.Connection]:
    """Take the write lock at once; commit on success and roll back on any error."""
    conn.execute("BEGIN IMMEDIATE")
    try:
        yield conn
        conn.commit()
    except BaseException:
        conn.rollback()
        raise


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Turn the faults of a database file into errors that name the next step."""
    try:
        yield
    except (sqlite3.DatabaseError, OSError) as error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in {sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB}:
            raise CorruptDatabaseError(
                f"cannot use {path}: {error}. Restore it from a backup, or move it aside."
            ).coded("damaged_file", file=path.name) from error
        step = (
            "Try again when the other nezuban command has ended."
            if code == sqlite3.SQLITE_BUSY
            else "Check its permissions and the free disk space."
        )
        fault = MemoryFaultError(f"cannot use {path}: {error}. {step}")
        kind = "busy_file" if code == sqlite3.SQLITE_BUSY else "unusable_file"
        raise fault.coded(kind, file=path.name) from error


def _migrate(conn: sqlite3.Connection, path: Path, migrations: Sequence[str]) -> None:
    conn.execute(FULL_SYNC)
    version = _version(conn, path, len(migrations))
    _enter_wal(conn)
    conn.execute("PRAGMA synchronous = FULL")
    conn.execute("PRAGMA foreign_keys = ON")
    conn.execute(f"PRAGMA journal_size_limit = {_WAL_BYTES}")
    while version < len(migrations):
        with transaction(conn):
            version = _version(conn, path, len(migrations))  # another process may have won
            if version < len(migrations):
                for statement in _statements(migrations[version]):
                    conn.execute(statement)
                version += 1
                conn.execute(f"PRAGMA user_version = {version}")


def _version(conn: sqlite3.Connection, path: Path, known: int) -> int:
    version: int = conn.execute("PRAGMA user_version").fetchone()[0]
    if version > known:
        raise NewerDatabaseError(
            f"cannot open {path}: a newer nezuban wrote it (format {version}; this release "
            f"reads up to {known}). Upgrade nezuban."
        ).coded("newer_file", file=path.name)
    return version


def _enter_wal(conn: sqlite3.Connection) -> None:
    """SQLite does not wait for the lock that this switch needs, so wait here."""
    deadline = time.monotonic() + _BUSY_SECONDS.get()
    while True:
        try:
            conn.execute("PRAGMA journal_mode = WAL")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
        else:
            return


def _statements(script: str) -> Iterator[str]:
    """Split a script, because `executescript` would commit the open transaction."""
    pending = ""
    for piece in script.split(";"):
        pending += piece + ";"
        if sqlite3.complete_statement(pending):
            yield pending
            pending = ""
    if pending:
        yield pending
