"""Candidates: anyone proposes one, and the person amends, approves or rejects it.

Nothing here knows who calls it. The caller keeps agents away from all but `propose`.
"""

from datetime import datetime
from typing import Literal

import msgspec
from msgspec.structs import replace

from nezuban_memory.errors import BadInputError, LedgerRefusedError, MemoryFaultError
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.ledger.book import Book, Row, open_book
from nezuban_memory.ledger.conflicts import near_entries
from nezuban_memory.ledger.document import Block
from nezuban_memory.ledger.entries import Entry, Wording, reword
from nezuban_memory.prompts.templates import load_templates

Channel = Literal["command", "message", "console"]

_CARRIED = ("content", "scope", "exception", "expires", "evidence")


class Pending(msgspec.Struct, frozen=True):
    """Candidates, oldest first, and by their ids the confirmed entries that are near each."""

    candidates: list[Entry]
    near: dict[int, tuple[Entry, ...]]
    problems: list[str]


def propose(
    folder: MemoryFolder,
    wording: Wording,
    now: datetime,
    *,
    replaces: int | None = None,
    removes: int | None = None,
) -> Entry:
    """Add a candidate, or return the same one if it waits already.

    It may be one that `replaces` or `removes` a confirmed entry, whose category it then takes.
    """
    if replaces is not None and removes is not None:
        raise BadInputError("cannot both replace and remove. Propose one at a time.")
    language = folder.language
    today = now.astimezone(folder.zone).date()
    with open_book(folder, now, create=True) as book:
        target = removes if replaces is None else replaces
        usual = "user" if target is None else book.need(target, confirmed=True).filed
        block = Block(f"## {today}:", confirmed=False)
        block.put("status", load_templates(folder).say("ledger_status"), language)
        given = replace(wording, content=wording.content or "", category=wording.category or usual)
        reword(block, given, language, today)
        for key, value in (("replaces", replaces), ("removes", removes), ("date", today)):
            block.put(key, str(value or ""), language)
        row = Row(0, block, None)
        gist = _gist(book.entry(row))
        for waiting in book.entries(confirmed=False):
            if _gist(waiting) == gist:
                return waiting
        row.id = book.new_id()
        book.add(row)
        return book.entry(row)


def list_pending(folder: MemoryFolder, now: datetime) -> Pending:
    with open_book(folder, now) as book:
        candidates, confirmed = book.entries(confirmed=False), book.entries(confirmed=True)
    return Pending(candidates, near_entries(candidates, confirmed), book.problems)


def count_pending(folder: MemoryFolder) -> int:
    """How many candidates wait. A ledger that cannot be read has none."""
    try:
        with open_book(folder, None) as book:
            return sum(row.filed is None for row in book.rows)
    except (MemoryFaultError, OSError):
        return 0


def get_candidate(folder: MemoryFolder, number: int, now: datetime) -> Entry:
    with open_book(folder, now) as book:
        return book.entry(book.need(number, confirmed=False))


def amend(
    folder: MemoryFolder,
    number: int,
    wording: Wording,
    now: datetime,
    *,
    revision: str | None = None,
) -> Entry:
    """Reword a candidate, which stays one."""
    with open_book(folder, now) as book:
        row = book.need(number, confirmed=False, revision=revision)
        reword(row.block, wording, folder.language, now.astimezone(folder.zone).date())
        book.save(None)
        return book.entry(row)


def approve(
    folder: MemoryFolder,
    number: int,
    now: datetime,
    *,
    channel: Channel = "command",
    revision: str | None = None,
) -> Entry:
    """Confirm a candidate under its id, and return it as it was proposed.

    It leaves pending.md last, so an approval that was cut short can be given again. One that
    replaces an entry that is gone needs its `revision`, which shows that the person knows.
    """
    with open_book(folder, now) as book:
        row = book.need(number, confirmed=False, revision=revision)
        candidate = book.entry(row)
        if candidate.orphaned and candidate.removes is None and revision is None:
            raise LedgerRefusedError(
                f"cannot approve {number}: entry {candidate.replaces}, which it replaces, is gone. "
                "Reject it, or approve it as a new entry with `nezuban memory review`."
            )
        changed = candidate.removes or candidate.replaces
        target = book.find(changed, confirmed=True)
        if changed and target is None and book.unreadable:
            book.need(changed, confirmed=True)  # raises: the entry may lie in the unreadable file
        book.check(None, *([target.filed] if target else []))
        if candidate.removes is None:
            _confirm(book, row, approval(folder, now, channel))
        if target and target.id != number:
            book.remove(target)
        book.remove(row)
        return candidate


def reject(
    folder: MemoryFolder, number: int, now: datetime, *, revision: str | None = None
) -> Entry:
    with open_book(folder, now) as book:
        row = book.need(number, confirmed=False, revision=revision)
        book.remove(row)
        return book.entry(row)


def approval(folder: MemoryFolder, now: datetime, channel: Channel) -> str:
    when = f"{now.astimezone(folder.zone):%Y-%m-%d %H:%M}"
    return load_templates(folder).say("ledger_approved", time=when, channel=channel)


def _confirm(book: Book, row: Row, approved: str) -> None:
    candidate = book.entry(row)
    if candidate.category == "unsure":
        raise LedgerRefusedError(
            f"cannot approve {row.id}: its category is not settled. Run `nezuban memory amend "
            f"{row.id} --category user` (or fiction, or project) first."
        ).coded("ledger_unsure", field="category")
    if book.find(row.id, confirmed=True):
        return
    language = book.folder.language
    block = Block(f"## {book.today}: {candidate.title}", confirmed=True, indent=row.block.indent)
    block.put("id", str(row.id), language)
    for key in _CARRIED:
        block.put(key, row.block.get(key), language)
    block.adopt(row.block.unknown)
    block.put("approved", approved, language)
    book.add(Row(row.id, block, candidate.category))


def _gist(entry: Entry) -> Entry:
    return replace(entry, id=0, date=None, revision="", evidence="", check="")
