"""How the briefing, search, forget, backup and prompts.toml meet what is distilled."""

import pytest

from nezuban_memory.archive.schema import open_archive
from nezuban_memory.backup import backup, restore
from nezuban_memory.briefing.compose import compose_briefing
from nezuban_memory.budget import units
from nezuban_memory.companion.chat import Companion
from nezuban_memory.companion.settings import ChatSettings
from nezuban_memory.distillation.diary import delete_entry, edit_entry, read_diary
from nezuban_memory.distillation.forgetting import Derived
from nezuban_memory.distillation.lock import RunningError, sole_run
from nezuban_memory.distillation.profile import LAYERS, edit_layer
from nezuban_memory.distillation.schema import profile_path
from nezuban_memory.forgetting.forget import forget
from nezuban_memory.lookup.detail import detail
from nezuban_memory.lookup.search import search
from tests.memory.distillation.days import LATER, day, distiller, scripted, tastes


def holders(folder, word):
    files = (path for path in folder.root.rglob("*") if path.is_file())
    return [path.name for path in files if word.encode() in path.read_bytes()]


def test_the_briefing_has_the_profile_as_observed_and_nothing_that_waits(folder, talk, model):
    assert "observed" not in compose_briefing(folder)
    assert not profile_path(folder).exists()
    day(folder, talk, 1, "Hello.")
    day(folder, talk, 2, "I am a pilot.")
    distiller(folder, model).run()
    briefing = compose_briefing(folder)
    assert briefing.index("as observed") < briefing.index("Short sentences.")
    assert "Is a pilot" not in briefing


def test_a_long_profile_is_cut_by_name_and_a_damaged_one_stops_nothing(folder):
    for layer in LAYERS:
        edit_layer(folder, layer, "🌙" * 800)
    briefing = compose_briefing(folder)
    assert "profile show -r main" in briefing
    assert units(briefing) <= 9500
    profile_path(folder).write_bytes(b"junk" * 2000)
    assert "profile.db" in compose_briefing(folder)
    assert search(folder, "anything") == []


def test_search_follows_the_diary(folder, talk, model):
    day(folder, talk, 1, "I like tea.")
    distiller(folder, model).run()
    assert {hit.source for hit in search(folder, "tea")} == {"turn", "diary"}
    edit_entry(folder, "d1", "A day of 土鍋.")
    assert [hit.id for hit in search(folder, "鍋")] == ["d1"]
    assert not search(folder, "鍋", only="strata")
    assert detail(folder, "d1", LATER).parts[0].text == "A day of 土鍋."
    delete_entry(folder, "d1")
    with open_archive(folder) as conn:
        assert not conn.execute("SELECT * FROM strata WHERE kind = 'diary'").fetchall()
    assert not search(folder, "鍋")
    assert distiller(folder, model).run().chunks == 0


def test_forget_erases_what_was_derived_and_names_the_rest(folder, talk, model):
    day(folder, talk, 1, "I like zanzibar. I like rain.", "I like owls.")
    day(folder, talk, 2, "I like rain.")
    distiller(folder, model).run()
    search(folder, "zanzibar")
    derived = Derived(("d1",), ("p1", "p3"), ("p2",), ("style",))
    assert forget(folder, turns=["t1"], dry_run=True).derived == derived
    assert len(read_diary(folder)) == 2

    assert forget(folder, turns=["t1"]).derived == derived

    assert holders(folder, "zanzibar") == []
    assert distiller(folder, model).run().chunks == 1
    assert tastes(folder) == {"Likes rain": (1, "high"), "Likes owls": (1, "high")}


def test_forget_reaches_a_companions_summary_and_traces(folder, model):
    friend = Companion(folder, [scripted(model)], ChatSettings(keep_turns=1, fold_turns=1))
    for text in ("About zanzibar.", "Anyway."):
        list(friend.say(text))
        friend.tend()
    assert "profile.db" in holders(folder, "zanzibar")
    assert forget(folder, turns=["t1"]).transcripts == ()
    assert holders(folder, "zanzibar") == []


def test_forget_is_refused_during_a_run(folder, talk):
    day(folder, talk, 1, "Hello.")
    with sole_run(folder, "distil"), pytest.raises(RunningError, match="being distilled"):
        forget(folder, turns=["t1"])


def test_a_backup_carries_what_was_distilled(folder, new_folder, talk, model, tmp_path):
    day(folder, talk, 1, "I like tea.")
    distiller(folder, model).run()
    backup(folder, tmp_path / "b.tar.gz", LATER)
    restore(moved := new_folder("moved"), tmp_path / "b.tar.gz", LATER)
    assert (list(tastes(moved)), read_diary(moved)) == (["Likes tea"], read_diary(folder))
    assert distiller(moved, model).run().chunks == 0


def test_a_prompt_can_be_overridden(folder, talk, model):
    folder.prompts_file.write_text('distill_diary = "Write a haiku."')
    day(folder, talk, 1, "Hello.")
    distiller(folder, model).run()
    assert sum(call.system.startswith("Write a haiku.") for call in model.calls()) == 1
