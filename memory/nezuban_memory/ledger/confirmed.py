"""Read, edit and forget what the person has confirmed."""

from datetime import datetime

import msgspec

from nezuban_memory.errors import BadInputError
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.ledger.book import Row, open_book
from nezuban_memory.ledger.candidates import Channel, approval
from nezuban_memory.ledger.entries import Entry, Wording, category_of, reword
from nezuban_memory.ledger.references import Reference, scan_references
from nezuban_memory.ledger.texts import reindex_ledger


class Confirmed(msgspec.Struct, frozen=True):
    """The confirmed entries by id, the references by name, and what could not be read."""

    entries: list[Entry]
    references: list[Reference]
    problems: list[str]


def list_confirmed(
    folder: MemoryFolder, now: datetime | None, category: str | None = None
) -> Confirmed:
    """With `category`, only its entries. With no `now`, nothing is marked expired or stale."""
    wanted = category_of(Wording(category=category)) if category else None
    with open_book(folder, now) as book:
        entries = [e for e in book.entries(confirmed=True) if wanted in {None, e.category}]
    references, problems = ([], []) if wanted else scan_references(folder, book.today)
    return Confirmed(entries, references, book.problems + problems)


def get_entry(folder: MemoryFolder, number: int, now: datetime) -> Entry:
    with open_book(folder, now) as book:
        return book.entry(book.need(number, confirmed=True))


def look_up(folder: MemoryFolder, name: str, now: datetime) -> Entry | Reference:
    """A confirmed entry by its id, or a reference by its name. Never a candidate."""
    name = name.strip()
    if (digits := name.lstrip("#m")).isdecimal() and len(digits) < 10:
        return get_entry(folder, int(digits), now)
    for reference in scan_references(folder, now.astimezone(folder.zone).date())[0]:
        if name in {reference.name, f"references/{reference.name}"}:
            return reference
    raise BadInputError(f'there is no entry or reference "{name}". See `nezuban memory list`.')


def edit(  # noqa: PLR0913 - the last two say who edits, and what they saw
    folder: MemoryFolder,
    number: int,
    wording: Wording,
    now: datetime,
    *,
    channel: Channel = "command",
    revision: str | None = None,
) -> Entry:
    """Reword an entry. The person thereby vouches for it anew, so it is no longer stale."""
    with open_book(folder, now) as book:
        row = book.need(number, confirmed=True, revision=revision)
        filed = row.filed if wording.category is None else category_of(wording)
        if filed == "unsure":
            raise BadInputError(
                "a confirmed entry cannot be unsure. Use user, fiction or project."
            ).coded("ledger_unsure", field="category")
        book.check(row.filed, filed)
        reword(row.block, wording, folder.language, now.astimezone(folder.zone).date())
        approved = f"{approval(folder, now, channel)}\n{row.block.get('approved')}".strip()
        row.block.put("approved", approved, folder.language)
        if filed == row.filed:
            book.save(filed)
            return book.entry(row)
        moved = Row(number, row.block, filed)
        book.add(moved)
        book.remove(row)
        return book.entry(moved)


def forget(
    folder: MemoryFolder, number: int, now: datetime, *, revision: str | None = None
) -> Entry:
    """Delete an entry. Its id is never given again."""
    with open_book(folder, now) as book:
        row = book.need(number, confirmed=True, revision=revision)
        book.remove(row)
    reindex_ledger(folder)
    return book.entry(row)
