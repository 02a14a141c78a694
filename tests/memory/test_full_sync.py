"""Syncs that reach the disk on macOS. Linux has no F_FULLFSYNC, so its calls are recorded."""

import errno
import os
from contextlib import closing
from types import SimpleNamespace

import pytest

from nezuban_memory import files
from nezuban_memory.database import open_database, peek_database
from nezuban_memory.errors import MemoryFaultError


@pytest.fixture
def disk(monkeypatch):
    made = SimpleNamespace(syncs=[], error=None)

    def fcntl(_descriptor, command):
        if made.error:
            raise OSError(made.error, os.strerror(made.error))
        made.syncs.append(command)

    monkeypatch.setattr(files, "fcntl", SimpleNamespace(F_FULLFSYNC="full", fcntl=fcntl))
    monkeypatch.setattr(os, "fsync", lambda _: made.syncs.append("plain"))
    return made


def test_a_note_and_its_folder_are_synced_fully_and_a_working_file_is_not(tmp_path, disk):
    files.write_new(tmp_path, "note", ".md", "heron")
    files.write_atomic(tmp_path / "often.json", "{}", full=False)

    assert disk.syncs == ["full", "full", "plain", "plain"]


def test_a_volume_without_full_syncs_gets_plain_ones(tmp_path, disk):
    disk.error = errno.ENOTSUP

    files.write_atomic(tmp_path / "note.md", "heron")

    assert (disk.syncs, (tmp_path / "note.md").read_text()) == (["plain", "plain"], "heron")


def test_a_failed_sync_is_no_success(tmp_path, disk):
    disk.error = errno.EIO

    with pytest.raises(MemoryFaultError, match="Input/output error"):
        files.write_atomic(tmp_path / "note.md", "heron")

    assert list(tmp_path.iterdir()) == []


def test_every_way_of_opening_a_database_asks_for_full_syncs(tmp_path):
    for connect in (open_database, peek_database):
        with closing(connect(tmp_path / "a.db", ["CREATE TABLE t (x)"])) as conn:
            assert conn.execute("PRAGMA fullfsync").fetchone() == (1,)
