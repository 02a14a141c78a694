"""Finds the rollout of one Codex process by the files that it holds open.

Its folder or its time would not do: another Codex may be running in the same folder.
Nor is an open rollout enough, since it may be another's that is only being read.
"""

from contextlib import suppress
from pathlib import Path

import psutil

from nezuban_supervisor.drivers.rows import parse, table
from nezuban_supervisor.drivers.signals import Signals

_ID_LENGTH = 36
_LOCKS = "thread-writer-locks"
_TRYING = ".coordination.lock"  # held while Codex tries every thread's lock for a stale one


class RolloutFinder:
    """Remembers which process under the pane's is Codex, since looking for it is slow."""

    def __init__(self) -> None:
        self._holders: dict[int, psutil.Process] = {}
        self._is_main: dict[Path, bool] = {}

    def find(self, home: Path, signals: Signals, pid: int) -> tuple[str, str | None] | None:
        """The live session's id and, from its first prompt on, its rollout."""
        held = self._held(pid)
        if any(path.name == _TRYING for path in held):
            return None
        locked = [path.stem for path in held if _is_lock(path)]
        with suppress(OSError):
            rollouts = [path for path in held if _is_rollout(path)]
            if (home / _LOCKS).is_dir():  # else it is a Codex that takes no locks
                rollouts = [path for path in rollouts if path.stem[-_ID_LENGTH:] in locked]
            if rollouts := [path for path in rollouts if self._main(path)]:
                # After /new the old one stays open.
                newest = max(rollouts, key=lambda path: path.stat().st_mtime)
                return newest.stem[-_ID_LENGTH:], str(newest)
        if not signals.sessions:
            return (locked[0], None) if locked else None
        if not held and not signals.transcripts:  # it died before its rollout was seen
            session = signals.sessions[-1]
            for path in home.glob(f"sessions/*/*/*/rollout-*-{session}.jsonl"):
                return session, str(path)
        return None

    def _held(self, pid: int) -> list[Path]:
        if pid in self._holders and (held := _session_files(self._holders[pid])):
            return held
        with suppress(psutil.Error):
            # From the top down, as the agent may itself run another Codex.
            family = [psutil.Process(pid)] if pid else []
            for process in family:
                if held := _session_files(process):
                    self._holders = {pid: process}
                    return held
                family.extend(process.children())
        return []

    def _main(self, rollout: Path) -> bool:
        """Whether it is the person's thread, and not a subagent's."""
        if rollout not in self._is_main:
            with rollout.open("rb") as file:
                header = parse(file.readline())
            if header is None:
                return False
            self._is_main[rollout] = not table(table(header.get("payload")).get("source"))
        return self._is_main[rollout]


def _session_files(process: psutil.Process) -> list[Path]:
    try:
        paths = [Path(file.path) for file in process.open_files()] if process.is_running() else []
    except (psutil.Error, OSError):
        return []
    return [path for path in paths if _is_rollout(path) or path.parent.name == _LOCKS]


def _is_rollout(path: Path) -> bool:
    return path.name.startswith("rollout-") and path.suffix == ".jsonl"


def _is_lock(path: Path) -> bool:
    """Codex takes a thread's lock once it is past its start-up dialogs."""
    return path.parent.name == _LOCKS and len(path.stem) == _ID_LENGTH
