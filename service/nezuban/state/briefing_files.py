"""What the running agent was given, as kept in its run folder for its hooks."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec

from nezuban_memory.files import locked, read_text, write_atomic

_SAME_EVENT = 30.0  # the hooks of one event all run within this many seconds


class Hinted(msgspec.Struct, frozen=True):
    """The hints that a session has had since it was briefed. Before `since` it was compacted."""

    session: str = ""
    since: float = 0
    keys: tuple[str, ...] = ()


@dataclass(frozen=True)
class BriefingFiles:
    """The briefing, its parts, and the record of hints."""

    run_folder: Path

    @property
    def whole(self) -> Path:
        return self.run_folder / "briefing.txt"

    def part(self, number: int) -> Path:
        return self.run_folder / f"briefing-{number}.txt"

    def write(self, text: str, parts: Sequence[str], *, since: float = 0) -> None:
        """Replace the briefing, and forget the hints that went with the old one."""
        write_if_changed(self.whole, text)
        numbered = {self.part(number): part for number, part in enumerate(parts, 1)}
        for path in set(self.run_folder.glob("briefing-*.txt")) - numbered.keys():
            path.unlink()
        for path, part in numbered.items():
            write_if_changed(path, part)
        for path in self.run_folder.glob("untaken-*"):
            path.unlink()
        self.note_hinted(Hinted(since=since))

    def take_fresh(self, number: int, of: int, compose: Callable[[], tuple[str, list[str]]]) -> str:
        """One hook's part of a new briefing. The first to ask composes it for all of them."""
        untaken = [self.run_folder / f"untaken-{each}" for each in range(1, of + 1)]
        with locked(self.run_folder):
            own = untaken[number - 1]
            if not (own.exists() and abs(time.time() - own.stat().st_mtime) < _SAME_EVENT):
                self.write(*compose(), since=time.time())
                for path in untaken:
                    path.touch(mode=0o600)
            own.unlink()
            return read_text(self.part(number)) if self.part(number).exists() else ""

    def hinted(self) -> Hinted:
        with suppress(OSError, msgspec.DecodeError):
            return msgspec.json.decode(self._hinted.read_bytes(), type=Hinted)
        return Hinted()

    def note_hinted(self, hinted: Hinted) -> None:
        """Not synced, since a prompt waits for it. If it is lost, a hint may come twice."""
        with suppress(OSError):
            self._hinted.touch(mode=0o600)
            self._hinted.write_bytes(msgspec.json.encode(hinted))

    @property
    def _hinted(self) -> Path:
        return self.run_folder / "hinted.json"


def write_if_changed(path: Path, text: str, mode: int = 0o600) -> None:
    """Most of a run's files are the same at each start, and a sync takes milliseconds."""
    if not (path.is_file() and path.read_bytes() == text.encode(errors="replace")):
        write_atomic(path, text, mode=mode, full=False)  # the next start writes it again
