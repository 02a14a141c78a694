"""When a resident's Talk page was last in view. The console writes it, and the daemon reads it."""

import os
from contextlib import suppress
from pathlib import Path

from nezuban.home import Home


def _mark(home: Home, name: str) -> Path:
    return home.run_of(name) / "watched"


def note_watching(home: Home, name: str, now: float) -> None:
    with suppress(OSError):  # at worst, an alert is sent that was not needed
        _mark(home, name).touch(0o600)
        os.utime(_mark(home, name), (now, now))


def was_watched(home: Home, name: str, since: float, now: float) -> bool:
    """A mark from the future was left before the clock was set back."""
    with suppress(OSError):
        return since <= _mark(home, name).stat().st_mtime <= now + 1
    return False
