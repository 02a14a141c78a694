"""Finds the process of a hook's host, which tells the person's terminal windows apart."""

import os

from nezuban_supervisor.processes.facts import name_of, parent_of
from nezuban_supervisor.processes.identity import ProcessId

_SHELLS = frozenset({"sh", "bash", "dash", "zsh", "fish", "ksh", "ash", "busybox", "env"})


def host_process() -> str:
    """The nearest ancestor that is no shell, or "" if it has gone."""
    pid: int | None = os.getppid()
    while pid and name_of(pid) in _SHELLS:
        pid = parent_of(pid)
    found = ProcessId.of(pid) if pid and pid > 1 else None
    return f"{found.pid} {found.started}" if found else ""


def is_open(process: str) -> bool:
    pid, _, started = process.partition(" ")
    return bool(process) and ProcessId(int(pid), started).is_alive()
