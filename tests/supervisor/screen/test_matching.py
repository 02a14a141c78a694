import unicodedata

import pytest

from nezuban_supervisor.screen.box import Box
from nezuban_supervisor.screen.matching import (
    attaches,
    is_drawn_faithfully,
    shows,
    spelling,
    without,
)


def box_of(text, *, whole):
    return Box(text, tuple(text.split("\n")), whole, maybe_wrapped=False)


@pytest.mark.parametrize(
    ("drawn", "pasted"),
    [
        ("good work 👍", "good work 👍🏽"),
        ("バグだ", unicodedata.normalize("NFD", "バグだ")),
        ("zerowidth", "zero\u200bwidth"),
        ("a wrap\nped word", "a wrapped word"),
        ("if x:\n    y", "if x:\n\ty"),
        ("use icon[Image 2x.png] here", "use icon@2x.png here"),
        ("\\[Image ...of_picture.JPG] and @b.png", "\\@src/a_long_name_of_picture.JPG and @b.png"),
        ("/compact <optional instructions>", "/compact "),
    ],
)
def test_a_paste_is_known_however_it_is_drawn(drawn, pasted):
    assert shows(box_of(drawn, whole=True), pasted)


@pytest.mark.parametrize("drawn", ["listen on", "listen on :80 too", "my listen on :80", ""])
def test_more_or_less_than_the_paste_is_not_the_paste(drawn):
    assert not shows(box_of(drawn, whole=True), "listen on :80")


@pytest.mark.parametrize(
    ("drawn", "ours"),
    [
        ("two three", True),
        ("[Pasted text #1]", True),
        ("one [Pasted text #1] three", True),
        ("mine [Pasted text #1]", False),
        ("[Pasted text #1] mine", False),
    ],
)
def test_a_scrolled_or_folded_box_shows_a_part(drawn, ours):
    assert shows(box_of(drawn, whole=False), "one two three") is ours


def test_an_attachment_is_told_from_words_that_look_like_one():
    box = box_of("see [Image #1]", whole=False)

    assert attaches(box, "see photo.png")
    assert not attaches(box, "see [Image #1]")
    assert attaches(box_of("see [Image photo.png]", whole=True), "see /tmp/photo.png")
    assert not attaches(box_of("icon[Image 2x.png]", whole=True), "icon@2x.png")


def test_spelling_keeps_what_a_reader_would_miss():
    assert spelling("a 👍") != spelling("a 👎")
    assert spelling("\u200b \ufeff") == ""


@pytest.mark.parametrize(("text", "sure"), [("完了 🎉", True), ("👍", False), ("❤\ufe0f", False)])
def test_an_emoji_that_may_have_lost_a_part_makes_a_reading_unsure(text, sure):
    assert is_drawn_faithfully(text) is sure


def test_our_own_prompt_is_taken_out_of_a_draft():
    assert without("mine our\nprompt", "our prompt") == "mine"
    assert without("mine", "our prompt") == "mine"
