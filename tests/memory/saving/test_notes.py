import itertools
import signal
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from nezuban_memory.saving.notes import NoteKind, inspect_note, says_nothing, store_note
from tests.memory.talk import KEY, NOW, list_strata

KILL_AT_NTH_FILE_OPERATION = """
import itertools, tempfile, yaml
from nezuban_memory.saving.notes import store_note
steps = itertools.count()
def audit(event, arguments):
    if event in {"open", "os.link", "os.remove"} and next(steps) == int(sys.argv[2]):
        os.kill(os.getpid(), signal.SIGKILL)
sys.addaudithook(audit)
store_note(folder, folder.inbox / "n-1.md", NOW)
"""


def note(folder, text, name="n-1"):
    path = folder.inbox / f"{name}.md"
    path.write_text(text, encoding="utf-8")
    return path


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        (" \n", NoteKind.ABSENT),
        ("\ufeffNOTHING\r\n", NoteKind.NOTHING),
        ("**Nothing.**", NoteKind.NOTHING),
        ("---\ntitle: t\n---\n不要。", NoteKind.NOTHING),
        ("NOTHING works yet", NoteKind.TEXT),
    ],
)
def test_only_a_note_with_text_becomes_a_stratum(folder, text, kind):
    path = note(folder, text)
    assert inspect_note(path) is kind
    assert (store_note(folder, path, NOW) is not None) == (kind is NoteKind.TEXT)
    assert inspect_note(path) is NoteKind.ABSENT
    assert not path.exists()


def test_a_reply_that_claims_to_have_saved_is_not_nothing():
    assert says_nothing("NOTHING")
    assert not any(map(says_nothing, ["", "Saved.", "Saved; nothing else to do"]))


def test_a_note_gains_front_matter_keeps_its_own_and_loses_its_secrets(folder):
    path = note(folder, f"---\nmood: calm\ndate: 2020-01-01\n---\n# Pot: why\nkey {KEY}")
    text = store_note(folder, path, NOW, "partial").read_text()
    (found,) = list_strata(folder)
    assert (found.date, found.title, found.mark) == (NOW.date(), "Pot: why", "partial")
    assert "mood: calm" in text
    assert "2020-01-01" in text
    assert KEY not in text


def test_a_note_written_again_leaves_the_earlier_stratum_intact(folder):
    first = store_note(folder, note(folder, "first"), NOW)
    before = first.read_bytes()
    second = store_note(folder, note(folder, "second"), NOW, "late")
    assert (first.read_bytes(), second.name) == (before, "n-1-2.md")
    assert store_note(folder, folder.inbox / "n-1.md", NOW) == second
    assert [each.body for each in list_strata(folder)] == ["second", "first"]


def test_the_last_flush_is_the_newest_whatever_its_name_and_its_stated_date(folder):
    store_note(folder, note(folder, "---\ndate: 2099-01-01\n---\nearly", "z"), NOW)
    store_note(folder, note(folder, "---\ndate: 1999-01-01\n---\nlate", "a"), NOW + timedelta(0, 1))
    assert [each.body for each in list_strata(folder)] == ["late", "early"]


def test_a_flush_that_runs_over_midnight_is_kept_with_the_local_date(new_folder):
    folder = new_folder("a", zone=ZoneInfo("Asia/Tokyo"))
    path = note(folder, "idea", "20270109-235950-a1b2c3-1")
    store_note(folder, path, datetime.fromisoformat("2027-01-09T15:00:20Z"))
    assert [(each.date, each.body) for each in list_strata(folder)] == [(date(2027, 1, 10), "idea")]


def test_a_kill_at_any_step_still_ends_in_exactly_one_stratum(new_folder, spawn):
    for step in itertools.count():
        folder = new_folder(str(step))
        path = note(folder, "the idea")
        status = spawn(folder, KILL_AT_NTH_FILE_OPERATION, step).wait()
        stored = store_note(folder, path, NOW + timedelta(days=1))
        assert [(each.path, each.body) for each in list_strata(folder)] == [(stored, "the idea")]
        if status != -signal.SIGKILL:
            break
    assert (status, step > 5) == (0, True)
