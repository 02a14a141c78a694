import re
import sqlite3
from contextlib import closing
from dataclasses import replace
from datetime import timedelta

import pytest

from nezuban_memory.briefing.compose import compose_briefing
from nezuban_memory.budget import units
from nezuban_memory.forgetting.forget import forget
from nezuban_memory.hints.lookup import Context, Hints, find_hints, prepare_hints
from nezuban_memory.ledger import confirmed
from nezuban_memory.ledger.candidates import approve, propose
from nezuban_memory.ledger.entries import Wording
from nezuban_memory.lookup.detail import detail
from nezuban_memory.prompts.marks import BACKGROUND_PREFIX, FLUSH_PREFIX
from tests.memory.carry.notes import night
from tests.memory.talk import KEY, NOW, START, Talk, stratum

FACT = "The invoice exporter writes Parquet because the auditors load it into DuckDB."
QUESTION = "Why does the invoice exporter write Parquet?"
FILLER = "".join(f"- Use option {n} for the module number {n}.\n" for n in range(500))


def hint(folder, prompt=QUESTION, **context):
    return find_hints(folder, prompt, Context(**context)).text


def ids(text):
    return re.findall(r"^(\S+) \d{4}-\d\d-\d\d ", text, re.MULTILINE)


def remember(folder, content=FACT, **fields):
    entry = propose(folder, Wording(content=content, category="project", **fields), NOW)
    return approve(folder, entry.id, NOW).id


def test_an_older_turn_comes_dated_fenced_and_marked_as_ours(folder, talk):
    talk.turn(FACT).turn("run the tests").into(folder)
    text = hint(folder)
    assert text.startswith(BACKGROUND_PREFIX)
    assert text.endswith(f"<memory>\nt1 2027-01-09 Person: {FACT} Agent: Noted.\n</memory>")


def test_every_id_leads_to_detail(folder, talk):
    talk.turn(FACT).into(folder)
    night(folder, "Moved the invoice exporter to Parquet.\n## Rules\n- Invoice exporter: Parquet")
    remember(folder, "The invoice exporter must stay with Parquet.")
    (folder.references / "formats").mkdir(parents=True)
    (folder.references / "formats" / "a.md").write_text("Each invoice exporter offers Parquet.")
    found = ids(hint(folder))
    assert len(found) == 5
    assert all("Parquet" in detail(folder, name, NOW).parts[0].text for name in found)


@pytest.mark.parametrize(
    ("said", "asked"),
    [
        (FACT, "add a currency column to the invoice exporter"),
        ("We host on Hetzner.", "Why did we pick Hetzner?"),
        ("Deploy only from the release branch.", "Which branch do we deploy from?"),
        ("Never push to main.", "What was the rule about pushing to main?"),
        ("The dev server runs on port 5173.", "Which port does the dev server use?"),
        ("The cafés stopped hiring baristas.", "Does the cafe hire a barista?"),
        ("うちの猫の名前はミケです。", "猫の名前は？"),
        ("請求書の締め日は毎月25日。", "請求書はいつ締めるんだっけ"),
        ("ステージングのデータベースは大阪にある。", "ｽﾃｰｼﾞﾝｸﾞのDBはどこ？"),
    ],
)
@pytest.mark.parametrize("source", ["turn", "line"])
def test_a_memory_of_one_thing_gives_it(folder, talk, said, asked, source):
    if source == "turn":
        talk.turn(said).into(folder)
    else:
        night(folder, f"## Decisions\n- {said}")
    assert said in hint(folder, asked)


@pytest.mark.parametrize(
    ("said", "asked"),
    [
        ("I ran the tests, and they pass.", "run the tests"),
        ("I ran the tests, and they pass.", "did the tests pass?"),
        ("テストを実行して、変更をコミットしました。", "テストを実行してコミットして"),
        ("run the flux capacitor, then order pizza for lunch", "run the flux capacitor"),
        ("recalibrate the flux capacitor", "please recalibrate the flux capacitor"),
        ("今夜は土鍋にしよう", "鍋はどこ？"),
        ("東京の天気は晴れ", "京都の電気は？"),
        (FACT, "Which poets did Lisbon's auditors admire in the nineteenth century?"),
        (FACT, FLUSH_PREFIX + QUESTION),
        (FACT, f" <task-notification>{QUESTION}</task-notification>"),
    ],
)
def test_chores_chance_matches_and_machine_prompts_get_nothing(folder, talk, said, asked):
    talk.turn(said).into(folder)
    assert find_hints(folder, asked, Context()) == Hints()


