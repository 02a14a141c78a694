"""A pane's output, copied to a file by tmux, so that it outlives the server."""

import re
import shlex
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

KEPT_BYTES = 1 << 20
_OVERLAP = 64 << 10  # a secret may have begun in what was looked at before
_NEW_ROW = re.compile(r"\x1b\[[0-9;]*[ABEFHdf]|[\r\n]")
_ROW_END = re.compile(_NEW_ROW.pattern.encode())
_GAP = re.compile(r"\x1b\[[0-9]*[CG]|\t")
_OTHER = re.compile(
    r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\)|[ -/]*[0-~])|[\x00-\x1f]"
)


def pipe_command(path: Path) -> str:
    """For `pipe-pane`, which expands formats and dates in it."""
    return f"exec cat >>{shlex.quote(str(path))}".replace("#", "##").replace("%", "%%")


def trim(path: Path) -> bool:
    """True if its start was cut off."""
    with suppress(FileNotFoundError):
        if path.stat().st_size > 2 * KEPT_BYTES:
            path.write_bytes(_tail(path))  # in place, since tmux holds it open
            return True
    return False


def censor(path: Path, mask: Callable[[str], str], done: int = 0) -> int:
    """Mask the finished rows past the first `done` bytes, and return the size that was seen.

    Rows are overwritten by as many bytes, so nothing that tmux appends meanwhile is lost.
    """
    with suppress(FileNotFoundError), path.open("r+b") as file:
        size = file.seek(0, 2)
        if size == done:
            return size
        start = file.seek(max(0, done - _OVERLAP) if done < size else 0)
        data = file.read(size - start)
        ends = [found.span() for found in _ROW_END.finditer(data)] or [(0, 0)]
        first = ends[0][1] if start else 0
        data = data[first : ends[-1][0]]
        text = "\n".join(_rows(data))
        if (masked := mask(text)) != text:
            file.seek(start + first)
            file.write(masked.encode()[: len(data)].ljust(len(data), b"\0"))
        return size
    return 0


def read_rows(path: Path) -> list[str]:
    """Each row that was drawn, once, and not as it grew key by key."""
    try:
        return _rows(_tail(path))
    except OSError:
        return []


def _rows(data: bytes) -> list[str]:
    text = _GAP.sub(" ", data.decode(errors="replace"))
    rows: list[str] = []
    for row in dict.fromkeys(_OTHER.sub("", part).rstrip() for part in _NEW_ROW.split(text)):
        if rows and row.startswith(rows[-1]):
            rows.pop()
        if row:
            rows.append(row)
    return rows


def _tail(path: Path) -> bytes:
    with path.open("rb") as file:
        file.seek(max(0, file.seek(0, 2) - KEPT_BYTES))
        return file.read()
