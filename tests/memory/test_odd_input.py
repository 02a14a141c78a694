"""Inputs that a parser can easily misread, crash on, or take for ever over."""

import errno
import json
import os
from datetime import date

import msgspec
import pytest

from nezuban_memory.archive.capture import capture
from nezuban_memory.dates import parse_date
from nezuban_memory.errors import LedgerRefusedError
from nezuban_memory.files import as_text, write_new
from nezuban_memory.ledger.candidates import approve, list_pending, propose
from nezuban_memory.ledger.confirmed import list_confirmed
from nezuban_memory.ledger.document import parse_document
from nezuban_memory.ledger.entries import Wording
from nezuban_memory.pruning.splitting import split_talk
from nezuban_memory.pruning.transplant import transplant
from nezuban_memory.saving.adding import import_strata
from nezuban_memory.saving.notes import store_note
from nezuban_memory.strata.reading import read_stratum
from nezuban_memory.transcripts.content import dumped
from nezuban_memory.transcripts.formats import read_entries
from nezuban_memory.transcripts.lines import parse_line
from nezuban_memory.transcripts.records import Reading
from tests.memory.talk import NOW, stratum


@pytest.mark.parametrize(
    "text",
    [
        "---\ntitle: T\n\n## Where things stand\nthe kiln\n\n---\nmore",
        "---\ntitle: T\ntags:\n  - a\n\nAbout the kiln\n---\nmore",
        "---\nIdea: the kiln\n---\nmore",
        "---\ntitle: T\nsummary: |\n  the kiln\n---\n",
        "---\nopen: the kiln\n---\nNOTHING",
        "---\nMark: wants the kiln\n---\nmore",
        "---\nsaved: the kiln\n---\nmore",
    ],
)
def test_text_that_looks_like_front_matter_is_still_read(folder, text):
    (folder.inbox / "note.md").write_text(text)
    found = read_stratum(folder, store_note(folder, folder.inbox / "note.md", NOW))
    assert "the kiln" in found.body
    assert (found.date, found.mark) == (NOW.date(), "")
    assert "title:" not in found.body


@pytest.mark.parametrize(
    ("written", "title"),
    [
        ("Issue #12 again", "Issue #12 again"),
        ("Kiln  # a comment", "Kiln"),
        (r'"Pot \ud83c\udf72"', "Pot 🍲"),
        (r'"Half \ud83c"', "Half \ufffd"),
        (r'"C:\Udeadbeef"', r"C:\Udeadbeef"),
    ],
)
def test_a_title_is_read_as_it_was_meant(folder, written, title):
    assert (
        read_stratum(folder, stratum(folder, "a", f"---\ntitle: {written}\n---\n")).title == title
    )


@pytest.mark.parametrize(
    ("text", "day"),
    [
        ("summary 5 2026", None),
        ("decision 3, 2026", None),
        ("0001-01-01T00:00:00Z", None),
        ("Sept. 3, 2026", date(2026, 9, 3)),
        ("令和８年７月１６日", date(2026, 7, 16)),
        *((f"{date(2026, month, 3):%B %d, %Y}", date(2026, month, 3)) for month in range(1, 13)),
    ],
)
def test_only_a_date_is_taken_for_one(text, day):
    assert parse_date(text) == day


@pytest.mark.parametrize(
    ("text", "encoding"),
    [("鍋の記憶", "euc_jp"), ("テスト", "cp932"), ("# 未決", "cp932"), ("uma ação", "cp1252")],
)
def test_an_older_encoding_is_told_from_its_lookalikes(text, encoding):
    assert as_text(text.encode(encoding)) == text


@pytest.mark.parametrize(
    ("data", "start"),
    [
        ("café 鍋".encode()[:-1], "café "),
        ("café ".encode() + b"\x92s", "café "),
        ("これは鍋の記憶".encode("cp932")[:-1], "これは鍋の記"),
    ],
)
def test_one_bad_byte_does_not_garble_the_rest(data, start):
    assert as_text(data).startswith(start)


