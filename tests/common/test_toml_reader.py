from enum import StrEnum
from typing import Annotated, Literal

import pytest
from msgspec import Meta, Struct
from msgspec.structs import replace

from nezuban_common.errors import NezubanError
from nezuban_common.toml_reader import Reader, SettingError, ValueType, parse_toml


class Glaze(StrEnum):
    CELADON = "celadon"
    ASH = "ash"


class Kiln(Struct):
    fuel: Literal["wood", "gas"]
    shelf_count: int | None = 1
    glazes: tuple[Glaze, ...] = ()


class Studio(Struct):
    kilns: dict[str, Kiln] = {}


READER = Reader(
    types={
        str: ValueType("text", str),
        int: ValueType("a number above 0", Annotated[int, Meta(gt=0)]),
        tuple: ValueType("a list", list),
        dict: ValueType("a table", dict),
    }
)
LENIENT = replace(READER, any_spelling=True, can_be_off={int})


def read(text, reader=READER):
    return reader.record(Studio, parse_toml(f"[kilns.old]\n{text}", fix="Fix that line"))


def test_nested_tables_become_records():
    studio = read('fuel = " Wood"\nshelf_count = 3\nglazes = ["ASH"]')

    assert studio == Studio({"old": Kiln("wood", 3, (Glaze.ASH,))})


def test_other_spellings_and_off_are_taken_only_where_the_reader_allows_them():
    text = 'fuel = "gas"\nShelf-Count = "off"'

    assert read(text, LENIENT).kilns["old"].shelf_count is None
    with pytest.raises(SettingError, match='Did you mean "shelf_count"'):
        read(text)
    with pytest.raises(SettingError, match="a number above 0"):
        read(text.replace("Shelf-Count", "shelf_count"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", '[kilns.old] lacks "fuel". Add it.'),
        ('feul = "gas"', '[kilns.old] has no key "feul". Did you mean "fuel"?'),
        ("xxx = 1", '[kilns.old] has no key "xxx". Choose from: fuel, glazes, shelf_count.'),
        ('fuel = "gas"\nFUEL = "gas"', '[kilns.old] gives "fuel" twice. Keep one.'),
        ('fuel = "wod"', 'kilns.old.fuel: "wod" is not a choice. Did you mean "wood"?'),
        ("shelf_count = 0", "kilns.old.shelf_count: 0 will not do. Write a number above 0."),
        ("glazes = 1", "kilns.old.glazes: 1 will not do. Write a list."),
        (
            'fuel = "gas"\n[kilns]\nnew = 1',
            "kilns.new must be a table. Write [kilns.new] above its keys.",
        ),
        ("fuel = gas", "(at line 2, column 8). Fix that line."),
        ("fuel = “gas”", 'Replace the left double quotation mark there with a plain ".'),
        ("fuel = " + "[" * 5000, "its brackets are nested too deeply. Take them out."),
        ("fuel = " + "9" * 5000, "Fix that line."),
    ],
    ids=lambda value: value[:20],
)
def test_a_fault_names_its_place_and_the_next_step(text, message):
    with pytest.raises(SettingError) as caught:
        read(text, LENIENT)

    assert str(caught.value).endswith(message)
    assert isinstance(caught.value, ValueError)
    assert isinstance(caught.value, NezubanError)
