import pytest

from nezuban_memory.briefing.compose import compose_briefing
from nezuban_memory.distillation.preferences import delete_preference, edit_preference
from nezuban_memory.distillation.profile import edit_layer, read_profile
from nezuban_memory.distillation.prompt_background import prompt_background
from nezuban_memory.distillation.questions import agree, decline, waiting_questions
from nezuban_memory.distillation.schema import open_profile, questions_waiting
from nezuban_memory.errors import BadInputError
from nezuban_memory.forgetting.forget import forget
from tests.memory.distillation.days import day, distiller, first_format, know, layers, tastes


def asked(folder):
    return {question.text: question.id for question in waiting_questions(folder)}


def test_a_large_change_waits_and_applies_as_answered(folder, talk, model):
    day(folder, talk, 1, "I am a pilot. Had tea again. Had rain again.")
    distiller(folder, model).run()
    questions = asked(folder)
    assert questions_waiting(folder) == 4
    assert (tastes(folder), any(layers(folder).values())) == ({}, False)
    assert not prompt_background(folder, "tea")

    agree(folder, questions["Is a pilot.?"])
    agree(folder, questions["Likes tea?"])
    decline(folder, questions["Likes rain?"])

    assert layers(folder) == {"style": "", "personality": "", "background": "Is a pilot."}
    assert list(tastes(folder)) == ["Likes tea"]
    with pytest.raises(BadInputError, match="cannot find the waiting question"):
        agree(folder, questions["Likes rain?"])
    day(folder, talk, 2, "I like rain.")
    distiller(folder, model).run()
    assert (list(tastes(folder)), list(asked(folder))) == (["Likes tea"], ["Short sentences.?"])


def test_a_correction_wins_and_the_integrator_is_told(folder, talk, model):
    day(folder, talk, 1, "I am a pilot.")
    distiller(folder, model).run()
    decline(folder, asked(folder)["Is a pilot.?"], "I only fly kites.")
    assert layers(folder)["background"] == ""
    assert read_profile(folder).corrections[0].text == "I only fly kites."
    day(folder, talk, 2, "Hello.")
    distiller(folder, model).run()
    assert "I only fly kites." in model.calls("profile")[-1].given


def test_later_days_build_on_what_waits_and_ask_nothing_twice(folder, talk, model):
    day(folder, talk, 1, "I am a pilot. Had tea again.")
    day(folder, talk, 2, "I am a parent. Had tea again.")
    assert distiller(folder, model).run().questions == 3
    for question in asked(folder).values():
        agree(folder, question)
    assert layers(folder)["background"] == "Is a pilot. Is a parent."
    assert tastes(folder) == {"Likes tea": (2, "medium")}


def reversed_tea(folder, talk, model):
    day(folder, talk, 1, "I like tea.")
    day(folder, talk, 2, "I hate tea.")
    distiller(folder, model).run()
    (question,) = waiting_questions(folder)
    return question


def served(folder, prompt="Some tea?"):
    lines = prompt_background(folder, prompt).splitlines()
    return [line[2:].rpartition(" (")[0] for line in lines if line.startswith("- ")]


@pytest.mark.parametrize(("answer", "left"), [(agree, "Hates tea"), (decline, "Likes tea")])
def test_a_taste_is_withheld_while_its_reversal_waits(folder, talk, model, answer, left):
    question = reversed_tea(folder, talk, model)
    assert (question.changes[0].before, served(folder)) == ("Likes tea", ["Hates tea"])
    answer(folder, question.id)
    assert list(tastes(folder)) == served(folder) == [left]


@pytest.mark.parametrize("kind", ["way", "taste"])
@pytest.mark.parametrize("stated", [True, False])
def test_a_retraction_withholds_all_that_it_ends(folder, talk, model, kind, stated):
    know(folder, "DBはモックするのが好き", "DBのモックで速く回したい", kind=kind)
    new = {"text": "DBのモックはやめる", "category": "仕事", "stated": stated, "kind": kind}
    model.answers["preferences"] = {"preferences": [new]}
    model.answers["match"] = {"relation": "opposite", "number": 1, "others": [2, 1, 9]}
    day(folder, talk, 1, "前言撤回、DBのモックはもうやめる")
    distiller(folder, model).run()

    told = compose_briefing(folder) + prompt_background(folder, "DBのテストを書いて")
    assert ("が好き" in told, "回したい" in told) == (False, False)
    assert ("モックはやめる" in told) == stated
    by_old = {each.changes[0].before: each.id for each in waiting_questions(folder)}
    decline(folder, by_old["DBのモックで速く回したい"])
    agree(folder, by_old["DBはモックするのが好き"])
    assert set(tastes(folder)) == {"DBのモックはやめる", "DBのモックで速く回したい"}


def test_saying_the_old_taste_again_withdraws_its_reversal(folder, talk, model):
    reversed_tea(folder, talk, model)
    day(folder, talk, 3, "I like tea.")
    distiller(folder, model).run()
    assert (served(folder), asked(folder)) == (["Likes tea"], {})


def test_a_second_reversal_does_not_bring_the_first_taste_back(folder, talk, model):
    reversed_tea(folder, talk, model)

    def ends_the_second(given):
        number = next(line[0] for line in given.splitlines() if line.endswith("Hates tea"))
        return {"relation": "opposite", "number": int(number)}

    model.answers["match"] = ends_the_second
    day(folder, talk, 3, "I like iced tea.")
    distiller(folder, model).run()
    agree(folder, asked(folder)["Likes iced tea?"])
    assert (served(folder), asked(folder)) == (["Likes iced tea"], {})


