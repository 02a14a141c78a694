"""What the tmux unit runs: it prepares the way, and then becomes the server."""

import os
import select
from contextlib import suppress
from typing import NoReturn

from nezuban.home import Home
from nezuban.tmux_host import TmuxHost, shared_environment
from nezuban.units.watchdog import trim_output
from nezuban_memory.errors import MemoryFaultError
from nezuban_memory.files import write_atomic
from nezuban_supervisor.processes.deathwatch import DeathWatch
from nezuban_supervisor.processes.identity import ProcessId
from nezuban_supervisor.processes.open_files import allow_open_files
from nezuban_supervisor.tmux.server import CONFIGURATION


def become_tmux_server(home: Home) -> NoReturn:
    """A server that already runs holds agents, so this one waits for its end."""
    trim_output()
    home.create()
    host = TmuxHost(home)
    while other := host.find():
        _outlive(other)
    try:
        write_atomic(home.tmux_configuration, CONFIGURATION)
    except MemoryFaultError:  # on a full disk, the last start's file will do
        if not home.tmux_configuration.exists():
            raise
    command = host.server.command_line("-f", str(home.tmux_configuration), "-D")
    allow_open_files()  # launchd may still hold a job that an earlier release wrote
    os.chdir("/")
    os.execve(command[0], command, shared_environment())  # noqa: S606


def _outlive(process: ProcessId) -> None:
    watches = []
    with suppress(OSError):
        watches.append(DeathWatch(process.pid))
    while process.is_alive():
        select.select(watches, [], [], None if watches else 1)
    for watch in watches:
        watch.close()
