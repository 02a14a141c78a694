"""Starts and ends a plain daemon in the background, where no service manager does."""

import os
import signal
import subprocess
import threading
from contextlib import suppress

from nezuban.control.lock import daemon_pid
from nezuban.errors import NezubanError
from nezuban.home import HOME_VARIABLE, RESIDENT_VARIABLE, Home, own_command
from nezuban.tmux_host import MANAGED_VARIABLE, NO_RUN
from nezuban_supervisor.polling import poll
from nezuban_supervisor.processes.sweep import RUN_VARIABLE

_ENDING_TIME = 30.0


def is_serving(home: Home) -> bool:
    return daemon_pid(home) is not None and home.control_socket.exists()


def end_daemon(home: Home) -> None:
    """End whichever daemon runs. Its agents go on."""
    if pid := daemon_pid(home):
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGTERM)
        if not poll(lambda: daemon_pid(home) != pid, _ENDING_TIME):
            raise NezubanError(
                f"the daemon (pid {pid}) does not end. `kill -9 {pid}` ends it, and no agent."
            )


def start_in_background(home: Home) -> None:
    home.create()
    # It may be started from inside a resident, whose sweep must not take it.
    environment = {**os.environ, HOME_VARIABLE: str(home.root), RUN_VARIABLE: NO_RUN}
    for key in (RESIDENT_VARIABLE, MANAGED_VARIABLE, "NOTIFY_SOCKET", "WATCHDOG_USEC"):
        environment.pop(key, None)
    output = home.logs / "daemon.out"
    with output.open("wb") as sink:
        child = subprocess.Popen(
            [*own_command(), "daemon"],
            stdin=subprocess.DEVNULL,
            stdout=sink,
            stderr=sink,
            env=environment,
            cwd="/",
            start_new_session=True,
        )
    poll(lambda: child.poll() is not None or is_serving(home), 30)
    threading.Thread(
        target=child.wait, daemon=True
    ).start()  # else a long-lived parent keeps a zombie
    if not daemon_pid(home):
        said = output.read_text(errors="replace").strip().removeprefix("nezuban: ")
        raise NezubanError(said or "the daemon did not start. Run `nezuban daemon` to see why.")
