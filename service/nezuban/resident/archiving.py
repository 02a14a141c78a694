"""Keeps a resident's archive level with its transcripts, and never waits long for it."""

import math
import time
from contextlib import suppress
from pathlib import Path

from nezuban.errors import EXPECTED, explain
from nezuban.notice_texts import Kind
from nezuban.resident.resident import Resident
from nezuban_memory.archive.catching_up import find_gaps, read_to_end
from nezuban_memory.archive.old_erasures import keep_erasures
from nezuban_memory.archive.transcript_list import locate, read_list, write_list
from nezuban_memory.database import waiting_at_most
from nezuban_memory.folder import MemoryFolder

_LOCK_WAIT = 0.25
_SLICE = 0.5  # of reading, before the loop looks at its agent again
_LAST_SLICE = 2.0  # before a briefing, which shows the last turns
_RETRY = 5.0
_CATCHES_UP = "It catches up by itself once that is fixed."

Stamp = tuple[int, int, int]


def stamp_of(path: Path) -> Stamp | None:
    """It changes when the file does. None for one that is missing or empty."""
    with suppress(OSError):
        if (status := path.stat()).st_size:
            return status.st_size, status.st_mtime_ns, status.st_ino
    return None


def archive_stamps(folder: MemoryFolder) -> tuple[Stamp | None, Stamp | None]:
    """Of the archive and its log. A write changes one of them."""
    return stamp_of(folder.archive), stamp_of(Path(f"{folder.archive}-wal"))


class Archiver:
    """Reads the live transcripts as they change, and all of them when there may be a gap."""

    def __init__(self, resident: Resident) -> None:
        self._resident = resident
        self._sizes: dict[Path, int] = {}  # what the list is still to be told
        self._live: dict[Path, Stamp | None] = {}  # as they were when last read to the end
        self._archive: object = None  # its stamp after we last used it
        self._behind = True
        self._failures = 0
        self._due = 0.0

    @property
    def rest(self) -> float:
        """The seconds until it needs a round."""
        return max(self._due - time.monotonic(), 0.05) if self._behind else math.inf

    @property
    def is_failing(self) -> bool:
        return self._failures > 0

    @property
    def archive_changed(self) -> bool:
        """Another process has written, restored or removed it. Any thread may ask."""
        return self._archive != self._archive_stamp()

    def keep_up(self) -> None:
        live = self._live_stamps()
        self._behind = self._behind or self.archive_changed
        if time.monotonic() >= self._due and (self._behind or live != self._live):
            self._attempt(live, _SLICE, everything=self._behind)

    def finish_session(self) -> None:
        """Before the session ends. What cannot be read now is read later."""
        self._behind = self._behind or self.archive_changed
        self._attempt(self._live_stamps(), _LAST_SLICE, everything=False, last=True)

    def _attempt(
        self,
        live: dict[Path, Stamp | None],
        seconds: float,
        *,
        everything: bool,
        last: bool = False,
    ) -> None:
        resident = self._resident
        try:
            with waiting_at_most(_LOCK_WAIT):
                whole = self._read(live, seconds, everything=everything, last=last)
        except Exception as error:
            if not isinstance(error, EXPECTED) and not self._failures:
                resident.log.exception("archiving failed")
            self._failures += 1
            self._behind, self._due = True, time.monotonic() + _RETRY
            if last or self._failures > 1:  # a search or an import may hold the lock for a moment
                resident.post(Kind.ARCHIVE, error=f"{explain(error)} {_CATCHES_UP}")
            with suppress(*EXPECTED):
                self._update_list(live, sizes=True)
            return
        self._archive, self._due = self._archive_stamp(), 0
        if not whole:
            self._behind = True
            return
        self._live = live
        if everything:
            self._behind, self._failures = False, 0
            resident.close(Kind.ARCHIVE)

    def _read(
        self, live: dict[Path, Stamp | None], seconds: float, *, everything: bool, last: bool
    ) -> bool:
        """False if the time ran out."""
        folder = self._resident.folder
        sizes = {path: stamp[0] for path, stamp in live.items() if stamp}
        try:
            listed = self._update_list(live, sizes=last)
            sizes = listed | sizes if everything else sizes
        finally:  # a list that cannot be kept must not stop the archive
            if everything:
                keep_erasures(folder)
            unread = find_gaps(folder, sizes).unread
            whole = not unread or read_to_end(folder, unread, self._resident.now(), seconds)
        return whole

    def _update_list(self, live: dict[Path, Stamp | None], *, sizes: bool) -> dict[Path, int]:
        """Add the new transcripts. With `sizes`, also note how long the others are by now."""
        folder = self._resident.folder
        self._sizes |= {path: stamp[0] for path, stamp in live.items() if stamp}
        stored = read_list(folder)
        names = {path.name: path for path in self._sizes}
        moved = {p for p in stored if names.get(p.name, p) != p and not p.exists()}
        listed = {path: size for path, size in stored.items() if path not in moved}
        listed |= {path: size for path, size in self._sizes.items() if sizes or path not in listed}
        if listed != stored:
            write_list(folder, listed)
        self._sizes = {}
        return listed

    def _live_stamps(self) -> dict[Path, Stamp | None]:
        run = self._resident.run
        if run is None:
            return {}
        signals = run.signals
        paths = list(map(Path, signals.transcripts))
        with suppress(OSError):
            paths = [locate(path) or path for path in paths]
        # The driver reads on in a file that has moved, though no hook has named it yet.
        signals.transcripts = list(dict.fromkeys(map(str, reversed(paths))))[::-1]
        return {path: stamp_of(path) for path in paths}

    def _archive_stamp(self) -> object:
        return archive_stamps(self._resident.folder)
