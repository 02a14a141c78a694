import io
import tarfile
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from nezuban_memory.archive.schema import open_archive
from nezuban_memory.backup import backup, restore
from nezuban_memory.briefing.next_start import clear_next_start, pending_start, set_next_start
from nezuban_memory.errors import BadInputError
from nezuban_memory.folder import MemoryFolder
from tests.memory.talk import NOW, said, stratum


@pytest.fixture
def saved(folder, talk, tmp_path):
    talk.turn("first", None).into(folder)
    stratum(folder, "地層", "as it was")
    return Path(backup(folder, tmp_path, NOW).path)


def test_a_backup_carries_the_whole_folder_to_a_new_place(folder, saved, tmp_path):
    other = MemoryFolder(tmp_path / "elsewhere" / "copy", "copy")
    assert restore(other, saved, NOW).previous is None
    assert said(other) == ["first"]
    old, new = (each.strata / "地層.md" for each in (folder, other))
    assert new.read_text() == "as it was"
    assert new.stat().st_mtime == pytest.approx(old.stat().st_mtime, abs=0.001)
    assert not any(path.stat().st_mode & 0o077 for path in [saved, *other.root.rglob("*")])


def test_a_backup_taken_during_captures_is_consistent(folder, new_folder, talk, tmp_path):
    stop = threading.Event()

    def keep_talking():
        while not stop.is_set():
            talk.turn("ask", "answer").into(folder)

    with open_archive(folder), ThreadPoolExecutor() as pool:
        talk.turn("ask", "answer").into(folder)
        talking = pool.submit(keep_talking)
        try:
            paths = [Path(backup(folder, tmp_path, NOW).path) for _ in range(3)]
        finally:
            stop.set()
        talking.result()
    for path in paths:
        copy = new_folder(path.name)
        restore(copy, path, NOW)
        words = said(copy)
        assert words == ["ask", "answer"] * max(1, len(words) // 2)


def test_a_restore_in_use_loses_nothing(folder, new_folder, saved, talk):
    talk.turn("second", None).into(folder)
    edited, added = stratum(folder, "地層", "edited"), stratum(folder, "new", "added")
    with open_archive(folder) as conn:
        previous = restore(folder, saved, NOW).previous
        assert conn.execute("SELECT count(*) FROM turns").fetchone() == (1,)
    assert (edited.read_text(), added.read_text()) == ("as it was", "added")
    assert talk.into(folder).turns == 1
    undone = new_folder("undone")
    restore(undone, Path(previous), NOW)
    assert (undone.strata / "地層.md").read_text() == "edited"


def test_a_restore_mends_a_damaged_archive(folder, saved):
    folder.archive.write_bytes(b"damaged" * 1000)
    restore(folder, saved, NOW)
    assert said(folder) == ["first"]


def test_a_backup_never_replaces_a_file(folder, saved):
    with pytest.raises(BadInputError, match="it exists"):
        backup(folder, saved, NOW)


def tar_of(files):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w:gz") as tar:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    return data.getvalue()


@pytest.mark.parametrize(
    ("spoil", "why"),
    [
        (lambda data: data[:-4], "damaged"),
        (lambda data: data[: len(data) // 2], "damaged"),
        (lambda _: b"text", "no backup"),
        (lambda _: tar_of({"a": b""}), "no backup"),
        (lambda _: tar_of({"nezuban-backup.json": b'{"format": 3}'}), "Upgrade"),
        (lambda _: tar_of({"nezuban-backup.json": b'{"format": 1}', "../a": b""}), "no file of"),
    ],
)
def test_a_bad_backup_changes_nothing(folder, saved, spoil, why):
    edited = stratum(folder, "地層", "edited")
    saved.write_bytes(spoil(saved.read_bytes()))
    with pytest.raises(BadInputError, match=why):
        restore(folder, saved, NOW)
    assert edited.read_text() == "edited"
    assert list(folder.root.parent.iterdir()) == [folder.root]


@pytest.mark.parametrize("since", ["nothing", "spent", "replaced"])
def test_a_restore_leaves_the_next_start_as_it_is(folder, tmp_path, since):
    start = set_next_start(folder, "the agenda", NOW)
    made = Path(backup(folder, tmp_path, NOW).path)
    if since == "spent":
        clear_next_start(folder, start)
    elif since == "replaced":
        set_next_start(folder, "a later agenda", NOW)
    pending = pending_start(folder)

    restore(folder, made, NOW)

    assert pending_start(folder) == pending


def test_a_pending_start_moves_to_a_new_folder_once(folder, new_folder, tmp_path):
    set_next_start(folder, "the agenda", NOW)
    made, other = Path(backup(folder, tmp_path, NOW).path), new_folder("other")

    restore(other, made, NOW)
    assert pending_start(other).text == "the agenda"
    clear_next_start(other)
    restore(other, made, NOW)

    assert pending_start(other) is None


def test_a_draft_that_went_back_in_the_box_is_not_held_again(folder, tmp_path):
    folder.create()
    returned, lost = folder.drafts / "1.held.txt", folder.drafts / "2.held.txt"
    for path in (returned, lost):
        path.write_text("half a thought")
    made = Path(backup(folder, tmp_path, NOW).path)
    returned.rename(folder.drafts / "1.txt")
    lost.unlink()

    restore(folder, made, NOW)

    assert sorted(path.name for path in folder.drafts.iterdir()) == ["1.txt", "2.held.txt"]
