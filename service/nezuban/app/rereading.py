"""Keeps the turns of an archive that a restore replaces, by reading their transcripts again."""

from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime

from msgspec import Struct

from nezuban_memory.archive.catching_up import catch_up, read_to_end
from nezuban_memory.backup import Restored
from nezuban_memory.backup.sessions import spoken_turns, transcripts_read
from nezuban_memory.errors import MemoryFaultError
from nezuban_memory.folder import MemoryFolder


class RestoredMemory(Struct, frozen=True):
    """`previous` is a backup of what the folder held before, or None if it was empty.

    `left_out` counts the turns that are now only in `previous`.
    """

    name: str
    files: int = 0
    previous: str | None = None
    left_out: int = 0


def restore_and_reread(folder: MemoryFolder, restore: Callable[[], Restored]) -> RestoredMemory:
    """After `restore`, read the resident's own transcripts and those that it had imported."""
    earlier, turns = transcripts_read(folder.archive), spoken_turns(folder.archive)
    done = restore()
    with suppress(MemoryFaultError):  # their turns are counted as left out
        read_to_end(folder, earlier, datetime.now(UTC))
    with suppress(MemoryFaultError):  # the daemon tries again, and says why it cannot
        catch_up(folder, datetime.now(UTC))
    left_out = (turns - spoken_turns(folder.archive, forgotten_too=True)).total()
    return RestoredMemory(folder.name, done.files, done.previous, left_out)
