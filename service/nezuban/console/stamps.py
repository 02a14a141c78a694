"""Tells, without opening them, whether any process may have written a resident's databases."""

import time
from contextlib import suppress
from pathlib import Path

from nezuban.console.visit import Visit
from nezuban_memory.distillation.schema import profile_path

# A commit is in the log before it can be read, and some file systems keep only whole seconds.
_SETTLING = 2.0


def memory_stamp(visit: Visit) -> object:
    """Differs after a write. It holds the minute too, since "today" and silences run out."""
    databases = visit.folder.archive, profile_path(visit.folder)
    files = [_file_stamp(Path(f"{path}{end}")) for path in databases for end in ("", "-wal")]
    return visit.now.replace(second=0, microsecond=0), files


def _file_stamp(path: Path) -> object:
    with suppress(FileNotFoundError):
        facts = path.stat()
        if facts.st_size:  # a mere reader makes an empty log, and removes it again
            settled = abs(time.time() - facts.st_mtime) > _SETTLING
            return (facts.st_mtime_ns, facts.st_size, facts.st_ino) if settled else time.monotonic()
    return None
