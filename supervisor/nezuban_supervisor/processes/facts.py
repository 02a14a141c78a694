"""Reads facts about processes through psutil. A fact that cannot be read is None, not an error."""

import time
from collections.abc import Callable, Iterator
from typing import TypeVar

import psutil

T = TypeVar("T")

# On macOS, environ() and cmdline() now and then raise OSError(0) in psutil 7.2.1, and
# SystemError in 7.2.2. So does name(), which reads the command line when the name is long.
PROCESS_ERRORS = (psutil.Error, OSError, SystemError, RuntimeError)
GONE = (psutil.NoSuchProcess, ProcessLookupError, FileNotFoundError)
_TRIES = 3


def read_fact(read: Callable[[], T]) -> T | None:
    """Tries again after an error that may pass."""
    for _ in range(_TRIES):
        try:
            return read()
        except (*GONE, psutil.AccessDenied):
            return None
        except PROCESS_ERRORS:
            time.sleep(0.001)
    return None


def environment_of(pid: int) -> dict[str, str] | None:
    """None also where it reads as empty, as that of Apple's own programs does."""
    return read_fact(lambda: psutil.Process(pid).environ()) or None


def command_line_of(pid: int) -> list[str] | None:
    return read_fact(lambda: psutil.Process(pid).cmdline())


def name_of(pid: int) -> str | None:
    return read_fact(lambda: psutil.Process(pid).name())


def parent_of(pid: int) -> int | None:
    """Use this and `tree_of`, since psutil's parent() and children() compare start times.

    On macOS a child seems older than its parent if the clock was set back between their starts.
    """
    return read_fact(lambda: psutil.Process(pid).ppid())


def tree_of(pid: int) -> Iterator[int]:
    """The process, then its descendants from the top down. They are looked for only if needed."""
    yield pid
    parents = {other: parent_of(other) for other in read_fact(psutil.pids) or () if other != pid}
    found = [pid]
    for parent in found:
        children = [child for child, its_parent in parents.items() if its_parent == parent]
        found.extend(children)
        yield from children
