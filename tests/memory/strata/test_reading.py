import os
from datetime import date

import pytest

from nezuban_memory.saving.adding import template
from nezuban_memory.strata.catalog import scan_cards
from nezuban_memory.strata.sections import HEADINGS, split_ruts
from tests.memory.talk import NOW, START, list_strata, stratum


@pytest.mark.parametrize(
    "header",
    [
        "date: 2026-07-16\ntitle: 鍋\ntags: [a, b]",
        "date: 2026/7/16\ntitle: '鍋'\ntags: a, b",
        "date: 2026年7月16日\ntitle: 鍋\ntags: a、b",
        "date: ２０２６．７．１６\ntitle: 鍋\ntags: #a #b",
        "Date: July 16, 2026\nTitle: 鍋\nTags:\n  - a\n  - b",
        "date: 16/07/2026\ntitle:鍋\ntags: a b",
        "date: 2026-07-16T23:00:00+09:00\ntitle: 鍋\ntags: [a, b\n\tbroken: : :",
    ],
)
def test_front_matter_reads_the_same_however_it_was_typed(folder, header):
    stratum(folder, "note", f"---\n{header}\n---\nbody\n")
    (found,) = list_strata(folder)
    assert (found.date, found.title, found.tags) == (date(2026, 7, 16), "鍋", ("a", "b"))
    assert found.body == "body"


def test_what_is_missing_comes_from_the_heading_the_name_and_the_file_time(folder):
    stratum(folder, "2026-07-16_pot", "## Notes\n```\n# comment\n```\n# Pot", date="01/02/2026")
    os.utime(stratum(folder, "plain", "text"), (START.timestamp(),) * 2)
    found = [(each.date, each.title) for each in list_strata(folder)]
    assert found == [(START.date(), "plain"), (date(2026, 7, 16), "Pot")]


def test_text_between_two_rules_is_no_front_matter(folder):
    stratum(folder, "note", "---\nAn idea\n---\nmore")
    assert "An idea" in list_strata(folder)[0].body


@pytest.mark.parametrize("language", ["en", "ja"])
def test_the_templates_hints_are_hidden_and_a_caveat_is_not(new_folder, language):
    folder = new_folder("a", language=language)
    folder.prompts_file.write_text('hint_notes = "My own hint"')
    blank = template(folder, NOW).replace(
        "My own hint", "My own hint\n※ 本番では実行しない\n- ※ Safari"
    )
    stratum(folder, "note", blank.replace("\n※ My", "\n※My"))
    shown = [line for line in list_strata(folder)[0].body.split("\n") if "※" in line]
    assert shown == ["※ 本番では実行しない", "- ※ Safari"]


def test_any_caveat_under_the_rut_forecast_is_a_hint(folder):
    stratum(folder, "note", "## 轍の予報\n※ 禁止ではない\n- 茶\n## 経緯メモ\n※ 要確認")
    assert list_strata(folder)[0].body == "## 轍の予報\n- 茶\n## 経緯メモ\n※ 要確認"


def test_another_tools_template_is_known_by_a_hint_under_every_heading(folder):
    body = "".join(f"## {names['ja']}\n※ 書き方\n- 本文\n" for names in HEADINGS.values())
    stratum(folder, "theirs", f"{body}※ 要確認", date="2026-01-02")
    stratum(folder, "ours", body, date="2026-01-01", saved="2026-01-01T04:00:00+00:00")
    theirs, ours = (each.body for each in list_strata(folder))
    assert (theirs.count("※"), "※ 要確認" in theirs, ours.count("※")) == (1, True, 3)


def test_an_unreadable_file_is_named_and_stops_nothing(folder):
    good = stratum(folder, "good", "text")
    os.mkfifo(folder.strata / "pipe.md")
    cards, unreadable = scan_cards(folder)
    assert ([card.name for card in cards], unreadable) == ([good.name], ["pipe.md"])


@pytest.mark.parametrize("heading", ["## Rut forecast", "### RUT FORECAST:", "##轍の予報（語彙）"])
def test_the_rut_forecast_is_found_in_either_language(heading):
    assert split_ruts(f"a\n{heading}\n- tea\n## Notes\nb") == ("a\n## Notes\nb", "- tea")


@pytest.mark.parametrize(
    "said",
    [
        "None so far.",
        "- None yet",
        "_N/A_",
        "No ruts noticed.",
        "（特になし）",
        "- 今のところありません。",
    ],
)
def test_saying_that_there_is_no_rut_is_no_forecast(said):
    assert split_ruts(f"a\n## Rut forecast\n{said}") == ("a", "")
    assert split_ruts("## Rut forecast\n- None of our talks ends without tea")[1]
