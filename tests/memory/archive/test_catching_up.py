import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

from nezuban_memory.archive.capture import capture
from nezuban_memory.archive.catching_up import Gaps, catch_up, find_gaps, read_to_end
from nezuban_memory.archive.export import export
from nezuban_memory.archive.importing import import_transcripts
from nezuban_memory.archive.old_erasures import keep_erasures
from nezuban_memory.archive.recall import recent_turns
from nezuban_memory.archive.transcript_list import locate, read_list, write_list
from nezuban_memory.backup import backup, restore
from nezuban_memory.database import waiting_at_most
from nezuban_memory.errors import BadInputError, MemoryFaultError
from nezuban_memory.forgetting.forget import forget
from nezuban_memory.saving.rescue import Rescue, write_rescue
from tests.memory.talk import KEY, NOW, SAMPLES, Talk, said

PRIVATE = "the safe is behind the heron print"
RECORDINGS = ["claude-2.1.358-queued.jsonl", "codex-0.177.3.jsonl", "gemini-0.72.0.jsonl"]


def gaps(folder):
    return find_gaps(folder, read_list(folder))


def rescued(folder, sessions, *transcripts, screen="", began=0):
    record = Rescue("k", "died", None, sessions, transcripts, screen, began)
    return write_rescue(folder, record, NOW).read_text()


def test_a_gap_is_a_whole_line_that_the_archive_lacks(folder, talk):
    write_list(folder, {talk.turn("one").path: 0})
    assert gaps(folder) == Gaps(unread=(talk.path,))
    assert not folder.archive.exists()
    catch_up(folder, NOW)
    with talk.path.open("a") as file:
        file.write('{"type": "us')
    assert (said(folder, "person"), gaps(folder)) == (["one"], Gaps())


def test_a_deleted_transcript_is_lost_only_if_it_was_not_read_to_its_end(folder, talk):
    talk.turn("one").into(folder)
    read = talk.path.stat().st_size
    talk.path.unlink()
    assert find_gaps(folder, {talk.path: read}) == Gaps()
    assert find_gaps(folder, {talk.path: read + 1}) == Gaps(lost=(talk.path,))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("projects/work", "projects/work--claude-worktrees-kiln"),
        ("sessions/2027/01/09", "archived_sessions"),
        ("tmp/0a1b/chats", "tmp/work/chats"),
    ],
)
def test_a_transcript_that_moved_is_followed_and_no_turn_doubles(folder, tmp_path, old, new):
    for name in (old, new):
        (tmp_path / name).mkdir(parents=True)
    talk = Talk(tmp_path / old, "f5a9[f3c9]")
    talk.turn("before").into(folder)
    write_list(folder, {talk.turn("after").path: talk.path.stat().st_size})
    moved = talk.path.rename(tmp_path / new / talk.path.name)

    assert locate(talk.path) == moved
    assert "after" in rescued(folder, (), talk.path, moved).partition("before")[2]
    catch_up(folder, NOW)
    assert (said(folder, "person"), gaps(folder)) == (["before", "after"], Gaps())


def test_a_transcript_that_cannot_be_read_stops_no_other(folder, talk, tmp_path):
    with pytest.raises(BadInputError, match="no plain file"):
        read_to_end(folder, [tmp_path, talk.turn("one").path], NOW)
    assert said(folder, "person") == ["one"]


def test_reading_that_ran_out_of_time_goes_on_where_it_stopped(folder, talk):
    talk.turn("one", output="x" * 3_000_000).turn("two")
    assert not read_to_end(folder, [talk.path], NOW, seconds=0)
    assert said(folder, "person") == ["one"]
    assert read_to_end(folder, [talk.path], NOW)
    assert said(folder, "person") == ["one", "two"]


