"""The tables of console.db. The daemon reads it too, for the devices that take pushes."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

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
    """
    CREATE TABLE push_key (private TEXT NOT NULL, public TEXT NOT NULL);
    CREATE TABLE push_subscriptions (
        device INTEGER PRIMARY KEY REFERENCES tokens (id) ON DELETE CASCADE,
        endpoint TEXT NOT NULL UNIQUE,
        p256dh TEXT NOT NULL,
        auth TEXT NOT NULL,
        origin TEXT NOT NULL                -- at which the device reaches the console
    );
    CREATE TABLE push_signatures (
        service TEXT NOT NULL,
        contact TEXT NOT NULL,
        header TEXT NOT NULL,
        at REAL NOT NULL,
        PRIMARY KEY (service, contact)
    );
    """,
)


def console_file(home: Home) -> Path:
    return home.root / "console.db"


@contextmanager
def open_console(home: Home) -> Iterator[sqlite3.Connection]:
    """Opened at each use, so that deleting the file locks everybody out at once."""
    path = console_file(home)
    with explained(path), closing(open_database(path, MIGRATIONS)) as conn:
        yield conn
