import json
import os
import random

import pytest

from nezuban_memory.archive.capture import capture
from nezuban_memory.archive.catching_up import Gaps, catch_up, find_gaps
from nezuban_memory.archive.erasures import NO_ERASURES
from nezuban_memory.archive.export import export
from nezuban_memory.archive.importing import import_transcripts
from nezuban_memory.archive.transcript_list import locate, read_list, write_list
from nezuban_memory.errors import BadInputError
from nezuban_memory.saving.unsaved import unsaved_turns
from tests.memory.rollouts import Rollout
from tests.memory.talk import NOW, Talk

HEADER = {"sessionId": "g1", "projectHash": "ab", "startTime": "2027-01-02T09:00:00Z"}
CALL = {
    "id": "c1",
    "name": "run_shell_command",
    "args": {"command": "ls"},
    "result": [{"functionResponse": {"id": "c1", "response": {"output": "pot"}}}],
}
MESSAGES = [
    {"id": f"m{n}", "timestamp": f"2027-01-02T09:0{n}:00Z", **message}
    for n, message in enumerate(
        [
            {"type": "user", "content": "土鍋は?"},
            {"type": "gemini", "content": "One.", "toolCalls": [CALL]},
            {"type": "user", "content": [{"text": "go on"}]},
            {"type": "gemini", "content": "OK."},
        ]
    )
]
DOCUMENT = json.dumps({**HEADER, "messages": MESSAGES}, indent=2, ensure_ascii=False)


def read(folder, *paths, **options):
    return import_transcripts(folder, paths, NOW, **options)


def words(folder):
    return [row.text for row in export(folder) if row.kind in {"person", "agent"}]


@pytest.fixture
def rollout(tmp_path):
    return Rollout(tmp_path / "codex/sessions/2027/01/09").turn(1, "窯").turn(2, "窯")


@pytest.fixture
def long_rollout(rollout):
    """Of several batches, and of many compressed blocks."""
    for minute in range(3, 13):
        rollout.turn(minute, f"step {minute}", output=random.randbytes(1 << 17).hex(" "))
    return rollout


def test_a_rollout_gives_each_turn_once_before_and_after_its_compression(folder, rollout):
    assert read(folder, rollout.path).turns == 2
    packed = rollout.turn(3, "more").compress()
    assert [read(folder, packed.parent).turns for _ in range(2)] == [1, 0]
    assert words(folder) == ["窯", "OK.", "窯", "OK.", "more", "OK."]