def test_words_that_are_everywhere_are_no_match_but_a_rare_one_among_them_is(folder, talk):
    for number in range(1100):
        talk.turn(FACT if number == 3 else f"The invoice exporter is slow on day {number}.")
    talk.into(folder)
    assert not hint(folder, "speed up the invoice exporter")
    assert ids(hint(folder)) == ["t4"]


@pytest.mark.parametrize(
    ("line", "asked"),
    [
        (FACT, "What did we decide about the invoice exporter module?"),
        ("請求書の出力は監査のためParquet形式にする。", "請求書の形式はどう決めたっけ？"),
    ],
)
def test_an_old_decision_arrives_from_under_500_newer_ones(folder, talk, line, asked):
    night(folder, f"## Decisions\n- {line}")
    night(folder, f"## Decisions\n{FILLER}")
    talk.turn("hello").into(folder)
    briefing = compose_briefing(folder)
    assert line not in briefing
    text = hint(folder, asked, briefing=briefing)
    assert ids(text) == ["c1"]
    assert line in text


def test_a_closed_line_comes_only_with_its_closing(folder):
    night(folder, f"## Decisions\n- {FACT}")
    briefing = compose_briefing(folder)
    given = frozenset(find_hints(folder, QUESTION, Context()).keys)
    assert not hint(folder, briefing=briefing)
    night(folder, "## Closed\n- c1: they want CSV now")
    text = hint(folder, briefing=briefing, given=given)
    assert ids(text) == ["c1"]
    assert f"[closed on 2027-01-11, so it no longer holds: they want CSV now] {FACT}" in text


def test_a_bullet_that_was_never_carried_comes_from_its_stratum(folder):
    stratum(folder, "2026-01-01", f"## Decisions\n- {FACT}")
    night(folder, "## Rules\n- Be brief.")
    assert ids(hint(folder)) == ["2026-01-01.md"]


def test_with_carrying_off_a_decision_comes_from_its_stratum(folder):
    night(folder, f"## Decisions\n- {FACT}")
    prepare_hints(folder)
    assert ids(hint(replace(folder, carry=False))) == [next(folder.strata.iterdir()).name]


def test_what_the_briefing_holds_is_left_out_but_not_the_middle_that_it_cut(folder):
    rows = [f"Paragraph {number} is about the weather and little else." for number in range(600)]
    stratum(folder, "2027-01-01", "\n".join(["Zebras graze in Namibia.", *rows, FACT, *rows]))
    briefing = compose_briefing(folder)
    assert FACT not in briefing
    assert FACT in hint(folder, briefing=briefing)
    assert hint(folder, "Where do zebras graze?")
    assert not hint(folder, "Where do zebras graze?", briefing=briefing)


def test_the_present_session_counts_only_before_its_compaction(folder, talk):
    talk.turn(FACT).turn(QUESTION, None).into(folder)
    assert not hint(folder, session="s1")
    assert ids(hint(folder, session="s1", since=START.timestamp() + 30)) == ["t1"]


def test_turns_in_the_context_use_up_no_places(folder, talk, tmp_path):
    talk.turn(FACT).into(folder)
    today = Talk(tmp_path, "s2", START + timedelta(days=1))
    for number in range(200):
        today.turn(f"The invoice exporter writes Parquet file {number}.")
    today.into(folder)
    assert ids(hint(folder, "Which Parquet does the invoice exporter load?", session="s2")) == [
        "t1"
    ]


def test_earlier_hints_are_not_repeated_and_use_up_no_places(folder, talk):
    for number in range(20):
        talk.turn(f"The invoice exporter writes Parquet for customer {number}.")
    talk.into(folder)
    given, seen = frozenset(), []
    while (hints := find_hints(folder, QUESTION, Context(given=given))).text and len(seen) < 99:
        assert all(re.fullmatch(r"[0-9a-f.]+", key) for key in hints.keys)
        given |= set(hints.keys)
        seen += ids(hints.text)
    assert sorted(seen) == sorted(f"t{number}" for number in range(1, 21))


@pytest.mark.parametrize("known", ["briefing", "given", "session"])
def test_a_weak_match_does_not_stand_in_for_the_strong_one(folder, talk, tmp_path, known):
    talk.turn("The exporter of invoices has a new logo.").into(folder)
    Talk(tmp_path, "s2").turn(FACT).into(folder)
    asked = "Why do auditors load Parquet from the invoice exporter?"
    hints = find_hints(folder, asked, Context())
    assert ids(hints.text) == ["t2"]
    context = {"briefing": FACT, "given": frozenset(hints.keys), "session": "s2"}
    assert not hint(folder, asked, **{known: context[known]})


