"""Past a limit comes a refusal that names it, and the original stays."""

import io
import tracemalloc
from pathlib import Path

import pytest

from nezuban_memory.briefing.compose import compose_briefing
from nezuban_memory.errors import MemoryFaultError
from nezuban_memory.files import read_text
from nezuban_memory.ledger.candidates import list_pending, propose
from nezuban_memory.ledger.confirmed import list_confirmed
from nezuban_memory.ledger.entries import Wording
from nezuban_memory.limits import CONVERSATION, LEDGER_FILE, MB, NOTE, STRATUM, TRANSCRIPT_LINE
from nezuban_memory.lookup.search import search
from nezuban_memory.pruning.splitting import split_talk
from nezuban_memory.saving.adding import add_stratum, import_strata
from nezuban_memory.saving.notes import inspect_note, store_note
from nezuban_memory.strata.reading import read_stratum
from nezuban_memory.transcripts.lines import read_lines
from nezuban_memory.transcripts.tail import read_tail
from tests.memory.talk import NOW, stratum

DEEP = f"---\ntags: {'[' * 5000}{']' * 5000}\n---\ntext"
ALIASED = f"---\na: &a lol\ntitle: [{'*a, ' * 51}]\n---\ntext"


def oversized(path, limit):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(b"kiln\n" * (limit.most // 5 + 1))
    return path


@pytest.mark.parametrize(
    ("text", "limit"),
    [("x" * (NOTE.most + 1), "2 MB for a note"), (DEEP, "20 levels"), (ALIASED, "50 aliases")],
    ids=["size", "nesting", "aliases"],
)
def test_a_note_past_a_limit_stays_in_the_inbox(folder, text, limit):
    note = folder.inbox / "note.md"
    note.write_text(text)
    for attempt in (lambda: inspect_note(note), lambda: store_note(folder, note, NOW)):
        with pytest.raises(MemoryFaultError, match=rf"note\.md.*limit of {limit}"):
            attempt()
    assert note.read_text() == text
    assert not list(folder.strata.iterdir())


def test_the_largest_note_makes_a_stratum_that_can_be_read(folder):
    note = folder.inbox / "note.md"
    note.write_bytes(("# " + "€" * (NOTE.most - 2)).encode("cp1252"))
    assert read_stratum(folder, store_note(folder, note, NOW)).body.count("€") == NOTE.most - 2


def test_front_matter_too_long_for_yaml_is_read_line_by_line(folder):
    path = stratum(folder, "long", f"---\ntitle: Kiln\nlog: {'[' * 30_000}\n---\ntext")
    assert read_stratum(folder, path).title == "Kiln"


def test_files_past_a_limit_stop_neither_a_briefing_nor_a_search(folder):
    stratum(folder, "good", "a gas kiln")
    stratum(folder, "deep", DEEP)
    oversized(folder.strata / "huge.md", STRATUM)
    oversized(folder.ledger / "confirmed_user.md", LEDGER_FILE)
    oversized(folder.references / "manual.txt", LEDGER_FILE)
    briefing = compose_briefing(folder)
    assert all(word in briefing for word in ("gas kiln", "deep.md", "huge.md", "confirmed_user.md"))
    assert [hit.id for hit in search(folder, "kiln")] == ["good.md"]
    problems = list_confirmed(folder, NOW).problems
    assert ["limit of 8 MB" in problem for problem in problems] == [True, True]


def test_a_ledger_file_is_not_written_past_its_limit(folder):
    folder.ledger.mkdir()
    text = "x" * (LEDGER_FILE.most - 10)
    (folder.ledger / "pending.md").write_text(text)
    with pytest.raises(MemoryFaultError, match=r"cannot rewrite.*limit of 8 MB"):
        propose(folder, Wording(content="tea"), NOW)
    assert (folder.ledger / "pending.md").read_text() == text
    assert not list_pending(folder, NOW).problems


def test_no_stratum_is_added_that_could_not_be_read(folder, tmp_path):
    source = oversized(tmp_path / "old" / "huge.md", STRATUM).parent
    (source / "small.md").write_text("kiln")
    (problem,) = import_strata(folder, [source]).problems
    assert "limit of 8 MB" in problem
    for text in (DEEP, "x" * STRATUM.most):
        with pytest.raises(MemoryFaultError, match="limit of"):
            add_stratum(folder, text, NOW)
    assert [path.name for path in folder.strata.iterdir()] == ["small.md"]


def test_a_conversation_is_measured_in_bytes():
    with pytest.raises(MemoryFaultError, match="limit of 4 MB for a conversation"):
        split_talk("鍋" * (CONVERSATION.most // 3 + 1))


def test_an_endless_file_is_refused():
    with pytest.raises(MemoryFaultError, match="limit of 4 MB"):
        read_text(Path("/dev/zero"), CONVERSATION)


def test_a_long_transcript_line_is_passed_over_without_being_held(talk):
    talk.turn("before")
    with talk.path.open("ab") as file:
        file.truncate(file.tell() + 110 * MB)
        file.write(b"\n")
    talk.turn("after")
    tracemalloc.start()
    with talk.path.open("rb") as file:
        lines = list(read_lines(file))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100 * MB
    assert [line.too_long for line in lines] == [False, False, True, False, False]
    assert sum(line.size for line in lines) == talk.path.stat().st_size
    assert [turn.words[0].text for turn in read_tail(talk.path, 0, 1000)] == ["before", "after"]


@pytest.mark.parametrize(("over", "ending"), [(0, b"\n"), (1, b"\n"), (1, b" ")])
def test_the_limit_of_a_line_is_exact(over, ending):
    data = b"{}".ljust(TRANSCRIPT_LINE.most + over - 1) + ending
    (line,) = read_lines(io.BytesIO(data))
    assert (line.too_long, line.size, line.ended) == (bool(over), len(data), ending == b"\n")
