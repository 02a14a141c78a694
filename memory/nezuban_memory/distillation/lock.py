"""One run at a time for each resident. The lock ends with its process."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager

from nezuban_memory.errors import MemoryFaultError
from nezuban_memory.files import make_folder
from nezuban_memory.folder import MemoryFolder

_NAME = ".distill.tmp"  # backups pass over hidden .tmp files
_TRIES = 20  # `is_running` holds the lock for an instant


class RunningError(MemoryFaultError):
    """Another process is distilling or summarising this memory."""


@contextmanager
def sole_run(folder: MemoryFolder, doing: str) -> Iterator[None]:
    make_folder(folder.root)
    descriptor = os.open(folder.root / _NAME, os.O_CREAT | os.O_RDWR, 0o600)
    try:
        for _ in range(_TRIES):
            if _take(descriptor, fcntl.LOCK_EX):
                break
            time.sleep(0.02)
        else:
            raise RunningError(
                f"cannot {doing}: {folder.name} is being distilled. Try again when "
                f"`nezuban distill -r {folder.name} --status` says that it has ended."
            ).coded("distilling", name=folder.name)
        yield
    finally:
        os.close(descriptor)


def is_running(folder: MemoryFolder) -> bool:
    try:
        with (folder.root / _NAME).open("rb") as file:
            return not _take(file.fileno(), fcntl.LOCK_SH)
    except FileNotFoundError:
        return False


def _take(descriptor: int, how: int) -> bool:
    try:
        fcntl.flock(descriptor, how | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
