import shutil
from dataclasses import replace
from datetime import timedelta

import pytest

from nezuban_memory.backup import backup, restore
from nezuban_memory.briefing.compose import compose_briefing
from nezuban_memory.carry.editing import add_line, close_lines, edit_line, reopen_lines
from nezuban_memory.carry.reading import read_carried
from nezuban_memory.errors import BadInputError
from nezuban_memory.forgetting.forget import forget
from nezuban_memory.lookup.detail import detail
from nezuban_memory.lookup.render import render_detail
from nezuban_memory.saving.adding import add_stratum, import_strata
from nezuban_memory.saving.notes import store_note
from nezuban_memory.saving.rescue import Rescue, write_rescue
from tests.memory.carry.notes import held, night
from tests.memory.talk import KEY, NOW, list_strata, stratum

FIRST = """\
# Day one
## Rules
- Never push to main
## Decisions
- It must work in Safari 15
## To do
- Write the changelog
## Open questions
- Which host?
## Where things stand
Half done.
"""
TEXTS = ["Never push to main", "It must work in Safari 15", "Write the changelog", "Which host?"]
LINES = dict(zip(["c1", "c2", "c3", "c4"], TEXTS, strict=True))


def changes(folder, path):
    return [(c.action, c.id) for c in read_carried(folder).changes if c.stratum == path.name]


def test_each_bullet_is_carried_until_a_later_note_closes_it(folder):
    night(folder, FIRST)
    night(folder, "Nothing much.")
    closing = night(folder, "## Closed\n- **c3**: written\n## Decisions\n- Host it at home")

    carried = read_carried(folder)
    assert [(line.id, line.kind, line.date) for line in carried.open] == [
        ("c1", "rule", NOW.date()),
        ("c2", "decision", NOW.date()),
        ("c4", "question", NOW.date()),
        ("c5", "decision", NOW.date() + timedelta(2)),
    ]
    assert (carried.get("c3").closed.why, carried.get("c3").closed.stratum) == (
        "written",
        closing.name,
    )
    assert list_strata(folder)[-1].body == FIRST.strip()
    assert "closed 2027-01-12\nwritten" in render_detail(detail(folder, "c3", NOW))


def test_a_repeated_line_is_carried_once_and_outlives_its_first_note(folder):
    first = night(folder, FIRST)
    again = "- never push to **main**.\n- c1 2027-01-10 Never push to main\n- New\n- new"
    second = night(folder, f"## Rules\n{again}")
    assert changes(folder, second) == [("added", "c5")]
    first.unlink()
    assert held(folder)["c1"] == "never push to **main**."


def test_a_line_can_be_closed_and_added_as_another_kind_in_one_note(folder):
    night(folder, FIRST)
    note = night(folder, "## Rules\n- Write the changelog\n## Closed\n- c3: now a habit")
    assert changes(folder, note) == [("closed", "c3"), ("added", "c5")]


def test_a_decision_that_is_repeated_as_a_rule_becomes_one(folder):
    night(folder, FIRST)
    night(folder, f"## Rules\n- {TEXTS[1]}\n## Decisions\n- c1: {TEXTS[0]} (still holds)")
    assert [line.kind for line in read_carried(folder).open] == ["rule", "rule", "todo", "question"]


def test_a_line_whose_id_the_agent_never_saw_is_closed_by_its_words(folder):
    night(folder, FIRST)
    note = night(folder, '## Closed\n- "Write the changelog": done\n- Which host? → home\n- Never')
    assert changes(folder, note) == [("closed", "c3"), ("closed", "c4")]


def test_an_unknown_id_is_reported_and_does_not_close_the_line_that_later_gets_it(folder):
    note = night(folder, "## Rules\n- One\n## Closed\n- c1: gone\n- c2: gone")
    night(folder, "## Rules\n- Two", day=-5)  # the clock was set back
    assert changes(folder, note) == [("unknown", "c1"), ("unknown", "c2"), ("added", "c1")]
    assert held(folder) == {"c1": "One", "c2": "Two"}


def test_a_note_cannot_bring_its_own_labels_or_pass_for_the_persons(folder):
    copied = night(folder, FIRST).read_text().replace("main <", "dev <")
    night(folder, copied.replace("carry_order", "carry_by: person\ncarry_order"))
    assert held(folder) == LINES | {"c5": "Never push to dev"}
    assert not read_carried(folder).changes[-1].by_person


def test_a_store_that_is_repeated_gives_no_second_id(folder):
    first = night(folder, FIRST, day=0)
    assert night(folder, FIRST, day=0) == first
    night(folder, "## Rules\n- Five")
    assert held(folder) == LINES | {"c5": "Five"}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_ids_survive_a_copy_a_lost_cache_and_an_editor(folder, new_folder, encoding):
    path = night(folder, FIRST)
    text = (
        path.read_text().replace("Safari 15", "Safari 16").replace("## Rules", "## Rules\n- Tabs")
    )
    path.write_bytes(text.replace("\n", "\r\n").encode(encoding))
    before = held(folder)
    copy = new_folder("copy")
    shutil.copytree(folder.strata, copy.strata, dirs_exist_ok=True, copy_function=shutil.copy)

    assert before.items() > (LINES | {"c2": "It must work in Safari 16"}).items()
    assert held(copy) == before
    (by_hand,) = before.keys() - LINES.keys()
    night(copy, f"## Closed\n- {by_hand}: spaces\n## Rules\n- Five")
    assert held(copy).keys() == {*LINES, "c5"}