def test_a_cut_rollout_is_read_up_to_the_cut_and_a_whole_copy_completes_it(folder, long_rollout):
    packed = long_rollout.compress()
    whole = packed.read_bytes()
    packed.write_bytes(whole[: len(whole) * 4 // 5])
    steps = []
    [cut] = read(folder, packed, progress=lambda *step: steps.append(step)).files
    assert (cut.damaged, cut.unfinished, 8 < cut.turns < 12) == (True, False, True)
    assert steps == sorted(steps)
    assert read(folder, packed).files[0].damaged
    packed.write_bytes(whole)
    [rest] = read(folder, packed).files
    assert (rest.damaged, cut.turns + rest.turns, len(words(folder))) == (False, 12, 24)


@pytest.mark.parametrize("kept", [0, 20])
def test_a_compressed_file_with_nothing_intact_is_named(folder, rollout, kept):
    packed = rollout.compress()
    packed.write_bytes(packed.read_bytes()[:kept] + b"junk" * 9)
    with pytest.raises(BadInputError, match=f"{packed.name}: it is damaged"):
        read(folder, packed.parent)


@pytest.mark.parametrize("archived", [False, True])
def test_a_listed_rollout_that_codex_compresses_is_not_lost(folder, tmp_path, rollout, archived):
    capture(folder, rollout.path, NOW)
    write_list(folder, {rollout.path: rollout.turn(3, "unread").path.stat().st_size})
    packed = rollout.compress()
    if archived:
        (tmp_path / "codex/archived_sessions").mkdir()
        packed = packed.rename(tmp_path / "codex/archived_sessions" / packed.name)
    assert find_gaps(folder, read_list(folder)) == Gaps(unread=(packed,))
    unsaved = unsaved_turns(folder, [], [rollout.path], 0, NO_ERASURES)
    assert [turn.words[0].text for turn in unsaved] == ["窯", "窯", "unread"]
    catch_up(folder, NOW)
    assert words(folder)[::2] == ["窯", "窯", "unread"]
    assert find_gaps(folder, read_list(folder)) == Gaps()


def test_a_listed_rollout_whose_compressed_copy_is_damaged_is_lost(folder, rollout):
    sizes = {rollout.path: rollout.path.stat().st_size}
    os.truncate(rollout.compress(), 20)
    assert find_gaps(folder, sizes) == Gaps(lost=(rollout.path,))


def test_a_rollout_is_found_after_codex_has_decompressed_it(rollout):
    assert locate(rollout.path.with_suffix(".jsonl.zst")) == rollout.path


@pytest.mark.parametrize(
    "data",
    [
        DOCUMENT.encode(),
        DOCUMENT.replace("\n", "\r\n").encode("utf-8-sig"),
        DOCUMENT.encode("utf-16"),
        json.dumps(json.loads(DOCUMENT), sort_keys=True).encode(),
    ],
    ids=["indented", "bom-crlf", "utf-16", "one-line"],
)
def test_an_older_gemini_session_is_imported_with_its_times(folder, tmp_path, data):
    (tmp_path / "session-1.json").write_bytes(data)
    [file] = read(folder, tmp_path).files
    assert (file.agent, file.session, file.turns, file.bad_lines) == ("gemini", "g1", 2, 0)
    assert [(row.text, row.time.minute) for row in export(folder)] == [
        *[("土鍋は?", 0), ("One.", 1), ('{"command":"ls"}', 1), ("pot", 1)],
        *[("go on", 2), ("OK.", 3)],
    ]


@pytest.mark.parametrize("step", [1, -1])
def test_a_session_that_gemini_has_migrated_gives_each_turn_once(folder, tmp_path, step):
    old, new = tmp_path / "session-1.json", tmp_path / "session-1.jsonl"
    old.write_text(DOCUMENT, encoding="utf-8")
    rows = [HEADER, *MESSAGES, {"$set": {"sessionId": "g1"}}, {**MESSAGES[2], "id": "later"}]
    new.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    read(folder, *[old, new][::step])
    assert words(folder) == ["土鍋は?", "One.", "go on", "OK.", "go on"]


def test_a_cut_gemini_session_gives_its_whole_messages(folder, tmp_path):
    (tmp_path / "session-1.json").write_text(DOCUMENT[:-20], encoding="utf-8")
    assert read(folder, tmp_path).bad_lines == 1
    assert words(folder) == ["土鍋は?", "One.", "go on"]


def test_what_may_hold_talk_is_named_and_settings_are_not(folder, rollout):
    named = ["a.jsonl.gz", "checkpoint-tag.json", "rollout-2025.json", "session-2.json"]
    for name in [*named, "settings.json", "auth.json", "config.toml", "a.jsonl.lock"]:
        rollout.path.with_name(name).write_text('{\n  "theme": "dark"\n}')
    imported = read(folder, rollout.path.parent)
    assert imported.turns == 2
    assert all(name in why for name, why in zip(named, imported.skipped, strict=True))


def test_skip_bad_names_the_bad_files_and_reads_the_others_oldest_first(folder, tmp_path):
    new, old = (Talk(tmp_path, name).turn(name).path for name in ("new", "old"))
    os.utime(old, (1, 1))
    imported = read(folder, new, tmp_path / "gone.jsonl", old, skip_bad=True)
    assert [file.session for file in imported.files] == ["old", "new"]
    assert ["gone.jsonl" in why for why in imported.skipped] == [True]


def test_imported_history_is_not_unsaved_talk_of_the_present_run(folder, tmp_path, rollout):
    read(folder, rollout.path)
    live = Talk(tmp_path, "live").turn("today")
    live.into(folder)
    unsaved = unsaved_turns(folder, ["live"], [live.path], 0, NO_ERASURES)
    assert [turn.words[0].text for turn in unsaved] == ["today"]
    assert read_list(folder) == {}
