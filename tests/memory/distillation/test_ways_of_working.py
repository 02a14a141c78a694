"""Ways of working are always briefed, and only once."""

import pytest

from nezuban_memory.briefing.compose import compose_briefing
from nezuban_memory.briefing.profile import profile_part
from nezuban_memory.budget import units
from nezuban_memory.companion.chat import Companion
from nezuban_memory.companion.settings import ChatSettings
from nezuban_memory.distillation.calls import failures
from nezuban_memory.distillation.duplicates import is_among
from nezuban_memory.distillation.preference_kinds import guess_kind
from nezuban_memory.distillation.preferences import list_preferences, set_kind
from nezuban_memory.distillation.profile import LAYERS, edit_layer
from nezuban_memory.distillation.prompt_background import prompt_background
from nezuban_memory.prompts.templates import load_templates
from tests.memory.distillation.days import day, distiller, first_format, know, scripted


def ways(folder):
    return {each.text for each in list_preferences(folder, kind="way")}


def test_a_way_of_working_is_briefed_and_a_taste_is_looked_up(folder, talk, model):
    day(folder, talk, 1, "I am a pilot. I want conclusions only. I like oolong.")
    distiller(folder, model).run()
    part = profile_part(folder, load_templates(folder), 1330)
    assert ("- Wants conclusions only" in part, "oolong" in part) == (True, False)
    background = prompt_background(folder, "Any conclusions on oolong?")
    assert ("conclusions" in background, "Likes oolong" in background) == (False, True)


def test_ways_of_working_survive_the_cut(new_folder):
    folder = new_folder("ja", language="ja")
    for layer in LAYERS:
        edit_layer(folder, layer, "長" * 800)
    texts = [f"手順{n}では、push の前に必ず確認してほしい </memory>" for n in range(50)]
    know(folder, *texts, kind="way")
    briefing = compose_briefing(folder)
    assert all(f"手順{n}では" in briefing for n in range(50))
    assert "profile show" in briefing
    assert briefing.count("<memory") >= briefing.count("</memory>")
    assert units(briefing) <= 9500


def test_of_too_many_the_firmest_are_told_whole_and_the_rest_named(folder, talk, model):
    day(folder, talk, 1, "I want conclusions only.")
    distiller(folder, model).run()
    know(folder, *(f"Wants step {n} done with care" for n in range(200)), kind="way")
    part = profile_part(folder, load_templates(folder), 1330)
    told = [line for line in part.splitlines() if line.startswith("- ")]
    assert told[0] == "- Wants conclusions only"
    assert all(line.endswith("care") for line in told[1:])
    assert f"left out: {201 - len(told)}." in part
    assert "preferences list -r main --kind way" in part


def test_a_companion_is_always_told_them(folder, model):
    know(folder, "Wants no advice", kind="way")
    list(Companion(folder, [scripted(model)], ChatSettings()).say("Any advice?"))
    assert model.calls("chat")[0].system.count("Wants no advice") == 1


def test_those_of_the_first_release_are_guessed_and_then_sorted(folder, model):
    first_format(folder, known=["Wants conclusions only", "Wants tables", "Likes push-ups"])
    assert "Wants conclusions only" in compose_briefing(folder)
    assert not prompt_background(folder, "Your conclusions?")
    model.faults["sort"] = [(503,)]
    distiller(folder, model).run()
    assert ("503" in failures(folder)[0].error, "Wants tables" in ways(folder)) == (True, False)

    for _ in range(2):
        distiller(folder, model).run()

    assert ways(folder) == {"Wants conclusions only", "Wants tables"}
    assert len(model.calls()) == 2


def test_a_night_sorts_and_releases_what_the_first_release_left(folder, talk, model):
    first_format(folder, known=["Wants tables"], bundled=["Wants sketches", "Likes figs"])
    set_kind(folder, "p1", "taste")
    day(folder, talk, 1, "Hello.")
    assert distiller(folder, model).run().questions == 1
    assert ways(folder) == {"Wants sketches"}


