"""Keeps the turns of an archive that a restore replaces, by reading their transcripts again."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime

from nezuban_memory.archive.catching_up import catch_up, read_to_end
from nezuban_memory.backup.sessions import transcripts_read
from nezuban_memory.errors import MemoryFaultError
from nezuban_memory.folder import MemoryFolder


@contextmanager
def rereading(folder: MemoryFolder) -> Iterator[None]:
    """After the block, read the resident's own transcripts and those that it had imported."""
    earlier = transcripts_read(folder.archive)
    yield
    with suppress(MemoryFaultError):  # the backup of what was there has them
        read_to_end(folder, earlier, datetime.now(UTC))
    with suppress(MemoryFaultError):  # the daemon tries again, and says why it cannot
        catch_up(folder, datetime.now(UTC))
