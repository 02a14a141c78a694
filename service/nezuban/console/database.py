"""The tables of console.db."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager

from nezuban.home import Home
from nezuban_memory.database import explained, open_database

MIGRATIONS = (
    """
    CREATE TABLE tokens (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        hash TEXT NOT NULL UNIQUE,
        kind TEXT NOT NULL,                 -- device or api
        name TEXT NOT NULL,
        scopes TEXT NOT NULL,               -- parted by spaces
        created REAL NOT NULL,
        used REAL
    );
    CREATE TABLE codes (hash TEXT PRIMARY KEY, expires REAL NOT NULL, tries INTEGER NOT NULL);
    CREATE TABLE receipts (
        token INTEGER NOT NULL,
        key TEXT NOT NULL,
        digest TEXT NOT NULL,               -- of the resident and the text
        at REAL NOT NULL,
        sent INTEGER,                       -- 1 sent, 0 queued, NULL not known
        PRIMARY KEY (token, key)
    );
    """,
    "ALTER TABLE receipts ADD COLUMN answer BLOB;",  # what a form was told, to tell it again
)


@contextmanager
def open_console(home: Home) -> Iterator[sqlite3.Connection]:
    """Opened at each use, so that deleting the file locks everybody out at once."""
    path = home.root / "console.db"
    with explained(path), closing(open_database(path, MIGRATIONS)) as conn:
        yield conn
