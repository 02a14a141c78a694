"""Reads the daemon's log, and follows it."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from nezuban.home import Home

Entry = dict[str, Any]
"""One line of the log. Each kind of event has its own fields."""


class LogReader:
    """The whole log, or with `name` only that resident's part."""

    def __init__(self, home: Home, name: str | None) -> None:
        self._path = home.log
        self._name = name
        self._seen = b""

    def last(self, count: int) -> list[Entry]:
        """The newest entries, oldest first, reaching back into the rotated file."""
        older = _whole_lines(self._path.with_name(f"{self._path.name}.1"))
        self._seen = _whole_lines(self._path)
        return list(self._entries(older + self._seen))[-count:]

    def new(self) -> list[Entry]:
        """The entries that were written since the last read."""
        seen, self._seen = self._seen, _whole_lines(self._path)
        return list(self._entries(self._seen.removeprefix(seen)))

    def _entries(self, text: bytes) -> Iterator[Entry]:
        for line in text.splitlines():
            with suppress(ValueError):  # a line cut short by a full disk
                entry = msgspec.json.decode(line, type=Entry)
                if self._name is None or entry.get("resident") == self._name:
                    yield entry


def _whole_lines(path: Path) -> bytes:
    data = path.read_bytes() if path.exists() else b""
    return data[: data.rfind(b"\n") + 1]
