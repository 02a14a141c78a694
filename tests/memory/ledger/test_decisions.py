from datetime import timedelta

import pytest

from nezuban_memory.briefing.compose import compose_briefing
from nezuban_memory.errors import BadInputError, LedgerRefusedError, MemoryFaultError
from nezuban_memory.ledger.candidates import amend, approve, count_pending, list_pending, propose
from nezuban_memory.ledger.confirmed import edit, forget, get_entry, list_confirmed, look_up
from nezuban_memory.ledger.entries import Wording
from nezuban_memory.ledger.messages import apply_message, decide, is_decision
from nezuban_memory.lookup.detail import detail
from nezuban_memory.lookup.search import search
from tests.memory.talk import KEY, NOW, stratum


def offer(folder, content, **fields):
    return propose(folder, Wording(content=content, **fields), NOW).id


def confirm(folder, content, **fields):
    return approve(folder, offer(folder, content, **fields), NOW).id


@pytest.mark.parametrize(
    "text",
    [
        "approve 3",
        " Approve #3.\n",
        "承認　３",
        "承認3、4。",
        "却下 3 4",
        "approve 1, 2 and 3; reject 4",
    ],
)
def test_a_whole_message_is_a_decision(text):
    assert is_decision(text)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "3",
        "approve",
        "don't approve 3",
        "approve 3?",
        "approve 3 PRs",
        "承認 3 しない",
        "approve 1.5",
    ],
)
def test_a_message_that_only_resembles_one_is_not(text):
    assert not is_decision(text)


def test_each_result_says_whether_it_was_done(folder):
    offer(folder, "tea")
    offer(folder, "a castle", category="要確認")
    offer(folder, "coffee")
    results = decide(folder, "approve 1 2 9 reject 3 8", NOW)
    assert [result.done for result in results] == [True, False, False, True, False]
    assert [result.done for result in decide(folder, "却下 1 承認 3", NOW)] == [False, False]


def test_a_message_decides_each_id_and_may_come_twice(folder):
    offer(folder, "tea")
    offer(folder, "a castle", category="要確認")
    offer(folder, "coffee")
    lines = apply_message(folder, "承認 １ 2 9 却下 3", NOW)
    assert (lines[0], lines[3]) == ("Approved 1 (user).", "Rejected 3.")
    assert ("not settled" in lines[1], "no candidate 9" in lines[2]) == (True, True)
    assert "already confirmed" in apply_message(folder, "承認 １ 2 9 却下 3", NOW)[0]
    assert get_entry(folder, 1, NOW).approved == "2027-01-10 04:00, by the person (message)"
    amend(folder, 2, Wording(category="fiction"), NOW)
    assert "cannot both" in apply_message(folder, "approve 2 reject 2", NOW)[0]
    assert count_pending(folder) == 1
    assert apply_message(folder, "approve 2", NOW) == ["Approved 2 (fiction)."]


def test_a_change_or_a_deletion_waits_for_approval_too(folder):
    confirm(folder, "The castle is red", category="fiction")
    assert propose(folder, Wording(content="It is blue"), NOW, replaces=1).category == "fiction"
    assert get_entry(folder, 1, NOW).content == "The castle is red"
    approve(folder, 2, NOW)
    propose(folder, Wording(content="It fell"), NOW, removes=2)
    assert [entry.content for entry in list_confirmed(folder, NOW).entries] == ["It is blue"]
    approve(folder, 3, NOW)
    assert (list_confirmed(folder, NOW).entries, count_pending(folder)) == ([], 0)


@pytest.mark.parametrize(
    ("fields", "error", "words"),
    [
        ({"content": " \n"}, BadInputError, "empty"),
        ({"content": "x" * 5000}, BadInputError, "Shorten"),
        ({"content": "x", "category": "pets"}, BadInputError, "Use user"),
        ({"content": "x", "expires": "01/02/2027"}, BadInputError, "2027-03-31"),
        ({"content": "x", "evidence": KEY}, LedgerRefusedError, "key or password"),
    ],
)
def test_a_bad_proposal_is_refused_with_its_cause(folder, fields, error, words):
    with pytest.raises(error, match=words):
        propose(folder, Wording(**fields), NOW)
    assert count_pending(folder) == 0


