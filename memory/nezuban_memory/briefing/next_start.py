"""Prompts saved in restarts/, and the one that the person has set for the next agent."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import msgspec

from nezuban_memory.budget import units
from nezuban_memory.errors import BadInputError, MemoryFaultError
from nezuban_memory.files import locked, read_text, sync, write_atomic, write_new
from nezuban_memory.folder import MemoryFolder

_POINTER = "next.json"


@dataclass(frozen=True)
class NextStart:
    """What the next agent gets in place of the usual briefing. `path` holds the text.

    `at` is when it was set, in seconds since the epoch.
    """

    text: str
    pruned: bool
    path: Path
    at: float = 0


class _Pointer(msgspec.Struct, frozen=True):
    file: str
    pruned: bool
    at: float = 0


def save_prompt(folder: MemoryFolder, text: str, now: datetime, kind: str) -> Path:
    stem = f"{now.astimezone(folder.zone):%Y%m%d-%H%M%S}-{kind}"
    return write_new(folder.restarts, stem, ".md", text)


def set_next_start(
    folder: MemoryFolder,
    text: str,
    now: datetime,
    *,
    pruned: bool = False,
    budget: int | None = None,
) -> NextStart:
    """Set the next start, in place of any other. One over `budget` is refused, never cut."""
    if not text.strip():
        raise BadInputError("cannot set an empty start. Give it an agenda.").coded(
            "required", field="agenda"
        )
    if budget is not None and units(text) > budget:
        raise BadInputError(
            f"cannot start {folder.name} on {units(text):,} characters: its agent takes "
            f"{budget:,}. Keep less, or shorten the agenda."
        ).coded("start_too_long", most=budget)
    with locked(folder.restarts):
        path = save_prompt(folder, text, now, "pruned" if pruned else "start")
        start = NextStart(read_text(path), pruned, path, now.timestamp())
        _point_at(folder, start)
    return start


def pending_start(folder: MemoryFolder) -> NextStart | None:
    """The start as its file now is. If that is gone or empty, the usual briefing applies."""
    try:
        pointer = msgspec.json.decode(read_text(folder.restarts / _POINTER), type=_Pointer)
        path = folder.restarts / Path(pointer.file).name
        text = read_text(path)
        at = pointer.at or path.stat().st_mtime
    except (MemoryFaultError, msgspec.MsgspecError, OSError):
        return None
    return NextStart(text, pointer.pruned, path, at) if text.strip() else None


def clear_next_start(folder: MemoryFolder, taken: NextStart | None = None) -> None:
    """Go back to the usual briefing; with `taken`, only if that start is still the pending one."""
    with locked(folder.restarts):
        pending = pending_start(folder)
        if taken is None or pending is None or pending.path == taken.path:
            _point_at(folder, None)


def take_back(folder: MemoryFolder, start: NextStart, earlier: NextStart | None) -> None:
    """If `start` is still the pending one, put back the one that it replaced."""
    with locked(folder.restarts):
        pending = pending_start(folder)
        if pending and pending.path == start.path:
            _point_at(folder, earlier)


def is_superseded(folder: MemoryFolder, name: str, copy: Path) -> bool:
    """Whether a backup's file `name`, unpacked at `copy`, sets a start that must not come back.

    A folder that has the start's text already knows whether it is still pending, and a start
    that is pending there is the person's latest choice.
    """
    if folder.root / name != folder.restarts / _POINTER:
        return False
    try:
        pointer = msgspec.json.decode(copy.read_bytes(), type=_Pointer)
    except msgspec.MsgspecError:
        return True
    return (folder.restarts / Path(pointer.file).name).exists() or bool(pending_start(folder))


def _point_at(folder: MemoryFolder, start: NextStart | None) -> None:
    path = folder.restarts / _POINTER
    if start:
        write_atomic(path, msgspec.json.encode(_Pointer(start.path.name, start.pruned, start.at)))
    else:
        path.unlink(missing_ok=True)
        sync(folder.restarts)
