"""What an archive says of where its sessions took place. A damaged archive says nothing."""

import os
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from nezuban_memory.archive.schema import MIGRATIONS
from nezuban_memory.database import explained, peek_database
from nezuban_memory.errors import MemoryFaultError


def transcripts_read(archive: Path) -> list[Path]:
    """The files that it was filled from, imported ones too, that still exist."""
    rows = _rows(archive, "SELECT path FROM sources")
    return [Path(os.fsdecode(path)) for (path,) in rows if os.path.isfile(path)]  # noqa: PTH113 - never raises


def workplaces(archive: Path) -> list[tuple[str, str]]:
    """Each agent with a folder in which it ran, the most recent first."""
    return _rows(
        archive,
        "SELECT agent, cwd FROM sessions JOIN turns ON session = sessions.id"
        " WHERE cwd != '' AND NOT subagent GROUP BY agent, cwd ORDER BY max(time) DESC",
    )


def _rows(archive: Path, query: str) -> list[Any]:
    with (
        suppress(MemoryFaultError),
        explained(archive),
        closing(peek_database(archive, MIGRATIONS)) as conn,
    ):
        return conn.execute(query).fetchall()
    return []
