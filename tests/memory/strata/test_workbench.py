"""Collation, the cache behind it, and strata that a person adds."""

import dataclasses
import os

import pytest

from nezuban_memory.backup import backup, restore
from nezuban_memory.briefing.compose import compose_briefing
from nezuban_memory.errors import BadInputError
from nezuban_memory.saving.adding import add_stratum, import_strata, template
from nezuban_memory.saving.notes import store_note
from nezuban_memory.strata import catalog
from nezuban_memory.strata.collation import collate, collation_prompt
from tests.memory.talk import KEY, NOW, stratum


def texts(folder, keywords, context=0):
    return [passage.text for passage in collate(folder, keywords, context)]


def test_collation_is_exact_merged_and_oldest_first(folder):
    stratum(folder, "a", "0\nＳＱＬite one\n2\nsqlite two\n4\n5\n6\nSQLITE", date="2026-03-01")
    stratum(folder, "b", f"sqlight\n鍋 {KEY}", date="2026/1/1", title="Old")
    assert texts(folder, "sqlite、鍋\nSQLite") == [
        "鍋 (masked)",
        "ＳＱＬite one",
        "sqlite two",
        "SQLITE",
    ]
    assert texts(folder, "sqlite", 1) == ["0\nＳＱＬite one\n2\nsqlite two\n4", "6\nSQLITE"]
    assert texts(folder, '%, s.l, "') == []
    prompt = collation_prompt(folder, "鍋", collate(folder, "鍋"))
    assert all(text in prompt for text in ("how the view changed", 'date="2026-01-01" title="Old"'))
    with pytest.raises(BadInputError, match="0 keywords"):
        collate(folder, " , ")


def test_the_cache_follows_the_files_and_may_be_damaged(folder, monkeypatch):
    monkeypatch.setattr(catalog, "_SETTLED_NS", 0)
    path = stratum(folder, "2026-01-01", "tea, hot")
    assert texts(folder, "tea") == ["tea, hot"]
    path.write_text("tea, icy")
    assert texts(folder, "tea") == ["tea, icy"]
    (folder.cache / "strata.db").write_bytes(b"damaged" * 999)
    assert texts(folder, "tea") == texts(folder, "tea") == ["tea, icy"]
    path.unlink()
    assert texts(folder, "tea") == []
    assert b"icy" not in (folder.cache / "strata.db").read_bytes()


def test_a_sumitsugi_folder_is_imported_as_it_is_and_once(folder, tmp_path):
    source = tmp_path / "sumitsugi" / "summaries"
    source.mkdir(parents=True)
    data = "## 未決の問い\r\n鍋はどこ\r\n".encode("cp932")
    (source / "メモ.md").write_bytes(data)
    os.utime(source / "メモ.md", (1.6e9, 1.6e9))
    (source / "broken.md").symlink_to("nowhere")
    stratum(folder, "メモ", "another")
    first, second = (import_strata(folder, [source.parent]) for _ in range(2))
    assert (len(first.added), second.added, second.known) == (1, [], 1)
    assert "broken.md" in first.problems[0]
    assert (folder.strata / "メモ-2.md").read_bytes() == data
    assert str(collate(folder, "鍋")[0].date) == "2020-09-13"


def test_an_untouched_template_makes_no_stratum(folder):
    blank = template(folder, NOW, "a: title")
    with pytest.raises(BadInputError, match="nothing was written"):
        add_stratum(folder, blank, NOW)
    add_stratum(folder, blank + "an idea", NOW)
    add_stratum(folder, "another", NOW, "Second")
    assert [card.title for card in catalog.scan_cards(folder)[0]] == ["Second", "a: title"]


def test_strata_used_in_place_take_notes_and_are_backed_up(folder, new_folder, tmp_path):
    placed = dataclasses.replace(folder, outside_strata=tmp_path / "notes")
    assert f"Could not be read: {tmp_path}" in compose_briefing(placed)
    (folder.inbox / "n.md").write_text("an idea")
    path = store_note(placed, folder.inbox / "n.md", NOW)
    assert path == tmp_path / "notes" / "n.md"
    assert "an idea" in compose_briefing(placed)
    saved = backup(placed, tmp_path / "copy.tar.gz", NOW)
    assert list(path.parent.iterdir()) == [path]
    path.unlink()
    for target in (placed, new_folder("elsewhere")):
        restore(target, tmp_path / saved.path, NOW)
        assert texts(target, "idea") == ["an idea"]
