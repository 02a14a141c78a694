"""Locks a resident's archive, and compares it with the transcripts. Uses none of nezuban's code."""

import json
import re
import sqlite3
import unicodedata
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

Said = tuple[str, str, str]  # session, speaker, and the text's letters and digits


@contextmanager
def locked(archive: Path) -> Iterator[None]:
    """Hold the write lock, as a long import or a forgotten `sqlite3` shell does."""
    with closing(sqlite3.connect(archive, timeout=60, isolation_level=None)) as database:
        database.execute("BEGIN IMMEDIATE")
        yield


def copy(archive: Path, to: Path) -> None:
    with closing(sqlite3.connect(archive)) as source, closing(sqlite3.connect(to)) as target:
        source.backup(target)


def missing(transcripts: Path, archive: Path) -> list[Said]:
    """The person's prompts, and the replies to them, that the archive lacks."""
    return list((Counter(_spoken(transcripts)) - Counter(_archived(archive))).elements())


def _spoken(transcripts: Path) -> Iterator[Said]:
    for path in sorted(transcripts.glob("*.jsonl")):
        theirs = False
        for line in path.read_text().split("\n")[:-1]:  # the last may be half written
            row = json.loads(line)
            text = row["message"]["content"][0]["text"]
            if row["type"] == "user":
                theirs = not text.startswith("nezuban (")
            if theirs:
                yield path.stem, "person" if row["type"] == "user" else "agent", _letters(text)


def _archived(archive: Path) -> list[Said]:
    query = """
        SELECT sessions.name, kind, body FROM entries
        JOIN turns ON turns.id = turn JOIN sessions ON sessions.id = session
        WHERE layer = 2 AND body IS NOT NULL AND NOT entries.ours
    """
    with closing(sqlite3.connect(archive)) as database:
        if not database.execute("SELECT 1 FROM sqlite_master WHERE name = 'entries'").fetchall():
            return []
        return [(name, kind, _letters(body)) for name, kind, body in database.execute(query)]


def _letters(text: str) -> str:
    """The archive may drop the backslash that disarmed a message."""
    return re.sub(r"\W", "", unicodedata.normalize("NFC", text))
