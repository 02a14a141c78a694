"""The running daemon's variables, which may be older than this shell's."""

from nezuban.control.lock import daemon_pid
from nezuban.home import Home
from nezuban_supervisor.processes.facts import environment_of


def daemon_environment(home: Home) -> dict[str, str]:
    """Empty if no daemon runs, or if its environment cannot be read."""
    pid = daemon_pid(home)
    return (environment_of(pid) if pid else None) or {}
