"""What an archive says of its sessions and turns. A damaged archive says nothing."""

import os
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from nezuban_memory.archive.schema import MIGRATIONS
from nezuban_memory.archive.transcript_list import locate
from nezuban_memory.database import explained, peek_database
from nezuban_memory.errors import MemoryFaultError


def transcripts_read(archive: Path) -> list[Path]:
    """The files that it was filled from, imported ones too, where they are now."""
    found = []
    for (path,) in _rows(archive, "SELECT path FROM sources"):
        with suppress(OSError):  # such as a folder of another user's
            found.append(locate(Path(os.fsdecode(path))))
    return list(dict.fromkeys(filter(None, found)))


def spoken_turns(archive: Path, *, forgotten_too: bool = False) -> Counter[int]:
    """The turns that have words, each by a hash that is the same in every archive."""
    query = "SELECT opening FROM turns WHERE spoken OR (forgotten AND ?)"
    return Counter(opening for (opening,) in _rows(archive, query, forgotten_too))


def workplaces(archive: Path) -> list[tuple[str, str]]:
    """Each agent with a folder in which it ran, the most recent first."""
    return _rows(
        archive,
        "SELECT agent, cwd FROM sessions JOIN turns ON session = sessions.id"
        " WHERE cwd != '' AND NOT subagent GROUP BY agent, cwd ORDER BY max(time) DESC",
    )


def _rows(archive: Path, query: str, *values: object) -> list[Any]:
    with (
        suppress(MemoryFaultError),
        explained(archive),
        closing(peek_database(archive, MIGRATIONS)) as conn,
    ):
        return conn.execute(query, values).fetchall()
    return []
