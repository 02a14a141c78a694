"""Complete the record of erasures from an archive of release 0.1.0, which kept no such record."""

from contextlib import suppress

from nezuban_memory.archive.erasures import (
    NO_ERASURES,
    Erasure,
    Erasures,
    add_erasures,
    erasure_of,
    read_erasures,
)
from nezuban_memory.archive.schema import open_archive
from nezuban_memory.errors import MemoryFaultError
from nezuban_memory.folder import MemoryFolder


def keep_erasures(folder: MemoryFolder) -> None:
    """Record the turns that only the archive knows to be forgotten, as release 0.1.0 left them."""
    if past := _unrecorded(folder, read_erasures(folder)):
        add_erasures(folder, past)


def known_erasures(folder: MemoryFolder) -> Erasures:
    """From the record and the archive, as far as each can be read."""
    erasures = NO_ERASURES
    with suppress(MemoryFaultError):
        erasures = read_erasures(folder)
    with suppress(MemoryFaultError):
        erasures = Erasures((*erasures.each, *_unrecorded(folder, erasures)))
    return erasures


def _unrecorded(folder: MemoryFolder, known: Erasures) -> list[Erasure]:
    if not folder.archive.exists():
        return []
    with open_archive(folder, reading=True) as conn:
        rows = conn.execute("SELECT id, opening FROM turns WHERE forgotten")
        if not (turns := [turn for turn, opening in rows if opening not in known.hashes]):
            return []
        # It was done after the last of nezuban's own entries that it erased.
        [(at,)] = conn.execute("SELECT max(time) FROM entries WHERE ours AND body ISNULL")
        return [erasure_of(conn, turns, at or 0)]
