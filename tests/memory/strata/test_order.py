"""Lines are collated, and strata listed, in the order in which they were written."""

import dataclasses
import os
from datetime import timedelta

import pytest

from nezuban_memory.saving.adding import add_stratum
from nezuban_memory.strata.catalog import scan_cards
from nezuban_memory.strata.collation import collate
from tests.memory.talk import NOW, stratum


def found(folder, keywords, context=0):
    return [(each.keyword, each.text) for each in collate(folder, keywords, context)]


def test_two_keywords_give_each_line_once_in_the_order_written(folder):
    stratum(folder, "a", "fog first\n1\nferry in fog\n3\n4\n5\nferry last")
    assert found(folder, "ferry, fog") == [
        ("fog", "fog first"),
        ("ferry, fog", "ferry in fog"),
        ("ferry", "ferry last"),
    ]
    assert found(folder, "ferry, fog", 1) == [
        ("ferry, fog", "fog first\n1\nferry in fog\n3"),
        ("ferry", "5\nferry last"),
    ]


def test_a_title_or_tag_brings_a_stratums_opening(folder):
    stratum(
        folder, "a", "## Notes\n\n- It is late.\n- More.", date="2026-01-01", title="ＦＥＲＲＹ"
    )
    stratum(folder, "b", "It left.\n\nMore.", date="2026-01-02", tags="[sea, ferry]")
    stratum(folder, "c", "The ferry sank.", date="2026-01-03", title="Ferry", tags="ferry")
    stratum(folder, "ferry", "Only its file is called so.", date="2026-01-04")
    assert [text for _, text in found(folder, "ferry")] == [
        "- It is late.",
        "It left.",
        "The ferry sank.",
    ]


def edit(path, time):
    path.write_text(path.read_text() + "- An afterthought.\n")
    os.utime(path, (time.timestamp(),) * 2)


@pytest.mark.parametrize("carry", [True, False])
def test_an_edited_stratum_keeps_its_place(folder, carry):
    folder = dataclasses.replace(folder, carry=carry)
    first = add_stratum(folder, "- At dawn.\n", NOW, "First")
    copied = first.read_text().replace("dawn", "noon")  # with the first one's time in its header
    add_stratum(folder, copied, NOW + timedelta(hours=8), "Second")
    edit(first.rename(first.with_name("renamed.md")), NOW + timedelta(hours=9))
    assert [card.title for card in scan_cards(folder)[0]] == ["Second", "First"]


def test_one_that_has_its_time_only_in_its_name_keeps_its_place_too(folder):
    first = stratum(folder, "20270110-040000", "- At dawn.", date=NOW.date(), title="First")
    add_stratum(folder, "- At noon.", NOW + timedelta(hours=8), "Second")
    edit(first, NOW + timedelta(hours=9))
    assert [card.title for card in scan_cards(folder)[0]] == ["Second", "First"]
