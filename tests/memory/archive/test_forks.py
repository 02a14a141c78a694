import sqlite3
from collections import Counter
from contextlib import closing
from itertools import permutations

import pytest

from nezuban_memory.archive.export import export
from nezuban_memory.archive.importing import import_transcripts
from nezuban_memory.forgetting.forget import forget
from nezuban_memory.saving.unsaved import transcript_turns
from nezuban_memory.stats import stats
from tests.memory.rollouts import Rollout
from tests.memory.talk import NOW, START

either_format = pytest.mark.parametrize("turn_ids", [True, False], ids=["ids", "no-ids"])


def read(folder, *rollouts):
    return import_transcripts(folder, [each.path for each in rollouts], NOW).turns


def texts(folder, **only):
    rows = [row for row in export(folder) if all(getattr(row, k) == v for k, v in only.items())]
    return [row.text for row in rows]


def run_sql(folder, script):
    with closing(sqlite3.connect(folder.archive)) as conn:
        conn.executescript(script)


@pytest.fixture
def family(tmp_path, turn_ids):
    """The person says "go on" four times, and always gets the same reply."""
    parent = Rollout(tmp_path / "in", turn_ids=turn_ids)
    parent.turn(1, "窯を見て", "Looked.", output="kiln").turn(2, "go on").turn(3, "go on")
    fork = parent.fork(10).turn(11, "go on").turn(12, "glaze it", "Glazed.")
    parent.turn(13, "go on")
    return parent, fork, fork.fork(20).turn(21, "fire it", "Fired.")


@either_format
@pytest.mark.parametrize("order", list(permutations(range(3))), ids=str)
def test_each_turn_is_kept_once_in_any_order_and_when_read_again(folder, family, order):
    assert read(folder, *(family[index] for index in order)) == 7
    assert import_transcripts(folder, [each.compress() for each in family], NOW).turns == 0
    assert Counter(texts(folder)) == {
        **dict.fromkeys(["窯を見て", "ls", "kiln", "Looked.", "glaze it", "Glazed."], 1),
        "go on": 4,
        "OK.": 4,
        "fire it": 1,
        "Fired.": 1,
    }
    own = texts(folder, session=family[0].id, kind="person")
    assert own == ["窯を見て", "go on", "go on", "go on"]
    assert stats(folder).first.minute == 1


@either_format
def test_a_folder_leaves_each_turn_with_its_own_session(folder, family):
    family[0].turn(30, "last")  # the parent is now the newest file
    import_transcripts(folder, [family[0].path.parent], NOW)
    assert [len(texts(folder, session=each.id, kind="person")) for each in family] == [5, 2, 1]


@either_format
def test_forks_whose_parent_is_gone_keep_its_turns_once(folder, family, turn_ids):
    parent, fork, _ = family
    sibling = parent.fork(40).turn(41, "trim it")
    assert (read(folder, fork), read(folder, sibling)) == (5, 1 + turn_ids)
    assert stats(folder).first.minute == (1 if turn_ids else 10)


@either_format
@pytest.mark.parametrize("step", [1, -1])
def test_a_prompt_that_is_sent_again_after_going_back_is_a_new_turn(
    folder, tmp_path, turn_ids, step
):
    parent = Rollout(tmp_path / "in", turn_ids=turn_ids).turn(1, "hello")
    rows = len(parent.path.read_bytes().splitlines())
    fork = parent.turn(2, "try it").fork(3, rows).turn(4, "try it")
    assert read(folder, *[parent, fork][::step]) == 3


@either_format
def test_unrelated_sessions_with_the_same_words_stay_apart(folder, tmp_path, turn_ids):
    one, other = (Rollout(tmp_path / "in", turn_ids=turn_ids).turn(1, "hello") for _ in range(2))
    assert read(folder, one, other.fork(2)) == 2


def test_a_subagent_forked_in_mid_turn_adds_nothing_to_its_parents_turn(folder, tmp_path):
    parent = Rollout(tmp_path / "in").begin(1).message("user", "survey")
    read(folder, parent)
    helper = parent.fork(2, source={"subagent": {}}).begin(2).message("assistant", "My report.")
    read(folder, helper, parent.message("assistant", "All done."))
    assert texts(folder, session=parent.id) == ["survey", "All done."]
    assert texts(folder, session=helper.id) == ["My report."]


def test_a_copy_completes_a_turn_that_its_parent_had_only_begun(folder, tmp_path):
    parent = Rollout(tmp_path / "in").begin(1).message("user", "survey")
    read(folder, parent)
    read(folder, parent.message("assistant", "Done.").fork(2), parent)
    assert texts(folder) == ["survey", "Done."]


@either_format
@pytest.mark.parametrize("archive", ["kept", "begun anew", "without keys"])
def test_a_fork_brings_back_no_forgotten_turn(folder, family, archive):
    read(folder, family[0])
    if archive == "without keys":
        run_sql(folder, "DELETE FROM turn_keys")
    forget(folder, turns=["t1"])
    if archive == "begun anew":
        folder.archive.unlink()
    read(folder, family[1])
    assert "glaze it" in texts(folder)
    assert not {"窯を見て", "kiln", "Looked."} & set(texts(folder))


@either_format
def test_a_parent_that_was_archived_without_keys_is_not_doubled(folder, family):
    read(folder, family[0])
    run_sql(folder, "DELETE FROM turn_keys")
    assert (read(folder, family[1]), read(folder, family[2])) == (2, 1)


def test_words_repeated_in_a_fork_are_not_taken_for_a_turn_archived_without_keys(folder, tmp_path):
    parent = Rollout(tmp_path / "in").turn(1, "hello")
    rows = len(parent.path.read_bytes().splitlines())
    read(folder, parent.turn(2, "go on"))
    run_sql(folder, "DELETE FROM turn_keys")
    assert read(folder, parent.fork(3, rows).turn(4, "go on").fork(5)) == 1


@either_format
def test_copies_are_not_unsaved_talk_of_the_fork(family):
    turns = transcript_turns([family[2].path], START.timestamp())
    assert [turn.words[0].text for turn in turns] == ["fire it"]
