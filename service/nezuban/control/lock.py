"""One daemon per home. The kernel frees the lock when its holder dies."""

import fcntl
import os
import time

from nezuban.errors import NezubanError
from nezuban.home import Home

_PID_WIDTH = 12


def take_lock(home: Home) -> int:
    """Returns a descriptor that must stay open."""
    descriptor = os.open(home.lock, os.O_RDWR | os.O_CREAT, 0o600)
    deadline = time.monotonic() + 0.5  # a client that asks who holds it holds it for a moment
    while not _try(descriptor, fcntl.LOCK_EX):
        if time.monotonic() > deadline:
            os.close(descriptor)
            raise NezubanError(
                f"cannot start: a daemon (pid {daemon_pid(home)}) already runs for {home.root}. "
                "See `nezuban status`, or end it with `nezuban down`."
            )
        time.sleep(0.02)
    os.pwrite(descriptor, f"{os.getpid():<{_PID_WIDTH}}".encode(), 0)
    return descriptor


def daemon_pid(home: Home) -> int | None:
    try:
        descriptor = os.open(home.lock, os.O_RDONLY)
    except OSError:
        return None
    try:
        text = b"" if _try(descriptor, fcntl.LOCK_SH) else os.read(descriptor, _PID_WIDTH).strip()
        return int(text) if text.isdigit() else None
    finally:
        os.close(descriptor)


def _try(descriptor: int, kind: int) -> bool:
    try:
        fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
