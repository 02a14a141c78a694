from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nezuban_memory.distillation.reply_shapes import Note, Rating
from nezuban_memory.engines.fitting import pack, size, split
from nezuban_memory.engines.repetition import repeats
from nezuban_memory.engines.structure import parse, schema_of


@settings(deadline=None, database=None)
@given(st.text(), st.integers(4, 40))
def test_cutting_loses_nothing_and_every_piece_fits(text, room):
    assert "".join(split(text, room)) == text
    assert all(size(piece) <= room for piece in pack([text, text], room))


def test_json_is_found_inside_a_fence_and_chatter():
    text = 'Sure!\n```json\n{"note": "a } b\nc", "fiction": "false", "more": 1}\n```\nDone {}.'
    assert parse(text, Note) == Note("a } b\nc", fiction=False)


@pytest.mark.parametrize(
    "text", ["no", '{"note": "a"', '{"note": "a"}', '{"note": "...", "fiction": false}']
)
def test_json_of_another_shape_is_refused(text):
    with pytest.raises(ValueError, match=r"JSON|fiction|note"):
        parse(text, Note)


def test_a_schema_has_no_references():
    asking = schema_of(Rating)["properties"]["questions"]["items"]
    assert asking["required"] == ["question", "about"]


def test_a_loop_with_small_changes_is_a_loop():
    assert repeats("".join(f"{n}. I am so very glad that you told me of it.\n" for n in range(20)))
    assert repeats("はい、" * 220)


def test_long_prose_is_no_loop():
    prose = (Path(__file__).parents[3] / "LICENSE").read_text()
    assert not any(repeats(prose[:end]) for end in range(0, len(prose), 20))
