"""A candidate whose target has gone says so, and is not approved unawares."""

import pytest

from nezuban_memory.errors import LedgerRefusedError
from nezuban_memory.ledger.candidates import approve, get_candidate, propose
from nezuban_memory.ledger.confirmed import forget, list_confirmed
from nezuban_memory.ledger.entries import Wording
from nezuban_memory.ledger.messages import apply_message
from nezuban_memory.ledger.render import outcome, render_entry
from tests.memory.talk import NOW


@pytest.fixture
def rivals(folder):
    approve(folder, propose(folder, Wording(content="Lives in Sapporo"), NOW).id, NOW)
    return [propose(folder, Wording(content=f"In {at}"), NOW, replaces=1) for at in ("Nara", "Ise")]


def contents(folder):
    return [entry.content for entry in list_confirmed(folder, NOW).entries]


def test_the_second_of_two_replacements_is_refused(folder, rivals):
    first, second = apply_message(folder, "approve 2 3", NOW)
    assert first == "Approved 2 (user), in place of 1."
    assert "entry 1, which it replaces, is gone" in second
    with pytest.raises(LedgerRefusedError):
        approve(folder, 3, NOW, revision=rivals[1].revision)
    assert contents(folder) == ["In Nara"]


def test_one_who_has_seen_that_it_is_gone_may_approve(folder, rivals):
    forget(folder, 1, NOW)
    seen = get_candidate(folder, rivals[1].id, NOW)
    assert "Replaces: 1, which is gone" in render_entry(seen)
    told = outcome(approve(folder, seen.id, NOW, revision=seen.revision), approved=True)
    assert told == "Approved 3 (user) as a new entry: entry 1 was already gone."
    assert contents(folder) == ["In Ise"]


def test_a_removal_of_what_is_gone_claims_nothing(folder, rivals):
    propose(folder, Wording(content="Has moved"), NOW, removes=1)
    approve(folder, rivals[0].id, NOW)
    assert apply_message(folder, "approve 4", NOW) == [
        "Approved 4 with no effect: entry 1 was already gone."
    ]
    assert contents(folder) == ["In Nara"]


def test_an_approval_that_was_cut_short_is_no_orphan(folder, rivals):
    pending = folder.ledger / "pending.md"
    before = pending.read_bytes()
    approve(folder, rivals[0].id, NOW)
    pending.write_bytes(before)
    assert apply_message(folder, "approve 2", NOW) == ["Approved 2 (user), in place of 1."]
