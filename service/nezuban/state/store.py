"""The one connection to state.db, shared by the daemon's threads."""

import sqlite3
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from nezuban_memory.database import CorruptDatabaseError, explained, open_database, transaction

MIGRATIONS = (
    """
    CREATE TABLE rollovers (
        number INTEGER PRIMARY KEY,
        id TEXT NOT NULL UNIQUE,
        resident TEXT NOT NULL,
        done INTEGER NOT NULL,
        state TEXT NOT NULL
    );
    CREATE INDEX rollovers_by_resident ON rollovers (resident, number);
    CREATE TABLE context (
        resident TEXT NOT NULL,
        at REAL NOT NULL,
        tokens INTEGER NOT NULL,
        size INTEGER NOT NULL,
        PRIMARY KEY (resident, at)
    ) WITHOUT ROWID;
    CREATE TABLE marks (resident TEXT PRIMARY KEY, state TEXT NOT NULL);
    CREATE TABLE queue (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        resident TEXT NOT NULL,
        text TEXT NOT NULL,
        command INTEGER NOT NULL,
        may_decide INTEGER NOT NULL,
        attempted INTEGER NOT NULL DEFAULT 0
    );
    CREATE TABLE notices (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        resident TEXT NOT NULL,
        kind TEXT NOT NULL,
        text TEXT NOT NULL,
        detail TEXT NOT NULL,
        at REAL NOT NULL,
        open INTEGER NOT NULL
    );
    CREATE TABLE alerts (id TEXT PRIMARY KEY, state TEXT NOT NULL);
    """,
    """
    ALTER TABLE queue ADD COLUMN attempts INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE queue ADD COLUMN failure TEXT;
    """,
    """
    CREATE TABLE routines (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        resident TEXT NOT NULL,
        state TEXT NOT NULL
    );
    CREATE TABLE routine_runs (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        resident TEXT NOT NULL,
        routine INTEGER,
        slot REAL NOT NULL,
        open INTEGER NOT NULL,
        state TEXT NOT NULL
    );
    CREATE INDEX routine_runs_by_routine ON routine_runs (resident, routine, id);
    CREATE INDEX open_routine_runs ON routine_runs (resident) WHERE open;
    """,
)


class Store:
    """Each statement commits by itself. Faults arrive as MemoryFaultError."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = threading.Lock()
        self._connection = open_database(path, MIGRATIONS)
        self.execute("PRAGMA secure_delete = ON")  # a queued message may hold a secret

    def execute(self, statement: str, values: Sequence[object] = ()) -> list[Any]:
        with self._lock, explained(self._path):
            return self._connection.execute(statement, values).fetchall()

    def execute_together(self, *steps: tuple[str, Sequence[object]]) -> None:
        """All of the statements take effect, or none."""
        with self._lock, explained(self._path), transaction(self._connection):
            for statement, values in steps:
                self._connection.execute(statement, values)

    def empty_log(self) -> None:
        """SQLite's log keeps deleted rows. If another process is reading, it stays for now."""
        with self._lock, suppress(sqlite3.Error):
            [(wait,)] = self._connection.execute("PRAGMA busy_timeout")
            self._connection.execute("PRAGMA busy_timeout = 0")
            try:
                self._connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            finally:
                self._connection.execute(f"PRAGMA busy_timeout = {wait}")

    def close(self) -> None:
        with self._lock:
            self._connection.close()


def open_or_replace(path: Path) -> tuple[Store, Path | None]:
    """Open the store. A damaged file is set aside, and its new path returned too."""
    store = None
    try:
        store = Store(path)
        if store.execute("PRAGMA quick_check(1)") == [("ok",)]:
            return store, None
    except CorruptDatabaseError:
        pass
    if store:
        store.close()
    aside = path.with_name(f"{path.name}.corrupt-{int(time.time())}")
    for suffix in ("-wal", "-shm", ""):
        if (part := Path(f"{path}{suffix}")).exists():
            part.rename(f"{aside}{suffix}")
    return Store(path), aside
