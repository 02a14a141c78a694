"""Keeps the private tmux server running and within reach."""

import os
import signal
import threading
from collections.abc import Collection
from contextlib import suppress

import msgspec

from nezuban.errors import RefusedError
from nezuban.home import Home
from nezuban_memory.errors import MemoryFaultError
from nezuban_memory.files import write_atomic
from nezuban_supervisor.errors import NoServerError, TmuxError
from nezuban_supervisor.polling import poll
from nezuban_supervisor.processes.identity import ProcessId
from nezuban_supervisor.processes.sweep import RUN_VARIABLE
from nezuban_supervisor.tmux.pane import PaneFacts, list_panes
from nezuban_supervisor.tmux.server import CONFIGURATION, TmuxServer

# Set by a service unit whose tmux server is a unit of its own.
MANAGED_VARIABLE = "NEZUBAN_TMUX_MANAGED"
NO_RUN = "none"
UTF8_LOCALE = "en_US.UTF-8" if os.uname().sysname == "Darwin" else "C.UTF-8"
# Ours, the service manager's, and those of a terminal or agent that nezuban was started from.
_PRIVATE_PREFIXES = ("NEZUBAN_", "WATCHDOG_", "LISTEN_", "MEMORY_PRESSURE_", "MANAGERPID")
_PRIVATE = frozenset(
    {
        *("NOTIFY_SOCKET", "INVOCATION_ID", "JOURNAL_STREAM", "SYSTEMD_EXEC_PID"),
        *("XPC_SERVICE_NAME", "XPC_FLAGS"),
        *("TMUX", "TMUX_PANE", "COLUMNS", "LINES"),
        *("CLAUDECODE", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_BRIDGE_SESSION_ID"),
    }
)


def shared_environment() -> dict[str, str]:
    """What of this process's environment the tmux server, and so every agent, may have."""
    environment = {
        key: value
        for key, value in os.environ.items()
        if key not in _PRIVATE and not key.startswith(_PRIVATE_PREFIXES)
    }
    environment.setdefault("PATH", os.defpath)
    if not any(environment.get(key) for key in ("LC_ALL", "LANG")):
        environment["LANG"] = UTF8_LOCALE
    return {**environment, RUN_VARIABLE: NO_RUN}


def tmux_server(home: Home) -> TmuxServer:
    home.check_sockets()
    return TmuxServer(home.tmux_socket, home.tmux_configuration, shared_environment())


def server_pid(home: Home) -> int | None:
    process = TmuxHost(home).find()
    return process.pid if process else None


def live_residents(home: Home) -> list[str]:
    """Those whose agent runs, whether or not a daemon does. No server is started."""
    if home.tmux_configuration.exists() or home.tmux_socket.exists():
        with suppress(NoServerError):
            return [name for name, facts in TmuxHost(home).reach().items() if not facts.dead]
    return []


def refuse_unkept(names: Collection[str]) -> None:
    """Raise if there are agents that cannot be saved, because the config no longer has them."""
    if names:
        listed = sorted(names)
        tables = ", ".join(f"[residents.{name}]" for name in listed)
        commands = ", ".join(f"`nezuban remove {name}`" for name in listed)
        raise RefusedError(
            f"cannot save and stop {', '.join(listed)}: the agent still runs, but is no longer "
            f"in config.toml. Put {tables} back as it was. Then run {commands}, which saves first."
        )


class TmuxHost:
    """The server outlives the daemon, so its identity is kept in a file."""

    def __init__(self, home: Home) -> None:
        self.server = tmux_server(home)
        self._home = home
        self._file = home.run / "tmux.json"
        self._lock = threading.Lock()
        self.process: ProcessId | None = None
        with suppress(OSError, msgspec.DecodeError):
            self.process = msgspec.json.decode(self._file.read_bytes(), type=ProcessId)

    def panes(self) -> dict[str, PaneFacts]:
        """The residents' panes. A server that is gone is started; raises if none can be had."""
        if self.process and self.process.is_alive():
            with suppress(NoServerError):
                return list_panes(self.server)
        with self._lock:
            self._revive()
        return list_panes(self.server)

    def find(self) -> ProcessId | None:
        """The server that runs, though it may have lost its socket or be suspended."""
        if not (self.process and self.process.is_alive()):
            self._answers()
        return self.process if self.process and self.process.is_alive() else None

    def reach(self) -> dict[str, PaneFacts]:
        """As `panes`, but a server that is gone raises NoServerError."""
        self._reconnect()
        return list_panes(self.server)

    def _answers(self) -> bool:
        try:
            process = ProcessId.of(self.server.process_id())
        except NoServerError:
            return False
        if process != self.process:
            self.process = process
            with suppress(MemoryFaultError):
                write_atomic(self._file, msgspec.json.encode(process).decode())
        return True

    def _reconnect(self) -> bool:
        """False if no server runs."""
        if self._answers():
            return True
        self._home.create()
        if (old := self.process) and old.is_alive():
            old.signal(signal.SIGUSR1)  # tmux then makes its socket again
            poll(lambda: not old.is_alive() or self._answers(), 3)
            if old.is_alive() and self._answers():
                return True
            if old.is_alive():
                raise TmuxError(
                    f"cannot reach the tmux server (pid {old.pid}), though it runs. If tmux was "
                    "upgraded, end that process: the residents are then rescued and restarted."
                )
        return False

    def _revive(self) -> None:
        if self._reconnect():
            return
        if os.environ.get(MANAGED_VARIABLE):
            # One started from here would die with the daemon's own unit.
            if not poll(self._answers, 5, every=0.2):
                raise TmuxError(
                    "cannot reach the tmux server: its unit is not running. "
                    "See `nezuban service status`."
                )
            return
        write_atomic(self._home.tmux_configuration, CONFIGURATION)
        self.server.start()
        self._answers()