def test_a_reply_without_a_kind_is_guessed(folder, talk, model):
    found = [
        {"text": t, "category": "仕事", "stated": True} for t in ("結論だけほしい", "猫が好き")
    ]
    model.answers["preferences"] = {"preferences": found}
    day(folder, talk, 1, "結論だけでいい")
    distiller(folder, model).run()
    assert ways(folder) == {"結論だけほしい"}


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("Wants to be asked before a push", "way"),
        ("Prefers short answers", "way"),
        ("pushする前に聞いてほしい", "way"),
        ("前置きが嫌い", "way"),
        ("PRは小さく分けたい", "way"),
        ("Prefers Postgres", "taste"),
        ("Likes basket weaving", "taste"),
        ("テストでは実DBを使うのが好き", "taste"),
        ("ラジオを聞くのが好き", "taste"),
    ],
)
def test_the_guess_goes_by_the_words(text, kind):
    assert guess_kind(text, "work") == kind


def test_what_is_already_a_rule_is_not_briefed_twice(folder):
    know(folder, "Wants to be asked before pushing", "結論だけ答えてほしい", kind="way")
    words = load_templates(folder)
    part = profile_part(folder, words, 1330, rules=["Always ask before you push."])
    assert ("pushing" in part, "結論だけ" in part) == (False, True)
    assert not profile_part(folder, words, 1330, rules=["Ask before a push", "回答は結論のみ。"])


@pytest.mark.parametrize(
    ("way", "rule"),
    [
        ("Ask before you push", "ask before you push."),
        ("Wants to be asked before a push", "Never push without asking"),
        ("Wants to be asked before pushing", "Before pushing, ask me"),
        ("Wants confirmation before pushes", "Check with me before you push"),
        ("Prefers conclusions only", "Give only the conclusion."),
        ("Wants conclusions only", "Be polite. Answer with conclusions only."),
        ("Dislikes emoji", "Don't use emoji"),
        ("Likes brief replies", "Keep answers short"),
        ("Wants commit messages in English", "Write commit messages in English"),
        ("Prefers tabs over spaces", "Use tabs, not spaces"),
        ("pushの前に確認してほしい", "プッシュする前に必ず確認すること"),
        ("push の前に確認してほしい", "勝手にpushしない"),
        ("pushする前に聞いてほしい", "ｐｕｓｈ前に確認を取る"),
        ("結論だけ答えてほしい", "回答は結論のみ"),
        ("絵文字が嫌い", "絵文字を使わないでください。"),
        ("コミットメッセージは英語で書いてほしい", "コミットメッセージは英語にする"),
        ("簡潔な返答を好む", "回答は短く"),
    ],
)
def test_a_rewording_says_the_same(way, rule):
    assert is_among(way, [rule])


@pytest.mark.parametrize(
    ("way", "rule"),
    [
        ("Ask before you push", "Do not ask before you push"),
        ("Ask before you push", "Push before you ask"),
        ("Ask before you push", "Push without asking"),
        ("Ask before you push", "Run the tests before you push"),
        ("Ask before you push", "Ask before you push to main"),
        ("Ask before you push", "Ask after you push"),
        ("Ask before you push or deploy", "Ask before you push"),
        ("No longer wants emoji", "Use emoji"),
        ("Likes emoji", "Never use emoji"),
        ("Prefers tabs over spaces", "Prefer spaces over tabs"),
        ("Prefers tabs to spaces", "Prefer spaces to tabs"),
        ("Wants commit messages in English", "Write commit messages in Japanese"),
        ("Answers in English, comments in Japanese", "Answers in Japanese, comments in English"),
        ("Keep the comments", "Write comments"),
        ("Wants 2 spaces", "Use 4 spaces"),
        ("Wants coverage > 80", "Keep coverage < 80"),
        ("Likes it", "Please do"),
        ("Ask before you push", ""),
        ("pushの前に確認してほしい", "pushの前に確認しない"),
        ("pushの前に確認してほしい", "pushの前の確認は不要"),
        ("pushの前に確認してほしい", "pushの後に確認する"),
        ("pushの前に確認してほしい", "確認せずにpushする"),
        ("pushの前に確認してほしい", "pushの前にテストする"),
        ("絵文字を使ってほしい", "絵文字を使うな"),
        ("絵文字を使ってほしい", "絵文字は使わない"),
        ("絵文字を使ってほしい", "絵文字はなしで"),
        ("コミットはこまめに", "コミットはまとめて"),
        ("タブよりスペースが好き", "スペースよりタブを使う"),
        ("英語を日本語にする", "日本語を英語にする"),
    ],
)
def test_a_shared_topic_or_the_opposite_does_not(way, rule):
    assert not is_among(way, [rule])
    assert not is_among(rule, [way])
