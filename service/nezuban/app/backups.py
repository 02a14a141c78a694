"""Backs up a resident's or a project's memory, and restores it."""

from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from nezuban.app.access import require_person
from nezuban_memory import backup
from nezuban_memory.archive.catching_up import catch_up
from nezuban_memory.errors import MemoryFaultError
from nezuban_memory.folder import MemoryFolder


def back_up(folder: MemoryFolder, target: Path | None) -> backup.Backup:
    return backup.backup(_plainly_named(folder), target, datetime.now(UTC))


def restore(folder: MemoryFolder, file: Path) -> backup.Restored:
    """Put a backup back, and read the newer turns from the transcripts again."""
    require_person("restore", "that would replace what the person has confirmed")
    restored = backup.restore(_plainly_named(folder), file, datetime.now(UTC))
    with suppress(MemoryFaultError):  # the daemon tries again, and says why it cannot
        catch_up(folder, datetime.now(UTC))
    return restored


def _plainly_named(folder: MemoryFolder) -> MemoryFolder:
    """The name goes into a backup's file name, and a project's name is a path."""
    return replace(folder, name=folder.root.name)
