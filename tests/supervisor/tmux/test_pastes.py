from pathlib import Path

import pytest

from benchmarks.messages import message
from nezuban_supervisor.screen.box import Box
from nezuban_supervisor.tmux.pastes import is_paste_of, pastes_of, short_pastes


@pytest.mark.parametrize("unfolded", [True, False])
def test_the_pieces_spell_the_text(unfolded):
    for number in range(1, 400):
        text = message(1, number, Path("/work")).text
        pieces = pastes_of(text, unfolded=unfolded)

        assert "".join(pieces) == text
        assert all(pieces)


def test_no_short_piece_is_long_enough_to_be_folded():
    pieces = short_pastes("🎉" * 1000 + "\nline" * 20)

    assert max(len(piece.encode("utf-16-le")) // 2 for piece in pieces) <= 800
    assert max(piece.count("\n") for piece in pieces) <= 2


@pytest.mark.parametrize("path", ["/work/photo.png", "'/work/a b.JPG'", "/work/notes.txt"])
def test_no_piece_is_a_whole_path(path):
    assert not any(path.strip("'") in piece for piece in pastes_of(path, unfolded=False))


def test_a_paste_that_was_cut_short_is_still_ours():
    text = "a\nb\nc\nd\ne"

    assert is_paste_of(Box(rows=(), maybe_wrapped=False, text="a\nb\nc", whole=True), text)
    assert not is_paste_of(
        Box(rows=(), maybe_wrapped=False, text="a\nb\nc and mine", whole=True), text
    )
