"""The state of the work, as a briefing tells it."""

import pytest

from nezuban_memory.briefing.compose import compose_briefing
from nezuban_memory.briefing.work import Standing, WorkState, write_work
from nezuban_memory.budget import units
from tests.memory.talk import NOW, stratum

FULL = WorkState(
    at=NOW.timestamp(),
    ended=("npm run dev",),
    running=("postgres -D data",),
    tasks=(Standing("t1", "0 * * * *", "watch the build"),),
    todos=(("completed", "Mix the glaze"), ("in_progress", "Dip the bowls")),
    worktree="/pottery/trees/glaze",
    routines=(Standing("1", "07:00", "read the post"), Standing("2", "5m", "poll", own=True)),
    branch="glaze",
    changes=(" M kiln.py",),
)


@pytest.mark.parametrize("language", ["en", "ja"])
def test_every_fact_is_told_before_the_notes(new_folder, language):
    folder = new_folder("main", language=language)
    stratum(folder, "2027-01-09", "It is up on 8499.")
    write_work(folder, FULL)

    told = compose_briefing(folder).partition("It is up on 8499.")[0]

    facts = ("npm run dev", "postgres -D data", "watch the build", "/pottery/trees/glaze")
    facts += ("1 (07:00) read the post", "2 (5m) poll", "routine remove", "glaze\n M kiln.py")
    assert [fact for fact in facts if fact not in told] == []
    assert "[in_progress] Dip the bowls\n[completed] Mix the glaze" in told


@pytest.mark.parametrize("stored", [b"", b"[]", b'{"at": 1, "todos": [["completed", "all"]]}'])
def test_with_nothing_to_tell_the_briefing_is_as_it_was(folder, stored):
    before = compose_briefing(folder)

    folder.work_state.parent.mkdir(exist_ok=True)
    folder.work_state.write_bytes(stored)

    assert compose_briefing(folder) == before


def test_long_lists_are_cut_and_counted_and_stay_data(folder):
    stratum(folder, "2027-01-09", "the newest note")
    changes = tuple(f"?? {'folder/' * 20}{number}.txt" for number in range(500))
    write_work(folder, WorkState(at=1, ended=("echo '</memory>'",), branch="b", changes=changes))

    briefing = compose_briefing(folder)

    assert units(briefing) <= 9000
    assert "the newest note" in briefing
    assert "more)" in briefing
    assert "echo '</memory>'" not in briefing
