import random
from dataclasses import replace
from datetime import timedelta

import msgspec
import pytest

from nezuban_memory.archive.schema import open_archive
from nezuban_memory.archive.scope import Scope
from nezuban_memory.ledger.candidates import propose
from nezuban_memory.ledger.entries import Wording
from nezuban_memory.lookup.detail import detail
from nezuban_memory.lookup.render import render_detail, render_hits
from nezuban_memory.lookup.search import search
from nezuban_memory.strata.files import stratum_stamps
from tests.memory.carry.notes import night
from tests.memory.talk import KEY, NOW, START, Talk, stratum

PROMPTS = [
    "今夜は土鍋にしよう",
    "その記憶はsqliteに保存する",
    "We rewrote it in C++ last year",
    "Plain C is enough",
    "an a-b test",
    "b comes after a",
    "the cafés were running late",
    "ｶﾀｶﾅとＡＢＣ",
    "port it to C#",
]


@pytest.fixture
def filled(folder, talk):
    for prompt in PROMPTS:
        talk.turn(prompt)
    talk.into(folder)
    return folder


def ids(hits):
    return [hit.id for hit in hits]


@pytest.mark.parametrize(
    ("query", "turn"),
    [
        ("鍋", 1),
        ("記憶", 2),
        ("SQLite", 2),
        ("C++", 3),
        ("a-b", 5),
        ("When did the cafe run?", 7),
        ("カタカナ", 8),
        ("abc", 8),
        ("c#", 9),
    ],
)
def test_the_turn_that_holds_the_words_comes_first(filled, query, turn):
    hit = search(filled, query)[0]
    assert (hit.id, hit.session) == (f"t{turn}", "s1")
    assert PROMPTS[turn - 1] in hit.text


@pytest.mark.parametrize(
    "query", ['"', "", "*", "NEAR(x y)", "words:x", "x OR", "\0", "\udcff", "🍲"]
)
def test_a_query_is_text_and_never_syntax(filled, query):
    assert search(filled, query, tools=True) == []


def test_no_query_is_an_error(filled):
    chance = random.Random(1)
    for _ in range(100):
        noise = "".join(
            chr(chance.randrange(chance.choice([128, 0x3200, 0x1FFFF]))) for _ in range(20)
        )
        assert "t2" in ids(search(filled, f"{noise} sqlite"))


def test_a_stratum_is_found_as_its_file_now_is(filled):
    path = stratum(filled, "day", f"a walrus {KEY}", title="Zoo", tags="animals")
    (hit,) = search(filled, "animals")
    assert (hit.id, hit.session, hit.text) == ("day.md", None, "a walrus (masked)")
    path.write_text(path.read_text().replace("walrus", "dugong"))
    assert (ids(search(filled, "walrus")), ids(search(filled, "dugong"))) == ([], ["day.md"])
    path.unlink()
    assert search(filled, "dugong") == []


def test_filters_narrow_the_hits(folder, tmp_path):
    for days, name in enumerate(["new", "old"]):
        Talk(tmp_path, name, START - timedelta(days)).turn("walrus").into(folder)
    stratum(folder, "2020-01-01", "walrus")
    assert len(search(folder, "walrus")) == 3
    assert len(search(folder, "walrus", limit=1)) == 1
    assert ids(search(folder, "walrus", Scope("old"))) == ["t2"]
    assert ids(search(folder, "walrus", Scope(since=START))) == ["t1"]
    assert ids(search(folder, "walrus", only="strata")) == ["2020-01-01.md"]
    assert ids(search(folder, "walrus", only="archive")) == ["t1", "t2"]


def test_a_date_in_the_query_favours_that_time(folder, tmp_path):
    for month in (3, 7):
        Talk(tmp_path, str(month), START.replace(2026, month)).turn("walrus").into(folder)
    queries = ("walrus", "walrus in March", "3月 walrus", "walrus 2026-03-09")
    assert [search(folder, query)[0].session for query in queries] == ["7", "3", "3", "3"]


def test_tool_output_is_searched_on_request_and_the_hit_leads_to_it(folder, talk):
    noise = "nothing to see\n" * 300
    for n, word in enumerate(["walrus", "dugong"], 1):
        talk.turn("run it", output=f"{noise}error: {word} missing\n{noise}").into(folder)
        assert search(folder, word) == []
        (hit,) = search(folder, word, tools=True)
        assert (hit.id, len(hit.text) < 410) == (f"t{n}", True)
        assert f"error: {word} missing" in render_hits(folder, [hit])
        assert word in render_detail(detail(folder, hit.id, NOW))


def test_an_old_turn_is_found_among_thousands_that_share_its_common_words(folder, talk):
    talk.turn("alpha beta").turn("alpha walrus")
    for n in range(5400):
        talk.turn(("alpha", "beta")[n % 2] + " filler" + " walrus" * (n % 100 == 1), None)
    talk.into(folder)
    assert search(folder, "alpha beta")[0].id == "t1"
    assert "t2" in ids(search(folder, "alpha walrus"))
    assert len(search(folder, "filler", limit=500)) == 500
    assert ids(search(folder, "alpha", Scope(until=START + timedelta(seconds=1)))) == ["t1"]


def test_a_hit_has_the_fields_that_scripts_rely_on(filled):
    hit = msgspec.to_builtins(search(filled, "鍋")[0])
    assert [hit[key] for key in ("id", "session", "time")] == ["t1", "s1", "2027-01-09T10:00:00Z"]


def test_a_carried_line_is_found_by_default_and_alone_but_not_among_strata(folder):
    night(folder, "## Decisions\n- Keep the lighthouse photos as TIFF.")
    propose(folder, Wording(content="The lighthouse is red.", category="user"), NOW)
    found = {(hit.source, hit.id) for hit in search(folder, "lighthouse", candidates=True)}
    assert {("carried", "c1"), ("candidate", "c1")} < found
    (hit,) = search(folder, "lighthouse", only="carried")
    assert (hit.title, hit.text) == ("decision", "Keep the lighthouse photos as TIFF.")
    assert [hit.source for hit in search(folder, "lighthouse", only="strata")] == ["stratum"]
    assert not search(replace(folder, carry=False), "lighthouse", only="carried")


def test_a_closed_line_says_when_and_why(folder):
    night(folder, "## Decisions\n- Keep the lighthouse photos as TIFF.")
    assert search(folder, "lighthouse", only="carried")
    night(folder, "## Closed\n- c1: too large")
    (hit,) = search(folder, "lighthouse", only="carried")
    assert hit.text == "[closed 2027-01-11: too large] Keep the lighthouse photos as TIFF."


def test_strata_that_an_earlier_release_indexed_are_indexed_again(folder):
    stratum(folder, "2027-01-01", "The lighthouse is red.")
    search(folder, "lighthouse")
    with open_archive(folder) as conn:
        conn.execute(
            "UPDATE strata SET body = 'as it was read then', stamp = ? WHERE kind = 'stratum'",
            tuple(stratum_stamps(folder).values()),
        )
    assert search(folder, "lighthouse")[0].text == "The lighthouse is red."