def test_review_shows_the_entries_that_may_conflict(folder):
    for text in (
        "Drinks green tea every morning",
        "Lives in Sapporo",
        "朝は紅茶を飲んでいる",
        "犬を飼っている",
    ):
        confirm(folder, text)
    english, japanese = offer(folder, "No longer drinks tea"), offer(folder, "紅茶はやめている")
    assert offer(folder, "No longer drinks tea") == english
    near = list_pending(folder, NOW).near
    assert [[entry.id for entry in near[number]] for number in (english, japanese)] == [[1], [3]]


def test_time_marks_entries_and_confirms_none(folder):
    confirm(folder, "On leave", expires="2027/1/10")
    offer(folder, "unread")
    folder.references.mkdir()
    (folder.references / "fares.md").write_text("# Fares\n2027年1月5日時点\n210 yen")
    later = NOW + timedelta(400)
    for now, aged in ((NOW, False), (later, True)):
        found = list_confirmed(folder, now)
        assert [(entry.expired, entry.stale) for entry in found.entries] == [(aged, aged)]
        assert [(str(r.as_of), r.stale) for r in found.references] == [("2027-01-05", aged)]
    renewed = edit(folder, 1, Wording(expires="", category="project"), later)
    assert (renewed.expired, renewed.stale, renewed.category) == (False, False, "project")
    assert list_confirmed(folder, later).entries == [renewed]
    assert "fares.md: Fares (as of 2027-01-05)" in (folder.root / "MEMORY_INDEX.md").read_text()
    assert [hit.id for hit in search(folder, "yen")] == ["references/fares.md"]


def test_only_what_is_confirmed_is_briefed_and_found(folder):
    confirm(folder, "The kiln is electric")
    offer(folder, "The kiln is haunted")
    stratum(folder, "day", "kiln notes")
    assert {h.source for h in search(folder, "kiln", candidates=True)} == {
        "ledger",
        "candidate",
        "stratum",
    }
    assert [hit.id for hit in search(folder, "kiln", only="strata")] == ["day.md"]
    assert {hit.id for hit in search(folder, "kiln")} == {"m1", "day.md"}
    assert detail(folder, "m1", NOW).parts[0].text == "The kiln is electric"
    briefing = compose_briefing(folder)
    assert ("electric" in briefing, "haunted" in briefing) == (True, False)
    assert all(f"nezuban memory {verb} -r main " in briefing for verb in ("show", "propose"))
    with pytest.raises(BadInputError, match="only a candidate"):
        look_up(folder, "2", NOW)
    forget(folder, 1, NOW)
    assert "electric" not in (folder.root / "MEMORY_INDEX.md").read_text()
    assert search(folder, "electric") == []


@pytest.mark.parametrize("change", ["removes", "replaces"])
def test_a_change_to_an_entry_that_cannot_be_read_waits(folder, tmp_path, change):
    old = confirm(folder, "Lives in Sapporo")
    moved = Wording(content="Has moved", category="project")
    number = propose(folder, moved, NOW, **{change: old}).id
    file = folder.ledger / "confirmed_user.md"
    file.rename(tmp_path / "away.md")
    file.symlink_to(tmp_path / "mounted.md")

    with pytest.raises(MemoryFaultError, match=r"cannot read .*confirmed_user\.md"):
        approve(folder, number, NOW)

    (tmp_path / "away.md").rename(tmp_path / "mounted.md")
    approve(folder, number, NOW)
    assert old not in [entry.id for entry in list_confirmed(folder, NOW).entries]


def test_a_decision_that_the_system_stops_is_told_as_a_failure(folder, spawn):
    offer(folder, "tea")
    program = """
import resource
from nezuban_memory.ledger import candidates, messages, render
resource.setrlimit(resource.RLIMIT_NOFILE, (0, 0))
print(*messages.apply_message(folder, "approve 1", NOW))
"""
    assert spawn(folder, program).stdout.read().startswith("cannot decide on 1: Too many open")
    assert count_pending(folder) == 1
