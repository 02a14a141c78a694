"""The ledger's files, as nezuban writes them and as people save them."""

import random

import pytest

from nezuban_memory.briefing.compose import compose_briefing
from nezuban_memory.errors import LedgerRefusedError, MemoryFaultError
from nezuban_memory.ledger.book import open_book
from nezuban_memory.ledger.candidates import amend, approve, list_pending, propose, reject
from nezuban_memory.ledger.confirmed import edit, forget, get_entry, list_confirmed
from nezuban_memory.ledger.document import parse_document
from nezuban_memory.ledger.entries import Wording
from tests.memory.talk import NOW

PENDING = """\
## 2026-07-16: 紅茶
- 状態: 未承認
- 分類: 現実のユーザー
- 内容: 朝は紅茶を飲む
- 根拠: 本人の発言
- 確認事項: 夏も同じか

## 2026-07-17: Dragons
- category: fiction
- content: Dragons cannot swim
"""
FORMS = {
    "clean": PENDING.encode(),
    "bom-crlf": PENDING.replace("\n", "\r\n").encode("utf-8-sig"),
    "shift-jis": PENDING.encode("cp932"),
    "utf-16": PENDING.encode("utf-16"),
    "full-width colons": PENDING.replace(": ", "：").encode(),
    "blank lines": PENDING.replace("\n", "  \n\n").encode(),
    "title": f"# 候補\n\n前書き\n\n{PENDING}".encode(),
    "case": PENDING.replace("category: f", "Category: F").replace("content", "CONTENT").encode(),
    "bold": PENDING.replace("内容:", "**内容**:").replace("content:", "**content:**").encode(),
    "bullets": PENDING.replace("- ", "・").replace("## ", "### ").encode(),
    "no bullets": PENDING.replace("- ", "").rstrip().encode(),
    "indented": PENDING.replace("- ", "  * ").encode(),
    "dates": PENDING.replace("2026-07-16", "2026年7月16日")
    .replace("2026-07-17", "July 17, 2026")
    .encode(),
    "examples": (
        "## YYYY-MM-DD: title\n- content: x\n\n```\n## 2026-01-01: a\n- content: b\n```\n"
        f"<!--\n## 2026-01-02: c\n- content: d\n-->\n{PENDING}"
    ).encode(),
}
PIECES = [
    "## 2026-01-01: x",
    "- id: 7",
    "- 内容: y",
    "```",
    "<!--",
    "-->",
    "",
    "  鍋 🍲",
    "---",
    "\tz",
]


def put(folder, name, data):
    folder.ledger.mkdir(exist_ok=True)
    path = folder.ledger / name
    path.write_bytes(data if isinstance(data, bytes) else data.encode())
    return path


@pytest.mark.parametrize("form", FORMS)
def test_a_file_as_people_save_it_reads_and_approves_like_a_clean_one(folder, form):
    path = put(folder, "pending.md", FORMS[form])
    waiting = list_pending(folder, NOW)
    assert [(e.id, str(e.date), e.title, e.category, e.content) for e in waiting.candidates] == [
        (1, "2026-07-16", "紅茶", "user", "朝は紅茶を飲む"),
        (2, "2026-07-17", "Dragons", "fiction", "Dragons cannot swim"),
    ]
    assert (waiting.candidates[0].check, waiting.problems) == ("夏も同じか", [])
    assert path.read_bytes() == FORMS[form]
    approve(folder, 1, NOW)
    assert get_entry(folder, 1, NOW).evidence == "本人の発言"
    assert list_pending(folder, NOW).candidates == waiting.candidates[1:]


@pytest.mark.parametrize("seed", range(8))
def test_any_text_round_trips_through_the_ledger(new_folder, seed):
    chance = random.Random(seed)
    folder = new_folder("a", language=chance.choice(["en", "ja"]))

    def text():
        return "\n".join(chance.choices(PIECES, k=chance.randrange(12)))

    for _ in range(200):
        anything = text()
        assert parse_document(anything, confirmed=False).text() == anything
    expected = {}
    for number in range(1, 7):
        content, scope = f"{text()}\nfact {number}\n{text()}".strip(), text().strip()
        assert propose(folder, Wording(content=content, scope=scope), NOW).id == number
        expected[number] = (content, scope)
    for number in chance.sample(sorted(expected), 4):
        approve(folder, number, NOW)
    entries = list_confirmed(folder, NOW).entries + list_pending(folder, NOW).candidates
    assert len(entries) == 6
    assert {entry.id: (entry.content, entry.scope) for entry in entries} == expected


