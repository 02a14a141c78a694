"""The ledger's four files, read together under a lock, with an id for every entry.

Reading never changes them. An entry that was typed without an id has one kept for it in ids.json,
until its file is next rewritten. The highest id ever given is kept there too.
"""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import date, datetime

import msgspec

from nezuban_memory.dates import parse_date
from nezuban_memory.errors import BadInputError, LedgerRefusedError, MemoryFaultError
from nezuban_memory.files import locked, read_text, write_atomic
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.ledger.document import Block, Document, parse_document
from nezuban_memory.ledger.entries import Entry, number_in, read_entry
from nezuban_memory.ledger.guarded_file import GuardedFile
from nezuban_memory.ledger.index import create_rules, refresh_index
from nezuban_memory.ledger.vocabulary import CONFIRMABLE, Category, category_name
from nezuban_memory.prompts.templates import load_templates


class _Ids(msgspec.Struct):
    last: int = 0
    unwritten: dict[str, int] = {}


@dataclass
class Row:
    """An entry where it lies. `filed` is its confirmed file's category, or None in pending.md."""

    id: int
    block: Block
    filed: Category | None


class Book:
    """Use it through `open_book`. `problems` names what could not be read, and why."""

    def __init__(self, folder: MemoryFolder, today: date | None) -> None:
        self.folder = folder
        self.today = today
        self.problems: list[str] = []
        self.rows: list[Row] = []
        self._files: dict[Category | None, tuple[GuardedFile, Document]] = {}
        self._unreadable: dict[Category | None, MemoryFaultError] = {}
        self._ids = _Ids()
        for filed in (*CONFIRMABLE, None):
            self._read(filed)
        self._number()

    @property
    def unreadable(self) -> list[str]:
        """The names of the confirmed files that could not be read."""
        return [_file_name(filed) for filed in self._unreadable if filed]

    def entry(self, row: Row) -> Entry:
        entry = read_entry(row.block, row.id, row.filed, self.today)
        if not self._is_orphaned(entry):
            return entry
        # Whoever was shown it with its target still there has not seen what approval does now.
        return msgspec.structs.replace(entry, orphaned=True, revision=f"{entry.revision}-orphaned")

    def entries(self, *, confirmed: bool) -> list[Entry]:
        found = [self.entry(row) for row in self.rows if row.block.confirmed == confirmed]
        return sorted(found, key=lambda entry: entry.id)

    def find(self, number: int | None, *, confirmed: bool) -> Row | None:
        rows = (r for r in self.rows if r.id == number and r.block.confirmed == confirmed)
        return next(rows, None)

    def need(self, number: int, *, confirmed: bool, revision: str | None = None) -> Row:
        """With `revision`, the entry must still be the one that the person was shown."""
        row = self.find(number, confirmed=confirmed)
        if row is None:
            raise self._missing(number, confirmed=confirmed)
        if revision not in {None, self.entry(row).revision}:
            raise LedgerRefusedError(
                f"cannot change {number}: it was edited meanwhile. Read it again."
            ).coded("ledger_changed", id=number)
        return row

    def check(self, *files: Category | None) -> None:
        """Raise unless each of these can be rewritten, so that a change is not begun in vain."""
        for filed in files:
            if filed in self._unreadable:
                raise self._unreadable[filed]
            self._files[filed][0].check()

    def new_id(self) -> int:
        self._ids.last += 1
        self._keep_ids()
        return self._ids.last

    def add(self, row: Row) -> None:
        self.check(row.filed)
        file, document = self._files[row.filed]
        if file.data is None:
            words = load_templates(self.folder)
            name = category_name(row.filed or "unsure", self.folder.language)
            key = "ledger_confirmed_title" if row.filed else "ledger_pending_title"
            document.items = [words.say(key, category=name)]
        document.add(row.block)
        self.rows.append(row)
        self.save(row.filed)

    def remove(self, row: Row) -> None:
        self._files[row.filed][1].remove(row.block)
        self.rows = [other for other in self.rows if other is not row]
        self.save(row.filed)

    def save(self, filed: Category | None) -> None:
        for row in self.rows:
            if row.filed == filed and number_in(row.block.get("id")) != row.id:
                row.block.put("id", str(row.id), self.folder.language)
        file, document = self._files[filed]
        if not document.reads_back():
            raise LedgerRefusedError(
                f'cannot rewrite {file.path}: a "<!--" or a code block in it is never closed, '
                "and would hide entries. Close it in an editor."
            ).coded("ledger_unclosed", file=file.path.name)
        file.write(document.text())
        self.keep_index(create=True)

    def keep_index(self, *, create: bool) -> None:
        """The index is made from the entries, so a fault here is named and undoes nothing."""
        try:
            if create:
                create_rules(self.folder)
            if not self._unreadable:
                refresh_index(self.folder, self.entries(confirmed=True), create=create)
        except MemoryFaultError as error:
            self.problems.append(str(error))

    def _is_orphaned(self, entry: Entry) -> bool:
        """Not if its own approval, cut short, took the target, or if that may be unreadable."""
        target = entry.removes or entry.replaces
        if entry.confirmed or not target or self.unreadable:
            return False
        return not (self.find(target, confirmed=True) or self.find(entry.id, confirmed=True))

    def _read(self, filed: Category | None) -> None:
        name = _file_name(filed)
        path = self.folder.ledger / name
        try:
            if not path.exists():
                spelt = (p for p in self.folder.ledger.glob("*") if p.name.lower() == name)
                path = next(spelt, path)
            file = GuardedFile.read(path)
        except (MemoryFaultError, OSError) as error:
            self._unreadable[filed] = MemoryFaultError(str(error)).coded(
                "ledger_unreadable", file=path.name
            )
            self.problems.append(str(error))
            return
        document = parse_document(file.text, confirmed=filed is not None)
        self._files[filed] = file, document
        self.rows += [Row(number_in(b.get("id")) or 0, b, filed) for b in document.blocks]
        self.problems += [
            f"cannot read line {line} of {path}: it stands under no heading. "
            'Put "## YYYY-MM-DD: title" above it.'
            for line in document.strays
        ]
        self.problems += [
            f'cannot read the expiry "{until}" in {path}: it is no clear date. '
            "Write it as 2027-03-31."
            for until in (block.get("expires") for block in document.blocks)
            if re.search(r"\d[-/.]\d+[-/.]\d", until) and not parse_date(until)
        ]

    def _number(self) -> None:
        with suppress(MemoryFaultError, msgspec.MsgspecError):
            self._ids = msgspec.json.decode(read_text(self.folder.ledger / "ids.json"), type=_Ids)
        before = self._ids
        self._ids = _Ids(max([before.last, *(row.id for row in self.rows)]))
        holders: dict[int, Row] = {}
        seen: Counter[str] = Counter()
        for row in self.rows:
            if row.id and _may_share(holders.setdefault(row.id, row), row):
                continue
            mark = hashlib.sha256(repr((row.filed, row.block.lines)).encode()).hexdigest()[:16]
            seen[mark] += 1
            key = f"{mark}-{seen[mark]}"
            row.id = self._ids.unwritten[key] = before.unwritten.get(key, self._ids.last + 1)
            self._ids.last = max(self._ids.last, row.id)
        if self._ids != before:
            with suppress(MemoryFaultError):  # a folder that is read-only can still be read
                self._keep_ids()

    def _keep_ids(self) -> None:
        write_atomic(self.folder.ledger / "ids.json", msgspec.json.encode(self._ids).decode())

    def _missing(self, number: int, *, confirmed: bool) -> MemoryFaultError:
        if self.find(number, confirmed=not confirmed):
            state = "only a candidate" if confirmed else "already confirmed"
            verb = "pending" if confirmed else "list"
            return BadInputError(f"{number} is {state}. See `nezuban memory {verb}`.").coded(
                "ledger_decided", id=number
            )
        for filed, error in self._unreadable.items():
            if (filed is not None) == confirmed:
                return error
        kind, verb = ("confirmed entry", "list") if confirmed else ("candidate", "pending")
        return BadInputError(f"there is no {kind} {number}. See `nezuban memory {verb}`.").coded(
            "ledger_gone", id=number
        )


def _file_name(filed: Category | None) -> str:
    return f"confirmed_{filed}.md" if filed else "pending.md"


def _may_share(holder: Row, row: Row) -> bool:
    """A copied entry needs an id of its own, unlike one whose approval was cut short."""
    same_words = holder.block.get("content") == row.block.get("content")
    return holder is row or (same_words and holder.filed is not None and row.filed is None)


@contextmanager
def open_book(
    folder: MemoryFolder, now: datetime | None, *, create: bool = False
) -> Iterator[Book]:
    """With no `now`, nothing is marked expired or stale."""
    today = now.astimezone(folder.zone).date() if now else None
    if not (create or folder.ledger.is_dir()):
        yield Book(folder, today)
        return
    with locked(folder.ledger):
        book = Book(folder, today)
        book.keep_index(create=False)
        yield book