def test_the_wait_for_a_lock_can_be_limited(folder, talk):
    talk.turn("one").into(folder)
    with closing(sqlite3.connect(folder.archive, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        with waiting_at_most(0), pytest.raises(MemoryFaultError, match="locked"):
            talk.turn("two").into(folder)


def test_a_damaged_list_is_named(folder):
    folder.transcript_list.write_text("[1")
    with pytest.raises(MemoryFaultError, match=r"transcripts\.json: it is damaged"):
        read_list(folder)


def test_a_backup_gives_another_resident_no_list(folder, talk, tmp_path):
    write_list(folder, {talk.turn("one").path: 0})
    talk.into(folder)
    other = replace(folder, root=tmp_path / "other", name="other")
    restore(other, folder.root / backup(folder, None, NOW).path, NOW)
    assert (said(other, "person"), read_list(other)) == (["one"], {})


@pytest.mark.parametrize("by_first_release", [False, True])
def test_a_restore_reads_newer_turns_again_but_not_forgotten_ones(folder, talk, by_first_release):
    write_list(folder, {talk.path: 0})
    talk.turn("before").into(folder)
    earlier = folder.root / backup(folder, None, NOW).path
    talk.turn(PRIVATE, output=PRIVATE)
    talk.turn("look it up", command="nezuban recall -r main", output=PRIVATE).into(folder)
    forget(folder, turns=["t2"])
    if by_first_release:
        folder.erasures.unlink()

    restore(folder, earlier, NOW)
    catch_up(folder, NOW)

    assert said(folder, "person") == ["before", "look it up"]
    assert not any(PRIVATE in entry.text for entry in export(folder))


@pytest.mark.parametrize("name", RECORDINGS)
def test_a_new_archive_leaves_out_what_the_old_one_forgot(folder, name):
    capture(folder, SAMPLES / name, NOW)
    forget(folder, turns=[recent_turns(folder, 99)[-1].id])
    kept = said(folder)
    folder.archive.unlink()

    import_transcripts(folder, [SAMPLES / name], NOW)

    assert said(folder) == kept


def test_what_the_first_release_forgot_is_recorded(folder, talk):
    talk.turn(PRIVATE).turn("kept").into(folder)
    forget(folder, turns=["t1"])
    folder.erasures.unlink()
    assert PRIVATE not in rescued(folder, ("s1",), talk.path, screen=PRIVATE)
    keep_erasures(folder)
    folder.archive.unlink()
    talk.into(folder)
    assert said(folder, "person") == ["kept"]


@pytest.mark.parametrize("archive", ["sound", "damaged"])
@pytest.mark.parametrize("name", RECORDINGS)
def test_a_rescue_leaves_out_a_forgotten_turn_and_the_screen(folder, name, archive):
    capture(folder, SAMPLES / name, NOW)
    *kept, first = recent_turns(folder, 99)
    words = first.messages[0].text
    forget(folder, turns=[first.id])
    if archive == "damaged":
        folder.archive.write_text("no database" * 100)

    text = rescued(folder, (first.session,), SAMPLES / name, screen=words, began=2e9)

    assert words.split("\n")[0] not in text
    assert all(turn.messages[0].text.split("\n")[0] in text for turn in kept)


def test_a_screen_that_cannot_show_a_forgotten_turn_is_rescued(folder, talk):
    talk.turn(PRIVATE).into(folder)
    forget(folder, turns=["t1"])
    assert "Error 529" in rescued(folder, ("s2",), screen="Error 529", began=2e9)


@pytest.mark.parametrize("name", RECORDINGS)
def test_a_rescue_takes_from_the_archive_what_the_transcript_lacks(folder, tmp_path, name):
    path = tmp_path / name
    shutil.copy(SAMPLES / name, path)
    session = capture(folder, path, NOW).session
    path.unlink()
    text = rescued(folder, (session,), path)
    said_first = [turn.messages[0].text.split("\n")[0] for turn in recent_turns(folder, 99)]
    assert said_first
    assert all(words in text for words in said_first)


def test_a_rescue_joins_the_archive_and_a_transcript_that_began_again(folder, talk):
    talk.turn("first words").into(folder)
    talk.path.unlink()
    talk.turn("second words").into(folder)
    text = rescued(folder, ("s1",), talk.turn("third words").path)
    assert [line for line in text.split("\n") if "words" in line] == [
        f"> {nth} words" for nth in ("first", "second", "third")
    ]


@pytest.mark.parametrize(
    ("words", "copy"),
    [
        (PRIVATE, '{"draft":"the safe is behind\\nthe heron print"}'),
        (PRIVATE, "\x1b[1mthe safe\x1b[1Cis behind the\r\n│ heron print"),
        ("金庫は絵の裏", "メモ: 金庫は絵の裏"),
        (f"log in to the kiln with {KEY} now", f"log in to the kiln with {KEY} now"),
    ],
)
def test_forget_knows_a_copy_however_it_is_written(folder, talk, tmp_path, words, copy):
    talk.turn(words).into(folder)
    holder, other = tmp_path / "holder", tmp_path / "other"
    holder.write_text(copy)
    other.write_text("Noted. Nothing else.")
    assert forget(folder, turns=["t1"], elsewhere=[holder, other]).files == (str(holder),)


def test_what_is_said_in_a_turn_after_forgetting_it_is_kept(folder, talk):
    def interject(words):
        talk.row("attachment", attachment={"type": "queued_command", "prompt": words})

    talk.turn(PRIVATE, reply=None)
    interject("and its key is under the mat")
    talk.into(folder)
    forget(folder, turns=[recent_turns(folder, 1)[0].id])
    interject("the pump needs a washer")
    talk.row("assistant", [{"type": "text", "text": "A washer it is."}]).into(folder)

    assert said(folder) == ["the pump needs a washer", "A washer it is."]
    rescue = rescued(folder, (talk.session,), talk.path)
    assert ("washer" in rescue, "heron" in rescue, "mat" in rescue.split()) == (True, False, False)
    folder.archive.unlink()
    talk.into(folder)
    assert said(folder) == ["the pump needs a washer", "A washer it is."]
