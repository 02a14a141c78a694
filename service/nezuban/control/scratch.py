"""A daemon in a throwaway home, of which nothing is left afterwards."""

import os
import shutil
import signal
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from nezuban.control.background import start_in_background
from nezuban.control.lock import daemon_pid
from nezuban.home import Home
from nezuban.state.run import RunFile
from nezuban.tmux_host import TmuxHost
from nezuban_memory.files import write_atomic
from nezuban_supervisor.errors import TmuxError
from nezuban_supervisor.polling import poll
from nezuban_supervisor.processes.sweep import stop_and_sweep
from nezuban_supervisor.tmux.server import find_tmux


@contextmanager
def scratch_daemon(config: str) -> Iterator[Home]:
    find_tmux()
    # Not $TMPDIR, which on macOS is too long for a socket's path.
    home = Home(Path(tempfile.mkdtemp(prefix="nezuban-", dir="/tmp")).resolve())
    try:
        write_atomic(home.config, config)
        start_in_background(home)
        yield home
    finally:
        dismantle(home)


def dismantle(home: Home) -> None:
    """End a throwaway home's daemon, agents and tmux server, saving nothing, and delete it."""
    if not home.root.exists():
        return
    for number in (signal.SIGTERM, signal.SIGKILL):
        if pid := daemon_pid(home):
            with suppress(ProcessLookupError):
                os.kill(pid, number)
            poll(lambda: not daemon_pid(home), 5)
    server = None
    with suppress(TmuxError):
        server = TmuxHost(home).find()
    for path in home.run.glob("residents/*/run.json"):
        if run := RunFile(path).read():
            protected = [server.pid] if server else []
            stop_and_sweep(run.process, run.marker, protected=protected, spare=(), just_seen=False)
    if server:
        server.signal(signal.SIGTERM)
        if not poll(lambda: not server.is_alive(), 5):
            server.signal(signal.SIGKILL)
    home.check_sockets()
    shutil.rmtree(home.tmux_socket.parent, ignore_errors=True)  # it may lie outside
    shutil.rmtree(home.root, ignore_errors=True)
