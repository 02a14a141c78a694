"""Finds the process of a hook's host, which tells the person's terminal windows apart."""

from contextlib import suppress

import psutil

from nezuban_supervisor.processes.identity import ProcessId

_SHELLS = frozenset({"sh", "bash", "dash", "zsh", "fish", "ksh", "ash", "busybox", "env"})


def host_process() -> str:
    """The nearest ancestor that is no shell, or "" if it has gone."""
    with suppress(psutil.Error):
        process = psutil.Process().parent()
        while process and process.name() in _SHELLS:
            process = process.parent()
        if process and process.pid > 1 and (found := ProcessId.of(process.pid)):
            return f"{found.pid} {found.started}"
    return ""


def is_open(process: str) -> bool:
    pid, _, started = process.partition(" ")
    return bool(process) and ProcessId(int(pid), started).is_alive()