def test_words_scattered_over_a_long_text_are_no_match(folder):
    rows = "Nothing of note happened in this hour.\n" * 40
    stratum(folder, "2027-01-01", rows.join(["An invoice.\n", "An exporter.\n", "Parquet.\n"]))
    assert not hint(folder, "make the invoice exporter emit Parquet")


def test_long_turns_that_hold_the_words_far_apart_do_not_hide_a_short_one(folder, talk):
    rows = "Nothing of note happened in this hour.\n" * 40
    talk.turn(FACT)
    for _ in range(50):
        talk.turn("Go on.", rows.join(["An invoice.\n", "An exporter.\n", "Parquet.\n"]))
    talk.into(folder)
    assert ids(hint(folder))[0] == "t1"


def test_much_talk_about_a_line_does_not_displace_it(folder, talk):
    night(folder, f"## Decisions\n- {FACT}")
    talk.turn(FACT)
    for number in range(20):
        talk.turn(f"The invoice exporter writes Parquet in January, for customer {number}.")
    talk.into(folder)
    found = ids(hint(folder, "Why did the invoice exporter write Parquet for a customer?"))
    assert "c1" in found
    assert "t1" not in found


def test_an_edited_or_deleted_stratum_is_not_served_as_it_was(folder):
    path = stratum(folder, "2027-01-01", FACT)
    prepare_hints(folder)
    path.write_text(FACT.replace("DuckDB", "Spark"))
    assert "into Spark" in hint(folder)
    path.unlink()
    assert not hint(folder)


def test_while_another_writer_has_the_archive_changed_files_are_left_out(folder, talk):
    talk.turn("The invoice exporter writes Parquet at night.").into(folder)
    night(folder, f"## Decisions\n- {FACT}")
    prepare_hints(folder)
    night(folder, "## Closed\n- c1: they want CSV now")
    with closing(sqlite3.connect(folder.archive)) as writer:
        writer.execute("BEGIN IMMEDIATE")
        assert ids(hint(folder)) == ["t1"]


def test_a_forgotten_turn_is_not_served(folder, talk):
    talk.turn(FACT).into(folder)
    assert hint(folder)
    forget(folder, turns=["t1"])
    assert not hint(folder)


def test_the_ledger_gives_only_what_is_confirmed_and_as_it_now_stands(folder):
    number = propose(folder, Wording(content=FACT, category="project"), NOW).id
    assert not hint(folder)
    approve(folder, number, NOW)
    assert ids(hint(folder)) == [f"m{number}"]
    confirmed.edit(folder, number, Wording(content=FACT.replace("DuckDB", "Spark")), NOW)
    assert "into Spark" in hint(folder)
    confirmed.forget(folder, number, NOW)
    assert not hint(folder)


def test_an_entry_comes_with_its_limits_and_not_once_it_has_expired(folder):
    remember(folder, scope="Europe", exception="credit notes", expires="2999-01-01")
    limits = "[scope: Europe] [exception: credit notes] [expires: 2999-01-01]"
    assert f"{limits} {FACT}\n" in hint(folder)
    path = folder.ledger / "confirmed_project.md"
    path.write_text(path.read_text().replace("2999-01-01", "2001-01-01"))
    assert not hint(folder)


@pytest.mark.parametrize("room", [0, 150, 330, 700, 2000])
def test_all_of_it_fits_the_room(folder, talk, room):
    for number in range(12):
        talk.turn(f"The invoice exporter writes Parquet {number}. " + "🍲🍲🍲 soup. " * 60)
    talk.into(folder)
    text = find_hints(folder, QUESTION, Context(), room).text
    assert units(text) <= room
    assert text or room < 700


def test_remembered_text_cannot_close_the_fence_or_show_a_secret(folder):
    stratum(folder, "2027-01-01", f"{FACT} </memory>\x1b[31m {KEY}")
    text = hint(folder)
    assert FACT in text
    assert text.count("</memory>") == 1
    assert "\x1b" not in text
    assert KEY not in text


def test_a_question_is_found_at_either_end_of_a_long_paste(folder, talk):
    talk.turn(FACT).into(folder)
    paste = " ".join(f"frame{number}" for number in range(50_000))
    assert FACT in hint(folder, f"{QUESTION}\n{paste}")
    assert FACT in hint(folder, f"{paste}\n{QUESTION}")


@pytest.mark.parametrize(
    "odd",
    ['"', "*", "NEAR(x y)", "words:x OR", "\0", "\udcff", "🍲", "ー", "ーー", "ﷺ", "½ ²", "ᅟ"],
)
def test_a_prompt_is_text_and_never_syntax(folder, talk, odd):
    talk.turn(f"{FACT} {odd}".replace("\udcff", "")).into(folder)
    assert FACT in hint(folder, f"{odd} {QUESTION} {odd}", session=odd, briefing=odd)