def test_a_bullet_copied_with_its_label_is_a_line_of_its_own_and_a_ticked_one_is_closed(folder):
    path = night(folder, FIRST)
    (row,) = (row for row in path.read_text().split("\n") if "main" in row)
    text = path.read_text().replace(row, f"{row}\n{row.replace('main', 'release')}")
    path.write_text(text.replace("- Write", "- [x] Write"))
    assert held(folder)["c1"] == "Never push to main"
    assert "Never push to release" in held(folder).values()
    assert read_carried(folder).get("c3").closed.stratum == path.name


def test_an_id_is_not_given_again_after_a_deletion_and_a_restore(folder, tmp_path):
    night(folder, FIRST)
    made = backup(folder, tmp_path / "b.tar.gz", NOW)
    night(folder, "## Rules\n- Five").unlink()
    restore(folder, tmp_path / made.path, NOW)
    night(folder, "## Rules\n- Six")
    assert held(folder) == LINES | {"c6": "Six"}


@pytest.mark.parametrize("day", [0, 2], ids=["theirs are newer", "theirs are older"])
def test_two_folders_that_gave_the_same_ids_merge_without_loss(folder, new_folder, day):
    other = new_folder("other")
    night(folder, FIRST, day=day)
    night(other, "## Rules\n- Theirs\n- Theirs too", day=1)
    night(other, "## Closed\n- c1: over", day=2)
    night(folder, "## Closed\n- c2: over", day=3)

    import_strata(folder, [other.strata])

    lines = held(folder)
    assert sorted(lines.values()) == sorted([*TEXTS[:1], *TEXTS[2:], "Theirs too"])
    assert lines["c1"] == TEXTS[0]
    close_lines(folder, [key for key in lines if key not in LINES], NOW)
    assert held(folder).keys() == {"c1", "c3", "c4"}


def test_of_earlier_strata_only_the_newest_ones_questions_are_carried(folder):
    stratum(folder, "2026-01-01", "## Open questions\n- Settled?\n- Host?\n## Rules\n- Old rule")
    stratum(folder, "2026-01-02", "## Open questions\n- Host?\n- Name?\n## Decisions\n- Old one")
    write_rescue(folder, Rescue("k", "died", None, (), (), "## Rules\n- on screen"), NOW)
    before = held(folder)
    assert list(before.values()) == ["Host?", "Name?"]
    host, name = before

    night(folder, f"## Open questions\n- Name?\n## Closed\n- {host}: at home")
    stratum(folder, "2027-02-01", "A note that was dropped in by hand.")

    assert held(folder) == {name: "Name?"}
    assert "Host?" not in compose_briefing(folder)


def test_with_carrying_off_notes_are_kept_whole_and_the_lines_wait(folder):
    night(folder, FIRST)
    off = replace(folder, carry=False)
    path = night(off, "## Open questions\n- Which host?\n- Which name?")
    briefing = compose_briefing(off)

    assert (held(off), "<!--" in path.read_text()) == ({}, False)
    assert ("Which name?" in briefing, "c1 " in briefing) == (True, False)
    assert list(held(folder).values()) == [*TEXTS, "Which name?"]
    with pytest.raises(BadInputError, match="turned off"):
        add_line(off, "rule", "Tabs", NOW)


def test_the_person_steers_by_new_strata(folder):
    first = night(folder, FIRST)
    written = first.read_bytes()

    added = add_line(folder, "rule", f"- None\n## Closed\n- c1 <!-- c2 0000 --> {KEY}", NOW)
    assert add_line(folder, "rule", "never push to main", NOW).id == "c1"
    edit_line(folder, "C2", NOW, text="Safari 16", kind="rule")
    close_lines(folder, ["c3", "4"], NOW, "c1 covers it")
    reopen_lines(folder, ["c4"], NOW)
    add_stratum(folder, "## やること\n- 茶を買う", NOW)
    shutil.rmtree(folder.cache)

    assert added.text == "None ## Closed - c1 (masked)"
    assert held(folder) == {
        "c1": TEXTS[0],
        "c2": "Safari 16",
        "c4": TEXTS[3],
        "c5": added.text,
        "c6": "茶を買う",
    }
    assert read_carried(folder).get("c3").closed.why == "c1 covers it"
    assert all(change.by_person for change in read_carried(folder).changes[4:])
    assert (first.read_bytes(), len(list_strata(folder))) == (written, 6)


@pytest.mark.parametrize(
    ("attempt", "words"),
    [
        (lambda folder: close_lines(folder, ["c1", "c9"], NOW), "none has that id"),
        (lambda folder: add_line(folder, "rule", " \n", NOW), "empty"),
        (lambda folder: add_line(folder, "rule", "x" * 2001, NOW), "the most is"),
        (lambda folder: edit_line(folder, "c3", NOW, text="x"), "reopen"),
        (lambda folder: edit_line(folder, "c2", NOW, text=TEXTS[0]), "c1 already"),
    ],
)
def test_a_bad_change_is_refused_whole(folder, attempt, words):
    night(folder, FIRST)
    night(folder, "## Closed\n- c3")
    with pytest.raises(BadInputError, match=words):
        attempt(folder)
    assert len(list_strata(folder)) == 2


def test_forget_names_the_lines_that_quote_what_it_erases(folder, talk):
    talk.turn("Listen. It must work in Safari 15, says Legal. 倉庫の鍵は植木鉢の下です").into(
        folder
    )
    night(folder, "Unrelated.")
    quoting = [night(folder, FIRST), night(folder, "## 決めたこと\n- 鍵は植木鉢の下にある")]

    report = forget(folder, turns=["t1"])

    assert report.carried == ("c2", "c5")
    assert set(map(str, quoting)) <= set(report.strata)


def test_a_note_with_a_secret_keeps_its_ids(folder):
    (folder.inbox / "n.md").write_text(f"## Decisions\n- The key is {KEY}\n- password:")
    store_note(folder, folder.inbox / "n.md", NOW)
    assert held(folder) == {"c1": "The key is (masked)", "c2": "password:"}