def test_text_that_is_not_understood_survives_every_rewrite(folder):
    pending = put(
        folder,
        "pending.md",
        "preface\r\n## 2026-07-16: a\r\n- content: one\r\n- mood: calm\r\n- category: user\r\n"
        "\r\nan aside\r\n\r\n## Scratch\r\nloose\r\n",
    )
    user = put(folder, "confirmed_user.md", "## 2026-01-01: old\nJust prose.\n\n# End\nfooter")
    index, rules = folder.root / "MEMORY_INDEX.md", folder.root / "AGENTS.md"
    index.write_text("my index\n")
    rules.write_text("my rules\n")
    amend(folder, 2, Wording(content="uno"), NOW)
    index.write_text(index.read_text().replace("### references/", "typed inside\n### references/"))
    approve(folder, 2, NOW)
    reject(folder, propose(folder, Wording(content="two"), NOW).id, NOW)
    edit(folder, 2, Wording(scope="home"), NOW)
    assert pending.read_bytes().split() == b"preface an aside ## Scratch loose".split()
    assert b"loose\r\n" in pending.read_bytes()
    assert all(text in user.read_text() for text in ("- mood: calm", "# End\nfooter"))
    assert [entry.content for entry in list_confirmed(folder, NOW).entries] == [
        "Just prose.",
        "uno",
    ]
    assert all(text in index.read_text() for text in ("my index", "typed inside", "- [2] a"))
    assert rules.read_text() == "my rules\n"


def test_an_edit_made_meanwhile_is_not_overwritten(folder):
    seen = propose(folder, Wording(content="tea"), NOW)
    path = folder.ledger / "pending.md"
    with open_book(folder, NOW) as book:
        path.write_text(edited := path.read_text().replace("tea", "coffee"))
        with pytest.raises(LedgerRefusedError, match=r"pending\.md: it was edited meanwhile"):
            book.remove(book.rows[0])
    with pytest.raises(LedgerRefusedError, match="edited meanwhile"):
        approve(folder, 1, NOW, revision=seen.revision)
    assert path.read_text() == edited


def test_ids_hold_still_while_a_file_is_edited_and_are_never_reused(folder):
    path = put(folder, "pending.md", PENDING)
    list_pending(folder, NOW)
    path.write_text(f"## 2026-01-01: new\n- content: first\n\n{PENDING}")
    assert [e.title for e in list_pending(folder, NOW).candidates] == ["紅茶", "Dragons", "new"]
    reject(folder, 3, NOW)
    approve(folder, 2, NOW)
    forget(folder, 2, NOW)
    path.write_text(path.read_text() + path.read_text().replace("朝", "夜"))
    assert [entry.id for entry in list_pending(folder, NOW).candidates] == [1, 4]
    assert propose(folder, Wording(content="next"), NOW).id == 5


def test_a_bad_file_is_named_and_stops_only_what_needs_it(folder):
    approve(folder, propose(folder, Wording(content="likes tea"), NOW).id, NOW)
    (folder.ledger / "confirmed_fiction.md").symlink_to("nowhere")
    put(folder, "confirmed_project.md", "- content: x\n## 2026-01-01: a\n- expires: 01/02/2027")
    problems = "\n".join(list_confirmed(folder, NOW).problems)
    assert all(text in problems for text in ("fiction.md: it is no file", "line 1", "01/02/2027"))
    assert all(text in compose_briefing(folder) for text in ("likes tea", "confirmed_fiction.md"))
    dragon = propose(folder, Wording(content="dragons", category="fiction"), NOW)
    with pytest.raises(MemoryFaultError, match="confirmed_fiction"):
        approve(folder, dragon.id, NOW)
    assert list_pending(folder, NOW).candidates == [dragon]


def test_a_file_with_bytes_that_are_no_text_is_not_rewritten(folder):
    path = put(folder, "pending.md", data := PENDING.encode() + b"\n\xff")
    with pytest.raises(LedgerRefusedError, match="Save it as UTF-8"):
        approve(folder, 1, NOW)
    assert (path.read_bytes(), list_confirmed(folder, NOW).entries) == (data, [])


def test_an_approval_that_was_cut_short_can_be_given_again(folder):
    propose(folder, Wording(content="tea"), NOW)
    before = (folder.ledger / "pending.md").read_bytes()
    approve(folder, 1, NOW)
    put(folder, "pending.md", before)
    approve(folder, 1, NOW)
    assert [entry.id for entry in list_confirmed(folder, NOW).entries] == [1]
    assert list_pending(folder, NOW).candidates == []


def test_processes_that_propose_at_once_lose_nothing(folder, spawn):
    program = """
from nezuban_memory.ledger.candidates import Wording, propose
for n in range(8):
    propose(folder, Wording(content=f"{sys.argv[2]} {n}"), NOW)
"""
    assert [process.wait() for process in [spawn(folder, program, x) for x in "abc"]] == [0] * 3
    assert [entry.id for entry in list_pending(folder, NOW).candidates] == list(range(1, 25))


def test_an_entry_in_prose_keeps_its_words_and_its_grounds(folder):
    put(folder, "pending.md", "## 2026-01-01: Tea\nOolong, mostly.\n- category: user\n")
    approve(folder, 1, NOW)
    assert get_entry(folder, 1, NOW).content == "Oolong, mostly."
    put(folder, "confirmed_project.md", "## 2026-01-01: a\n- 内容: b\n- 根拠: one\n  two\n")
    assert edit(folder, 2, Wording(scope="c"), NOW).approved.endswith("\none\ntwo")


def test_fields_under_the_files_title_are_named_and_make_no_entry(folder):
    put(folder, "pending.md", "# Candidates\n\n2026-01-01: no heading\n- content: x\n")
    waiting = list_pending(folder, NOW)
    assert (waiting.candidates, "line 4" in waiting.problems[0]) == ([], True)
