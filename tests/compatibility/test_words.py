"""An archive of release 0.1.0 gains the person's words that it held as detail, or in tags."""

import gzip
import json
import sqlite3
from contextlib import closing
from datetime import UTC

import pytest

from nezuban_memory.archive import upgrade
from nezuban_memory.archive.capture import capture
from nezuban_memory.archive.export import export
from nezuban_memory.archive.recall import recent_turns
from nezuban_memory.errors import MemoryFaultError
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.forgetting.forget import forget
from nezuban_memory.lookup.detail import detail
from nezuban_memory.lookup.search import search
from tests.compatibility.words import ARCHIVE, BY_ENGINE, ROOT, ROWS
from tests.memory.routes import codex_message, reply, write_transcript
from tests.memory.talk import NOW

CORRECTED = {
    "t2": ["hello", "Hi.", "/ponder a kiln", "Pondered."],
    "t3": ["one\ntwo\nthree\nfour", "Counted."],
    "t4": ["/clear @a.txt", "blue glaze", "Blue.", 'Red\nAsh, "my, own"', "Ash."],
    "t5": ["# summarised", "Yes."],
    "t8": ["!ls", "coarse", "Listed."],
    "t9": ["? why", "shigaraki", "Because."],
    "t10": ["窯を見て", "Looked."],  # it lay in t6, a flush
}


@pytest.fixture
def folder(tmp_path):
    """The old archive, with its bookmarks on transcripts in the same folder."""
    made = MemoryFolder(tmp_path.resolve(), "main", zone=UTC)
    made.archive.write_bytes(gzip.decompress(ARCHIVE.read_bytes()))
    with closing(sqlite3.connect(made.archive)) as conn, conn:
        assert conn.execute("PRAGMA user_version").fetchone() == (2,)
        marks = dict(conn.execute("SELECT path, bookmark FROM sources"))
        for agent, rows in ROWS.items():
            path = write_transcript(made.root / f"{agent}.jsonl", rows)
            mark = json.loads(marks[bytes(ROOT / path.name)]) | {"inode": path.stat().st_ino}
            conn.execute(
                "REPLACE INTO sources VALUES (?,?)", (bytes(path), json.dumps(mark).encode())
            )
    return made


def words(folder):
    return {turn.id: [each.text for each in turn.messages] for turn in recent_turns(folder, 50)}


def found(folder, query, **options):
    return [hit.id for hit in search(folder, query, **options)]


def test_the_words_are_recalled_summarised_and_found_under_the_old_ids(folder):
    assert words(folder) == CORRECTED
    summaries = {turn.id: turn.summary for turn in recent_turns(folder, 50)}
    assert summaries["t2"] == "hello / /ponder a kiln → Pondered."
    assert summaries["t3"] == "one two three four → Counted."
    assert summaries["t5"] == BY_ENGINE
    for query, turn in {"kiln": "t2", "glaze": "t4", "coarse": "t8", "窯": "t10"}.items():
        assert found(folder, query) == [turn]
    assert found(folder, "pasted_content secret") == []
    assert found(folder, "rejected", tools=True) == ["t4"]
    assert [part.text for part in detail(folder, "t6", NOW).parts] == [
        "nezuban (flush): save",
        "Saved.",
    ]


def test_reading_again_doubles_nothing_and_brings_back_nothing_forgotten(folder):
    forget(folder, turns=["t4", "t8", "t10"])
    before = list(export(folder))
    (folder.root / "copy").mkdir()

    for agent, rows in ROWS.items():
        path = write_transcript(folder.root / "copy" / f"{agent}.jsonl", rows)
        assert capture(folder, path, NOW).turns == 0

    assert list(export(folder)) == before
    assert not any("secret" in entry.text for entry in before)


def test_reading_goes_on_from_the_old_bookmarks(folder):
    more = {"claude": reply("And again."), "codex": codex_message("assistant", "And again.")}
    for agent, row in more.items():
        capture(folder, write_transcript(folder.root / f"{agent}.jsonl", [*ROWS[agent], row]), NOW)

    grown = {turn: [*CORRECTED[turn], "And again."] for turn in ("t8", "t10")}
    assert words(folder) == CORRECTED | grown


def test_an_upgrade_that_fails_halfway_is_made_whole_at_the_next_opening(folder, monkeypatch):
    def fail(_conn):
        raise sqlite3.OperationalError("database or disk is full")

    with monkeypatch.context() as patch:
        patch.setattr(upgrade, "drop_tools", fail)
        with pytest.raises(MemoryFaultError, match="free disk space"):
            words(folder)

    assert words(folder) == CORRECTED