def test_forgetting_a_reversals_day_leaves_no_contradiction(folder, talk, model):
    reversed_tea(folder, talk, model)
    day(folder, talk, 3, "I hate tea.")
    distiller(folder, model).run()
    forget(folder, turns=["t2"])
    assert len(served(folder)) == 1


def test_editing_or_deleting_a_side_of_a_reversal_keeps_its_question_true(folder, talk, model):
    reversed_tea(folder, talk, model)
    edit_preference(folder, "p2", "Hates black tea")
    assert 'replaces "Likes tea" with "Hates black tea"' in waiting_questions(folder)[0].text
    delete_preference(folder, "p1")
    assert (served(folder), asked(folder)) == (["Hates black tea"], {})


def test_the_reverse_of_the_persons_own_words_waits_even_if_stated(folder, talk, model):
    know(folder, "Likes coffee")
    edit_preference(folder, "p1", "Likes tea")
    day(folder, talk, 1, "I hate tea.")
    distiller(folder, model, confirm="never").run()
    assert (served(folder), list(asked(folder))) == ([], ["Hates tea?"])


def test_each_change_has_its_own_question_and_what_was_stated_has_none(folder, talk, model):
    bundles = [{"question": "All of it?", "about": [1, 2, 3, 4, 5]}]
    model.answers["rate"] = {"level": "medium", "summary": "", "questions": bundles}
    day(folder, talk, 1, "I like tea. I want short answers. Had rice again. Had figs again.")
    distiller(folder, model).run()
    assert set(tastes(folder)) == {"Likes tea", "Wants short answers"}
    style, rice, figs = waiting_questions(folder)
    assert 'Yes keeps "Likes rice"' in rice.text
    decline(folder, rice.id)
    assert waiting_questions(folder) == [style, figs]


def test_a_taste_that_waits_applies_once_it_is_stated(folder, talk, model):
    day(folder, talk, 1, "I am a pilot. Had tea again.")
    day(folder, talk, 2, "I like tea.")
    distiller(folder, model).run()
    assert served(folder) == ["Likes tea"]
    assert "Likes tea?" not in asked(folder)


def test_a_person_who_confirms_small_changes_is_asked_about_stated_ones(folder, talk, model):
    day(folder, talk, 1, "I like tea.")
    distiller(folder, model, confirm="small").run()
    assert (tastes(folder), "Likes tea?" in asked(folder)) == ({}, True)


def test_a_later_change_is_asked_anew_and_the_old_id_approves_nothing(folder, talk, model):
    day(folder, talk, 1, "I am a pilot.")
    distiller(folder, model).run()
    old = asked(folder)["Is a pilot.?"]
    model.answers["rate"] = {"level": "small", "summary": "", "questions": []}
    day(folder, talk, 2, "I am a parent.")
    day(folder, talk, 3, "I am a cook.")
    distiller(folder, model).run()
    with pytest.raises(BadInputError, match="questions list"):
        agree(folder, old)
    _, question = waiting_questions(folder)
    (change,) = question.changes
    assert (change.before, change.after) == ("", "Is a pilot. Is a parent. Is a cook.")
    assert change.after in question.text
    assert layers(folder)["background"] == ""


def test_a_change_that_a_later_night_takes_back_is_asked_no_more(folder, talk, model):
    edit_layer(folder, "style", "Mine.")
    day(folder, talk, 1, "Hello.")
    assert distiller(folder, model).run().questions == 1
    model.answers["profile"] = {"style": "Mine.", "personality": "", "background": ""}
    day(folder, talk, 2, "Hello.")
    assert distiller(folder, model).run().questions == 0


def test_a_bundle_from_the_first_release_is_answered_by_change_or_whole(folder):
    first_format(folder, bundled=["Likes tea", "Likes rain", "Likes owls", "Likes figs"])
    (question,) = waiting_questions(folder)
    tea, rain, _, _ = question.changes
    decline(folder, tea.id, "Only barley tea.")
    assert 'Yes keeps "Likes tea"' in read_profile(folder).corrections[0].question
    assert "tea" not in waiting_questions(folder)[0].text
    agree(folder, rain.id)
    assert list(tastes(folder)) == ["Likes rain"]
    for wrong in (rain.id, "q1.", "q1.x", "q1.99"):
        with pytest.raises(BadInputError, match="cannot find the waiting change"):
            agree(folder, wrong)
    agree(folder, "q1")
    assert set(tastes(folder)) == {"Likes rain", "Likes owls", "Likes figs"}


def test_a_question_that_the_first_release_added_to_says_what_it_now_approves(new_folder):
    first_format(folder := new_folder("ja", language="ja"))
    with open_profile(folder) as conn:
        conn.execute("INSERT INTO diaries VALUES (2, '2026-12-04', 0, '日記', NULL, '')")
        conn.execute(
            "INSERT INTO changes VALUES (1, 2, 1, 'background', NULL, NULL, '', '転職した', ?)",
            ("waiting",),
        )
    assert waiting_questions(folder)[0].text.endswith("「はい」で「転職した」と覚えます。")


def test_the_persons_edits_outlast_later_nights(folder, talk, model):
    day(folder, talk, 1, "I like tea. I like rain.")
    distiller(folder, model).run()
    edit_layer(folder, "style", "Long letters.")
    edit_preference(folder, "p1", "Likes barley tea, cold")
    delete_preference(folder, "p2")
    day(folder, talk, 2, "I like tea. I like rain. I like owls.")
    distiller(folder, model, confirm="never").run()
    assert layers(folder)["style"] == "Long letters."
    assert tastes(folder) == {"Likes barley tea, cold": (2, "high"), "Likes owls": (1, "high")}
    assert list(asked(folder)) == ["Short sentences.?"]
    edit_layer(folder, "style", "Very long letters.")
    assert not asked(folder)
