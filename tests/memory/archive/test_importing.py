import json

import pytest

from nezuban_memory.archive.export import export_lines
from nezuban_memory.archive.importing import import_transcripts
from nezuban_memory.errors import BadInputError
from nezuban_memory.stats import stats
from tests.memory.talk import NOW, SAMPLES


def test_a_folder_is_imported_with_progress_and_again_adds_nothing(folder):
    steps = []
    imported = import_transcripts(folder, [SAMPLES], NOW, lambda *step: steps.append(step))
    total = sum(path.stat().st_size for path in SAMPLES.iterdir())
    assert {file.agent for file in imported.files} == {"claude", "codex", "gemini"}
    assert imported.turns == stats(folder).turns == 78
    assert (steps[-1], steps) == ((total, total), sorted(steps))
    assert len(set(steps)) == len(imported.files)
    assert import_transcripts(folder, [SAMPLES], NOW).turns == 0


def test_other_files_in_a_folder_are_named_and_passed_over(folder, talk, tmp_path):
    talk.turn("hello")
    (tmp_path / "log.jsonl").write_text('{"level": "info"}\n')
    (tmp_path / "empty.jsonl").touch()
    imported = import_transcripts(folder, [tmp_path], NOW)
    assert imported.turns == 1
    assert ["log.jsonl" in why for why in imported.skipped] == [True]


@pytest.mark.parametrize(
    ("name", "why"),
    [("gone", "No such file"), ("notes.txt", "no transcript of"), ("empty", "holds no")],
)
def test_a_wrong_path_is_refused_before_anything_is_stored(folder, talk, tmp_path, name, why):
    (tmp_path / "notes.txt").write_text("some notes")
    (tmp_path / "empty").mkdir()
    with pytest.raises(BadInputError, match=why):
        import_transcripts(folder, [talk.turn("hello").path, tmp_path / name], NOW)
    assert stats(folder).turns == 0


def test_the_export_has_prose_and_detail_one_object_a_line(folder, talk):
    talk.turn("鍋\u2028a\nb", output="x" * 5000).into(folder)
    rows = [json.loads(line) for line in "\n".join(export_lines(folder)).splitlines()]
    assert [row["text"] for row in rows] == [
        "鍋\u2028a\nb",
        '{"command":"ls"}',
        "x" * 5000,
        "Noted.",
    ]
    assert {(row["turn"], row["session"], row["time"]) for row in rows} == {
        ("t1", "s1", "2027-01-09T10:00:00Z")
    }
