"""Give the ledger as texts to `detail` and to the search index."""

import sqlite3
import zlib
from datetime import date, datetime, time
from typing import Literal

import msgspec

from nezuban_memory.archive.text_index import (
    IndexedText,
    refresh_after_erasure,
    refresh_texts,
)
from nezuban_memory.folder import MemoryFolder

_UNDATED = date(2000, 1, 1)


class LedgerText(msgspec.Struct, frozen=True):
    """`id` is m3 for entry 3, c3 for candidate 3, or references/NAME."""

    id: str
    kind: Literal["ledger", "candidate"]
    time: datetime
    title: str
    body: str

    @property
    def stamp(self) -> str:
        return f"{zlib.crc32(repr(self).encode()):08x}"


def ledger_texts(
    folder: MemoryFolder, *, candidates: bool = False, now: datetime | None = None
) -> list[LedgerText]:
    """With `now`, a title says whether its entry has expired or is stale."""
    if not (folder.ledger.is_dir() or folder.references.is_dir()):
        return []
    from nezuban_memory.ledger.book import open_book
    from nezuban_memory.ledger.index import entry_line, reference_line
    from nezuban_memory.ledger.references import scan_references

    def moment(day: date | None) -> datetime:
        return datetime.combine(day or _UNDATED, time(), folder.zone)

    with open_book(folder, now) as book:
        entries = [book.entry(row) for row in book.rows if candidates or row.filed]
    texts = [
        LedgerText(
            f"{'m' if entry.confirmed else 'c'}{entry.id}",
            "ledger" if entry.confirmed else "candidate",
            moment(entry.date),
            f"({entry.category}{', EXPIRED' * entry.expired}{', STALE' * entry.stale}) "
            + entry_line(entry),
            "\n".join(filter(None, [entry.content, entry.scope, entry.exception])),
        )
        for entry in entries
    ]
    return texts + [
        LedgerText(f"references/{r.name}", "ledger", moment(r.as_of), reference_line(r), r.text)
        for r in scan_references(folder, None)[0]
    ]


def refresh_ledger(conn: sqlite3.Connection, folder: MemoryFolder, *, candidates: bool) -> int:
    """Index the ledger, with its candidates only if asked, and count its texts."""
    texts = ledger_texts(folder, candidates=candidates)
    notes = {text.id: IndexedText(text.time.timestamp(), text.title, text.body) for text in texts}
    for kind in ("ledger", "candidate"):
        stamps = {text.id: text.stamp for text in texts if text.kind == kind}
        refresh_texts(conn, kind, stamps, notes.__getitem__)
    return len(texts)


def reindex_ledger(folder: MemoryFolder) -> None:
    """Take what was just erased out of the index."""
    refresh_after_erasure(folder, lambda conn: refresh_ledger(conn, folder, candidates=False))
