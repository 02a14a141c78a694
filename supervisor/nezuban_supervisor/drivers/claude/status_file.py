"""Finds the status file of one Claude Code, which is named for its pid."""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from nezuban_supervisor.drivers.rows import parse
from nezuban_supervisor.processes import facts

_DEEPEST = 8  # wrappers


class StatusFinder:
    """Under a wrapper that stays, that pid is not the pane's."""

    def __init__(self) -> None:
        self._found: dict[int, int] = {}

    def pid_under(self, folder: Path, pane_pid: int, sessions: Collection[str]) -> int:
        """Another Claude Code may have the same session open, or run under this one."""
        known = self._found.get(pane_pid)
        if known and (folder / f"{known}.json").exists():
            return known
        if not (pane_pid and sessions):
            return pane_pid
        for path in folder.glob("*.json"):
            with suppress(OSError, ValueError):
                pid = int(path.stem)
                session = (parse(path.read_bytes()) or {}).get("sessionId")
                if session in sessions and _is_under(pid, pane_pid):
                    self._found = {pane_pid: pid}
                    return pid
        return pane_pid


def _is_under(pid: int, top: int) -> bool:
    for _ in range(_DEEPEST):
        if pid in {top, 0}:
            break
        pid = facts.parent_of(pid) or 0
    return pid == top
