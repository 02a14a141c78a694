"""The archive's tables, and how to open it."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager

from nezuban_memory.database import explained, open_database
from nezuban_memory.folder import MemoryFolder

# Never edit a script that has been released: add one.
MIGRATIONS = (
    """
    CREATE TABLE sessions (
        id INTEGER PRIMARY KEY,
        name TEXT NOT NULL UNIQUE,          -- the agent's own id
        agent TEXT NOT NULL,
        subagent INTEGER NOT NULL,
        transcript TEXT NOT NULL,
        predecessor TEXT,                   -- the session that handed over to it, where known
        cwd TEXT NOT NULL DEFAULT '',
        model TEXT NOT NULL DEFAULT '',
        context_tokens INTEGER,
        context_window INTEGER
    );
    CREATE TABLE sources (
        path BLOB PRIMARY KEY,
        bookmark BLOB NOT NULL              -- JSON: where reading stopped, and in what state
    );
    CREATE TABLE turns (
        id INTEGER PRIMARY KEY,
        session INTEGER NOT NULL REFERENCES sessions,
        time REAL NOT NULL,
        position REAL NOT NULL,             -- the time, but never going back within a session
        opening INTEGER NOT NULL,           -- hash of the entry that opened it
        reply INTEGER,                      -- hash of the agent's first words
        ours INTEGER NOT NULL,              -- opened by a prompt of nezuban's
        spoken INTEGER NOT NULL DEFAULT 0,  -- has words, and is neither ours nor forgotten
        forgotten INTEGER NOT NULL DEFAULT 0,
        tools INTEGER NOT NULL DEFAULT 0,
        summary TEXT NOT NULL DEFAULT ''
    );
    CREATE INDEX turns_by_opening ON turns (session, opening);
    CREATE INDEX turns_by_session ON turns (session, position);
    CREATE INDEX turns_by_position ON turns (position) WHERE spoken;
    CREATE INDEX turns_by_time ON turns (time) WHERE spoken;
    CREATE TABLE entries (
        id INTEGER PRIMARY KEY,
        key INTEGER NOT NULL UNIQUE,        -- hash of its identity, kept when the body is erased
        turn INTEGER NOT NULL REFERENCES turns,
        layer INTEGER NOT NULL,             -- 2: words, 3: detail
        kind TEXT NOT NULL,
        name TEXT NOT NULL,
        time REAL NOT NULL,
        ours INTEGER NOT NULL,
        body                                -- text, a zlib blob, or NULL once erased
    );
    CREATE INDEX entries_by_turn ON entries (turn, layer);
    CREATE TABLE strata (
        id INTEGER PRIMARY KEY,
        name TEXT NOT NULL UNIQUE,
        stamp TEXT NOT NULL,                -- tells whether the file has changed
        time REAL NOT NULL,
        title TEXT NOT NULL,
        body TEXT NOT NULL
    );
    -- A turn has its id as rowid, and a stratum the negative of its own.
    CREATE VIRTUAL TABLE word_index USING fts5 (
        words, labels, tokenize = 'porter unicode61 remove_diacritics 2'
    );
    -- Filled when tool output is first searched, up to the entry that tool_progress names.
    CREATE VIRTUAL TABLE tool_index USING fts5 (
        words, labels, content = '', tokenize = 'porter unicode61 remove_diacritics 2'
    );
    CREATE TABLE tool_progress (entry INTEGER NOT NULL);
    INSERT INTO tool_progress VALUES (0);
    CREATE TABLE backups (path BLOB PRIMARY KEY, last_turn INTEGER NOT NULL);
    """,
    """
    -- The ledger is indexed beside the strata: kind is also 'ledger' or 'candidate'.
    ALTER TABLE strata ADD COLUMN kind TEXT NOT NULL DEFAULT 'stratum';
    CREATE INDEX strata_by_kind ON strata (kind, name, stamp);
    """,
    """
    -- Corrections of stored rows that need Python, and are still to be made: see upgrade.py.
    CREATE TABLE upgrades (name TEXT PRIMARY KEY);
    INSERT INTO upgrades SELECT 'words' FROM entries LIMIT 1;
    """,
    """
    -- The sessions that hold a turn, where forks copy turns under new times: see forks.py.
    CREATE TABLE turn_keys (
        key INTEGER NOT NULL,
        session TEXT NOT NULL,
        turn INTEGER NOT NULL REFERENCES turns,
        forked_at REAL,                     -- set if the session has only a copy
        PRIMARY KEY (key, session)
    ) WITHOUT ROWID;
    CREATE INDEX turn_keys_by_turn ON turn_keys (turn);
    """,
)


@contextmanager
def open_archive(folder: MemoryFolder, *, reading: bool = False) -> Iterator[sqlite3.Connection]:
    path = folder.archive
    with explained(path), closing(open_database(path, MIGRATIONS, reading=reading)) as conn:
        conn.execute("PRAGMA secure_delete = ON")  # so that no stale copy outlives `forget`
        if conn.execute("SELECT 1 FROM upgrades").fetchone():
            from nezuban_memory.archive.upgrade import correct_words

            correct_words(conn)
        yield conn
