import pytest

from nezuban_memory.controls import without_controls
from nezuban_memory.lookup.detail import matching_page
from nezuban_memory.lookup.matches import query_spans
from nezuban_memory.lookup.search import search
from tests.memory.talk import NOW


@pytest.mark.parametrize(
    ("text", "query", "marked"),
    [
        ("He runs; the runner ran a rerun.", "the running", ["runs"]),
        ("See src/app.py now", "app.py", ["app.py"]),
        ("㍿ﬁ ＳＱＬite and ｶﾞｲﾄﾞ", "sqlite ガイド", ["ＳＱＬite", "ｶﾞｲﾄﾞ"]),
        ("Café, École", "cafe ecole", ["Café", "École"]),
        ("台所で話した。灯台を直した。", "灯台を直した", ["灯台を直した"]),
        ("猫がいる", "猫", ["猫"]),
        ("そうですね、ありがとう", "ありがとう", ["ありがとう"]),
        ("Anything", '" OR * (', []),
    ],
)
def test_what_a_search_matches_is_located(text, query, marked):
    assert [text[start:end] for start, end in query_spans(text, query)] == marked


def test_a_hit_opens_on_the_page_that_holds_it(folder, talk):
    rows = [f"line {number} of the log" for number in range(3000)]
    rows[1000], rows[2500] = "the zebra is missing", "a zebra was found"
    talk.turn("Read the log.", output="\n".join(rows)).into(folder)

    def page(query, excerpt=""):
        found = matching_page(folder, "t1", NOW, query, excerpt)
        return found.page, "".join(part.text for part in found.parts)

    assert "zebra is missing" in page("log zebras")[1]
    assert "zebra was found" in page("zebra", "a zebra was found line 2501")[1]
    assert page("absent")[0] == 1 < page("zebra")[0]


def test_a_hit_holds_no_terminal_codes(folder, talk):
    output = "\x1b]0;a title\x07\x1b[1;31m zebra\x1b(B\x1b[m \x1b]8;;file:///a\x1b\\is late"
    assert without_controls(output) == " zebra is late"
    talk.turn("Run it.", output=output).into(folder)
    assert [hit.text for hit in search(folder, "zebra", tools=True)] == ["zebra is late"]


def test_a_word_that_follows_a_colour_code_is_found(folder, talk):
    talk.turn("Build it.", output="\x1b[31mzebra\x1b[0m").into(folder)
    assert len(search(folder, "zebra", tools=True)) == 1
