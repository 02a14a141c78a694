import pytest

from nezuban_memory.prompts.templates import built_in
from nezuban_memory.strata.bullets import bullets_of, without_lines
from nezuban_memory.strata.closings import closed_ids
from nezuban_memory.strata.records import SECTIONS


def texts(body):
    return [bullet.text for bullet in bullets_of(body)]


@pytest.mark.parametrize(
    ("heading", "kind"),
    [
        ("## Rules", "rule"),
        ("### RULES:", "rule"),
        ("# 1. Rules (how I must always work)", "rule"),
        ("**Rules**", "rule"),
        ("Rules\n-----", "rule"),
        ("##守ること", "rule"),
        ("【守ること】", "rule"),
        ("## 📌 Decisions & facts", "decision"),
        ("## **決めたこと**（事実も）", "decision"),
        ("## To-Do", "todo"),
        ("## To-do items", "todo"),
        ("## New open questions", "question"),
        ("## 未解決事項", "question"),
        *(
            (built_in(language)[f"carried_{kind}"], kind)
            for language in ("en", "ja")
            for kind in SECTIONS
        ),
        ("#### TODO", "todo"),
        ("やること：", "todo"),
        ("## Open Questions ##", "question"),
        ("## 未決の問い / Open questions", "question"),
    ],
)
def test_a_heading_is_known_however_it_is_written(heading, kind):
    body = f"# Title\n- no line\n\n{heading}\n- the line\n\n## Where things stand\n- no line"
    assert [(bullet.kind, bullet.text) for bullet in bullets_of(body)] == [(kind, "the line")]


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("* one\n+ two\n\n1. three\n2) four", ["one", "two", "three", "four"]),
        ("・一つ\n1．二つ\n①三つ\n-四つ", ["一つ", "二つ", "三つ", "四つ"]),
        ("- one that\n  wraps\n- two that\nwraps", ["one that wraps", "two that wraps"]),
        ("- 長い行を\n  折り返す", ["長い行を折り返す"]),
        (
            "- Deploys:\n  - by day\n\t- never Friday\n- two",
            ["Deploys: by day; never Friday", "two"],
        ),
        ("  - one\n  - two\n   - three", ["one", "two", "three"]),
        ("Never:\n- push to main\n- force", ["Never: push to main", "Never: force"]),
        (
            "**Never**\n- force\n### 禁止\n- 直接 push\n### Empty",
            ["Never: force", "禁止: 直接 push"],
        ),
        ("- [x] Set up CI\n  - [ ] Add the key", ["Add the key"]),
        (
            "- run: ```sh\n  make\n  ```\n- two\n```\n## Notes\n- no",
            ["run: ```sh make ```", "two"],
        ),
        ("- one\n\n---\nGood night.", ["one"]),
        ("| What | Why |\n|---|---|\n| tabs | habit |", ["| tabs | habit |"]),
        ("- None — all resolved.\n- Nothing pending.\n- 変更なし\n- 特になし（解決済み）", []),
        (
            "- Nothing (not even logs) leaves\n- 控えはありません",
            ["Nothing (not even logs) leaves", "控えはありません"],
        ),
        ("**Never push to main**", ["**Never push to main**"]),
        ("Which one, and\nwhy?\nWho pays?", ["Which one, and why?", "Who pays?"]),
        ("- run:\n  ```sh\n  # all\n  make\n  ```\n- two", ["run: ```sh # all make ```", "two"]),
        ("- [ ] open\n- [x] done already", ["open"]),
        ("- -5 is the least\n- 3.11 or later\n---\n-", ["-5 is the least", "3.11 or later"]),
        ("- None\n- (none)\n- N/A\n- なし\n\nNothing new.\n特になし。", []),
        ("- None of it may be public\n- No tabs", ["None of it may be public", "No tabs"]),
        ("- 金曜は出さない\n※ 緊急時は除く", ["金曜は出さない ※ 緊急時は除く"]),
    ],
)
def test_bullets_are_read_as_models_write_them(written, expected):
    assert texts(f"## Rules\n{written}") == expected


def test_a_heading_in_code_or_in_a_quote_starts_no_list():
    assert texts("```\n## Rules\n- a\n```\n> ## Rules\n> - b\n# Rules for the kiln\n- c") == []


@pytest.mark.parametrize(
    ("written", "ids", "why"),
    [
        ("c12: replaced by c15", "c12", "replaced by c15"),
        ("**c12** — done", "c12", "done"),
        ("**C12:** done", "c12", "done"),
        ("`c12` done", "c12", "done"),
        ("[c12] done", "c12", "done"),
        ("ｃ１２：済み（確認した）", "c12", "済み（確認した）"),
        ("c12は完了", "c12", "は完了"),
        ("c1, c2 and c4: merged", "c1 c2 c4", "merged"),
        ("c1・c2: 統合", "c1 c2", "統合"),
        ("c7-c9: merged", "c7 c8 c9", "merged"),
        ("c7 - c9 replaces it", "c7", "c9 replaces it"),
        ("c12", "c12", ""),
        ("c2 (c3 stays)", "c2", "(c3 stays)"),
        ("✅ ~~c4~~ done", "c4", "done"),
        ("Done: c4", "c4", ""),
        ("| c4 | done |", "c4", "done"),
        ("c4: done; c5: answered", "c4 c5", "done; c5: answered"),
        ("ドキュメント作成（c4）は完了", "c4", "は完了"),
        ("Docs written (c4).", "c4", ""),
        ("Redis dropped in favour of Postgres (c3)", "", ""),
        ("Use Redis (c12): too costly", "c12", "too costly"),
        ("Redis: replaced by (c15)", "", ""),
        ("c99x compiles; c++ too", "", ""),
        ("テストを書いた", "", ""),
    ],
)
def test_a_closing_names_its_ids_and_no_id_of_its_reason(written, ids, why):
    assert closed_ids(written) == (tuple(ids.split()), why)


def test_each_id_of_a_nested_list_is_closed():
    bullets = bullets_of("## 済んだこと\n- Merged:\n  - c1: a\n  - c2: b\nc3: c")
    assert [bullet.closes for bullet in bullets] == [("c1",), ("c2",), ("c3",)]


@pytest.mark.parametrize("reason", ["replaced by\n  c3, which stays", "over\n  - c3 still holds"])
def test_an_id_that_starts_a_row_of_the_reason_stays_open(reason):
    assert [bullet.closes for bullet in bullets_of(f"## Closed\n- c2: {reason}")] == [("c2",)]


def test_a_note_may_stand_in_a_fence_and_its_title_may_start_like_a_heading():
    assert texts("```markdown\n# タスク・通知の実装\n- no\n## Rules\n- one\n```") == ["one"]


def test_a_note_without_its_lines_keeps_all_else():
    body = "# T\n## Rules\n- a\n## To do\nNone\n## Closed\n- c1: b\n- shipped it\n## Notes\nc"
    assert without_lines(body) == "# T\n## Closed\n- shipped it\n## Notes\nc"
