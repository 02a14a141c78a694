import random
import signal
import time

import pytest

from nezuban_memory.archive.capture import Captured, capture
from nezuban_memory.archive.export import export
from nezuban_memory.archive.recall import recent_turns
from nezuban_memory.archive.schema import open_archive
from nezuban_memory.lookup.search import search
from nezuban_memory.prompts.catalog import flush_prompt
from nezuban_memory.stats import get_session, list_sessions, stats
from tests.memory.talk import KEY, NOW, SAMPLES, START, Talk, said, write_rows

CAPTURE = """
from nezuban_memory.archive.capture import capture
print(capture(folder, Path(sys.argv[2]), NOW).turns)
"""
each_sample = pytest.mark.parametrize(
    "sample", sorted(SAMPLES.iterdir()), ids=lambda path: path.stem
)


def contents(folder):
    return [(entry.turn, entry.kind, entry.text) for entry in export(folder)]


def grok(*texts):
    return [{"type": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(texts)]


@each_sample
def test_a_transcript_cut_at_any_bytes_ends_in_the_same_archive(new_folder, tmp_path, sample):
    whole, pieces = new_folder("whole"), new_folder("pieces")
    turns = capture(whole, sample, NOW).turns
    data = sample.read_bytes()
    chance = random.Random(sample.name)
    ends = [place for place, byte in enumerate(data) if byte == ord("\n")]
    cuts = {0, 1, *chance.sample(range(len(data)), 60), *chance.sample(ends, 10), len(data)}
    path = tmp_path / sample.name
    found = []
    for cut in sorted(cuts):
        path.write_bytes(data[:cut])
        found.append(capture(pieces, path, NOW))
    assert sum(each.turns for each in found) == turns
    assert sum(each.bad_lines for each in found) == 0
    assert contents(pieces) == contents(whole)


@each_sample
def test_the_same_transcript_saved_another_way_adds_nothing(folder, tmp_path, sample):
    capture(folder, sample, NOW)
    before = contents(folder)
    data = sample.read_bytes()
    for variant in (
        data,
        data.rstrip(),
        data[: len(data) // 2],
        data,
        b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n\r\n"),
        data.decode().encode("utf-16"),
    ):
        (tmp_path / "copy.jsonl").write_bytes(variant)
        captured = capture(folder, tmp_path / "copy.jsonl", NOW)
        assert (captured.turns, captured.bad_lines) == (0, 0)
        assert captured.agent
    assert contents(folder) == before


def test_a_rewritten_file_adds_only_what_is_new(folder, talk):
    talk.turn("one").turn("two").into(folder)
    talk.path.write_text("".join(talk.path.read_text().splitlines(keepends=True)[2:]))
    assert talk.turn("one").turn("three").into(folder).turns == 2
    assert said(folder, "person") == ["one", "two", "one", "three"]


@pytest.mark.parametrize("kept", [(), ("yes", "did b", "last", "end")])
@pytest.mark.parametrize("summary", ["system", "user"])
def test_a_compacted_file_without_ids_loses_and_doubles_nothing(folder, tmp_path, kept, summary):
    path = tmp_path / "k" / "chat_history.jsonl"
    old = ["start", "ok", "yes", "did a", "yes", "did b", "last", "end"]
    capture(folder, write_rows(path, grok(*old)), NOW)
    rows = [{"type": summary, "content": "so far"}, *grok(*kept, "yes", "did c")]
    for extra in ([], [{"type": "system", "content": "again"}]):
        capture(folder, write_rows(path, extra + rows), NOW)
        assert [text for text in said(folder) if text != "so far"] == [*old, "yes", "did c"]


def test_turns_that_a_forked_session_copied_are_kept_once(folder, talk, tmp_path):
    talk.turn("shared").into(folder)
    fork = Talk(tmp_path, "fork", NOW)
    fork.path.write_text(talk.path.read_text().replace('"s1"', '"fork"'))
    fork.turn("new").into(folder)
    found = [(turn.session, turn.messages[0].text) for turn in recent_turns(folder, 9)]
    assert found == [("fork", "new"), ("s1", "shared")]


def test_bad_lines_are_counted_and_odd_ones_are_read(folder, talk):
    talk.turn("before", None)
    row = b'{"type": "user", "message": {"content": "%s"}}'
    with talk.path.open("ab") as file:
        file.write(b'42\n{"cut\n\xff\xfe\n' + b"[" * 5000 + b"\n\n")
        file.write(row % rb"half \ud83d" + row % b"latin \xe9" + b"\n")
    talk.turn("x" * 343_000, None)
    with talk.path.open("ab") as file:
        file.write(b'{"type": "us')
    assert talk.into(folder) == Captured(4, 4, "claude", "s1", unfinished=True)
    assert said(folder) == ["before", "half ?", "latin \ufffd", "x" * 343_000]


def test_an_entrys_key_never_changes_or_stored_archives_would_double(folder, talk):
    talk.row("user", "hello", uuid="u1").into(folder)
    with open_archive(folder) as conn:
        assert conn.execute("SELECT key FROM entries").fetchall() == [(2713753933953974800,)]


def test_a_transcript_that_is_not_there_yet_adds_nothing(folder, talk):
    assert talk.into(folder) == Captured()


def test_a_reply_that_comes_late_joins_its_turn(folder, talk):
    assert talk.turn("question", None).into(folder).turns == 1
    assert talk.row("assistant", "belated answer").into(folder).turns == 0
    assert [hit.text for hit in search(folder, "question belated")] == ["question belated answer"]


def test_turns_keep_their_order_when_the_clock_goes_back(folder, talk):
    talk.turn("first")
    talk.time = START.replace(hour=1)
    talk.turn("second").into(folder)
    assert [turn.messages[0].text for turn in recent_turns(folder, 2)] == ["second", "first"]


def test_secrets_reach_no_layer(folder, talk):
    talk.turn(f"use {KEY}", f"got {KEY}", command=f"echo {KEY}", output=KEY * 9).into(folder)
    assert len(contents(folder)) == 4
    assert not any(KEY in text for _, _, text in contents(folder))
    assert KEY.encode() not in folder.archive.read_bytes()


def test_our_prompts_and_recalled_text_are_marked_and_never_found_again(folder, talk):
    talk.turn("look it up", command="nezuban search -r main pot", output="wrong fact")
    talk.turn(flush_prompt(folder, folder.inbox / "n.md"), "wrong fact")
    talk.row("attachment", attachment={"type": "queued_command", "prompt": "wait, one more"})
    assert talk.into(folder).turns == 2
    assert [entry.ours for entry in export(folder) if entry.text == "wrong fact"] == [True, True]
    assert search(folder, "wrong fact restarted", tools=True) == []
    prompts = [turn.messages[0].text for turn in recent_turns(folder, 9)]
    assert prompts == ["wait, one more", "look it up"]


def test_a_session_links_to_its_predecessor(folder, tmp_path):
    for hour, name in enumerate("abc"):
        talk = Talk(tmp_path, name, START.replace(hour=hour)).turn(name)
        talk.into(folder, predecessor="a" if name == "c" else None)
    found = [(session.id, session.predecessor) for session in list_sessions(folder)]
    assert found == [("c", "a"), ("b", "a"), ("a", None)]
    assert [turn.session for turn in recent_turns(folder, 9, "c")] == ["c", "a"]
    assert get_session(folder, "other") is None


def test_a_new_turn_writes_only_the_tail_and_the_wal_stays_small(folder, talk):
    for n in range(1000):
        talk.turn(f"prompt {n} " * 50, output=random.Random(n).randbytes(3000).hex())
    talk.into(folder)
    wal = folder.archive.with_name("archive.db-wal")
    with open_archive(folder):  # while one connection is open, the WAL is not removed
        talk.turn("one more", output="text").into(folder)
        assert 0 < wal.stat().st_size < 200_000 < folder.archive.stat().st_size / 10
        for n in range(150):
            talk.turn(f"more {n}", output="text").into(folder)
        assert wal.stat().st_size < 5_000_000


@pytest.fixture
def long_talk(talk):
    for n in range(2500):
        talk.turn(f"ask {n}", f"answer {n}", output=f"output {n} " * 400)
    return talk


def assert_whole(folder):
    assert said(folder) == [f"{word} {n}" for n in range(2500) for word in ("ask", "answer")]
    assert stats(folder).tool_calls == len(said(folder, "tool_result")) == 2500
    with open_archive(folder) as conn:
        assert conn.execute("PRAGMA integrity_check").fetchone() == ("ok",)
        assert conn.execute("SELECT count(*) FROM word_index('ask')").fetchone() == (2500,)


def test_sigkill_during_ingestion_loses_nothing(folder, long_talk, spawn):
    with open_archive(folder) as conn:

        def stored():
            return conn.execute("SELECT count(*) FROM turns").fetchone()[0]

        for delay in (0, 0.04, 0.08):  # to land in different parts of the next batch
            before, deadline = stored(), time.monotonic() + 60
            process = spawn(folder, CAPTURE, long_talk.path)
            while stored() == before and process.poll() is None and time.monotonic() < deadline:
                time.sleep(0.002)
            time.sleep(delay)
            process.kill()
            if not delay:
                assert (process.wait(), 0 < stored() < 2500) == (-signal.SIGKILL, True)
            process.wait()
    long_talk.into(folder)
    assert_whole(folder)


def test_processes_that_capture_one_file_at_once_store_it_once(folder, long_talk, spawn):
    processes = [spawn(folder, CAPTURE, long_talk.path) for _ in range(3)]
    assert sum(int(process.communicate()[0]) for process in processes) == 2500
    assert_whole(folder)
