"""The tables of profile.db, and how to open it."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from nezuban_memory.database import explained, open_database
from nezuban_memory.errors import BadInputError
from nezuban_memory.folder import MemoryFolder

# Never edit a script that has been released: add one.
MIGRATIONS = (
    """
    CREATE TABLE diaries (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        day TEXT NOT NULL,
        time REAL NOT NULL,                 -- when its last chunk began
        text TEXT,                          -- NULL once the person has deleted it
        level TEXT,                         -- how its change was rated, if it made one
        summary TEXT NOT NULL DEFAULT ''
    );
    CREATE TABLE chunks (
        id INTEGER PRIMARY KEY,
        diary INTEGER NOT NULL REFERENCES diaries ON DELETE CASCADE,
        time REAL NOT NULL,
        note TEXT NOT NULL
    );
    CREATE INDEX chunks_by_diary ON chunks (diary);
    -- A restored archive gives its later ids out anew, so a turn is known by its hash too.
    CREATE TABLE chunk_turns (
        turn INTEGER NOT NULL,
        opening INTEGER NOT NULL,
        chunk INTEGER NOT NULL REFERENCES chunks ON DELETE CASCADE,
        PRIMARY KEY (turn, opening)
    ) WITHOUT ROWID;
    CREATE INDEX chunk_turns_by_chunk ON chunk_turns (chunk);
    CREATE TABLE layers (
        name TEXT PRIMARY KEY,
        text TEXT NOT NULL DEFAULT '',
        edited INTEGER NOT NULL DEFAULT 0,  -- the person's own words
        diary INTEGER NOT NULL DEFAULT 0    -- the last one that changed it
    );
    INSERT INTO layers (name) VALUES ('style'), ('personality'), ('background');
    CREATE TABLE preferences (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        text TEXT NOT NULL,
        category TEXT NOT NULL,
        waiting INTEGER NOT NULL DEFAULT 0,
        edited INTEGER NOT NULL DEFAULT 0
    );
    CREATE INDEX preferences_by_category ON preferences (category);
    CREATE VIRTUAL TABLE preference_index USING fts5 (
        words, tokenize = 'porter unicode61 remove_diacritics 2'
    );
    CREATE TRIGGER preference_gone AFTER DELETE ON preferences BEGIN
        DELETE FROM preference_index WHERE rowid = old.id;
    END;
    CREATE TABLE evidence (
        preference INTEGER NOT NULL REFERENCES preferences ON DELETE CASCADE,
        chunk INTEGER NOT NULL REFERENCES chunks ON DELETE CASCADE,
        stated INTEGER NOT NULL,
        PRIMARY KEY (preference, chunk)
    ) WITHOUT ROWID;
    CREATE INDEX evidence_by_chunk ON evidence (chunk);
    CREATE TABLE wordings (
        key INTEGER PRIMARY KEY,            -- hash of one way in which a preference was put
        preference INTEGER REFERENCES preferences ON DELETE CASCADE  -- NULL: it was refused
    );
    CREATE INDEX wordings_by_preference ON wordings (preference);
    CREATE TABLE questions (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        diary INTEGER NOT NULL REFERENCES diaries ON DELETE CASCADE,
        text TEXT NOT NULL
    );
    CREATE TABLE changes (
        id INTEGER PRIMARY KEY,
        diary INTEGER NOT NULL REFERENCES diaries ON DELETE CASCADE,
        question INTEGER REFERENCES questions ON DELETE CASCADE,
        subject TEXT NOT NULL,              -- a layer's name, or 'preference'
        preference INTEGER REFERENCES preferences ON DELETE CASCADE,
        replaces INTEGER,
        before TEXT NOT NULL,
        after TEXT NOT NULL,
        state TEXT NOT NULL                 -- waiting, applied or dropped
    );
    CREATE INDEX changes_by_preference ON changes (preference);
    CREATE INDEX changes_waiting ON changes (question) WHERE state = 'waiting';
    CREATE TABLE corrections (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        question INTEGER REFERENCES questions ON DELETE SET NULL,
        text TEXT NOT NULL
    );
    -- Replies that are paid for, kept until their day is committed.
    CREATE TABLE steps (key BLOB PRIMARY KEY, reply TEXT NOT NULL);
    CREATE TABLE progress (id INTEGER PRIMARY KEY CHECK (id = 1), record BLOB NOT NULL);
    CREATE TABLE calls (
        id INTEGER PRIMARY KEY,
        time REAL NOT NULL,
        purpose TEXT NOT NULL,
        engine TEXT NOT NULL,
        seconds REAL NOT NULL,
        input_tokens INTEGER,
        output_tokens INTEGER,
        error TEXT
    );
    CREATE INDEX calls_by_time ON calls (time);
    CREATE TABLE traces (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        time REAL NOT NULL,
        step TEXT NOT NULL,
        engine TEXT NOT NULL,
        input TEXT NOT NULL,
        output TEXT NOT NULL,
        before TEXT,
        after TEXT
    );
    CREATE TABLE summaries (
        turn INTEGER NOT NULL,
        opening INTEGER NOT NULL,
        failures INTEGER NOT NULL,
        error TEXT,                         -- NULL once it is summarised
        PRIMARY KEY (turn, opening)
    ) WITHOUT ROWID;
    CREATE TABLE rolling_summary (
        text TEXT NOT NULL,
        through REAL NOT NULL               -- the time of the last turn that it covers
    );
    INSERT INTO rolling_summary VALUES ('', 0);
    CREATE TABLE moods (
        time REAL PRIMARY KEY,              -- that of the last turn that was read
        mood TEXT NOT NULL,
        behaviour TEXT NOT NULL
    );
    """,
    """
    -- 'taste' or 'way'. It is NULL until an engine has sorted it, and is guessed meanwhile.
    ALTER TABLE preferences ADD COLUMN kind TEXT;
    CREATE INDEX preferences_by_kind ON preferences (kind);
    CREATE INDEX changes_reversing ON changes (replaces) WHERE state = 'waiting';
    """,
)


def profile_path(folder: MemoryFolder) -> Path:
    return folder.root / "profile.db"


@contextmanager
def open_profile(
    folder: MemoryFolder, *, create: bool = False, reading: bool = False
) -> Iterator[sqlite3.Connection]:
    """Without `create`, a missing file reads as an empty one, and stays missing."""
    path = profile_path(folder)
    with explained(path):
        if create or path.exists():
            conn = open_database(path, MIGRATIONS, reading=reading)
        else:
            conn = sqlite3.connect(":memory:", isolation_level=None)
            conn.executescript("".join(MIGRATIONS))
        with closing(conn):
            conn.execute("PRAGMA secure_delete = ON")  # so that no stale copy outlives `forget`
            yield conn


def questions_waiting(folder: MemoryFolder) -> int:
    if not profile_path(folder).exists():
        return 0
    with open_profile(folder) as conn:
        query = "SELECT count(DISTINCT question) FROM changes WHERE state = 'waiting'"
        return int(conn.execute(query).fetchone()[0])


def find_row(conn: sqlite3.Connection, letter: str, reference: str) -> int:
    """The row that an id such as d12 names. The letter may be left out."""
    noun, rows, command = _IDS[letter]
    found = re.fullmatch(rf"{letter}?(\d{{1,15}})", reference.strip(), re.IGNORECASE)
    if not (found and conn.execute(f"SELECT 1 FROM {rows} id = ?", (int(found[1]),)).fetchone()):  # noqa: S608
        raise BadInputError(
            f'cannot find {noun} "{reference}". Take an id such as {letter}12 from `{command}`.'
        ).coded("observed_gone")
    return int(found[1])


_IDS = {
    "c": ("the correction", "corrections WHERE", "profile show"),
    "d": ("the diary entry", "diaries WHERE text NOTNULL AND", "diary list"),
    "p": ("the preference", "preferences WHERE NOT waiting AND", "preferences list"),
    "q": (
        "the waiting question",
        "questions WHERE id IN (SELECT question FROM changes WHERE state = 'waiting') AND",
        "questions list",
    ),
    "x": ("the trace", "traces WHERE", "traces list"),
}