def test_a_disk_without_links_takes_new_files_and_keeps_old_ones(tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(errno.EPERM, "Operation not permitted")

    monkeypatch.setattr(os, "link", refuse)
    for text in "ab":
        write_new(tmp_path, "day", ".md", text)
    assert {p.name: p.read_text() for p in tmp_path.iterdir()} == {"day.md": "a", "day-2.md": "b"}


def test_an_import_names_the_folders_that_it_does_not_enter(folder, tmp_path):
    source = tmp_path / "notes"
    for name in ("a.md", "2025/b.md", ".trash/c.md"):
        (source / name).parent.mkdir(exist_ok=True)
        (source / name).write_text(name)
    (problem,) = import_strata(folder, [source]).problems
    assert "2025" in problem
    again = import_strata(folder, [source, source / "2025"])
    assert (len(again.added), again.known, again.problems) == (1, 1, [])


def test_an_entry_may_speak_of_the_form_of_a_date(folder):
    approve(folder, propose(folder, Wording(content="Write dates as YYYY-MM-DD"), NOW).id, NOW)
    assert [e.content for e in list_confirmed(folder, NOW).entries] == ["Write dates as YYYY-MM-DD"]


def test_a_new_entry_cannot_close_a_comment_over_the_others(folder):
    folder.ledger.mkdir()
    (folder.ledger / "pending.md").write_text("<!-- tidy\n\n## 2026-07-16: Tea\n- content: Tea\n")
    with pytest.raises(LedgerRefusedError, match="never closed"):
        propose(folder, Wording(content="draft --> review"), NOW)
    assert [entry.content for entry in list_pending(folder, NOW).candidates] == ["Tea"]


def test_a_reference_whose_name_is_not_utf8_stops_no_proposal(folder):
    folder.references.mkdir()
    try:
        (folder.references / os.fsdecode("鍋.md".encode("cp932"))).write_text("text")
    except OSError:
        pytest.skip("this file system takes only UTF-8 names")
    assert propose(folder, Wording(content="tea"), NOW).id == 1
    assert b"??.md" in msgspec.json.encode(list_confirmed(folder, NOW))


def test_a_count_that_is_no_number_does_not_jam_the_archive(folder, tmp_path):
    path = tmp_path / "rollout.jsonl"
    rows = [{"model_context_window": True}, {"type": "user_message", "message": "hello"}]
    for added, payload in enumerate(rows):
        with path.open("a") as file:
            file.write(json.dumps({"type": "event_msg", "payload": payload}) + "\n")
        assert capture(folder, path, NOW).turns == added


def test_a_value_too_deep_to_write_is_named():
    value = []
    for _ in range(200_000):
        value = [value]
    assert "nested too deeply" in dumped(value)


# In quadratic time, each of these would take many minutes.


def test_rows_without_newlines_are_all_read():
    assert len(parse_line((b'{"a":"%s"}' % (b"x" * 100)) * 250_000)) == 250_000


def test_a_message_of_many_blocks_is_joined():
    row = {"type": "user", "message": {"content": ["x" * 100] * 200_000}}
    (entry,) = read_entries(row, Reading("claude", "s"))
    assert entry.text.count("x") == 20_000_000


def test_a_conversation_of_empty_or_tiny_blocks_is_pruned(folder):
    assert len(split_talk("---\n" * 300_000 + "a", "rules").blocks) == 1
    blocks = split_talk("User: a\n" * 50_000).blocks
    assert transplant(folder, blocks, range(1, 50_001), "go").prompt.count("User: a") == 50_000


def test_comments_that_never_close_hide_nothing():
    text = "<!--\n" * 200_000 + "## 2026-07-16: Tea\n- content: Tea\n"
    assert len(parse_document(text, confirmed=True).blocks) == 1


def test_a_date_of_endless_months_is_none():
    assert parse_date("mar" * 300_000) is None
