"""Installs, starts, stops and removes the units, without ever ending an agent."""

from contextlib import suppress

from nezuban.config.load import load_config
from nezuban.control.background import end_daemon, is_serving, start_in_background
from nezuban.control.lock import daemon_pid
from nezuban.errors import NezubanError, RefusedError
from nezuban.home import Home, own_command
from nezuban.tmux_host import live_residents, server_pid
from nezuban.units.base import ServiceManager
from nezuban.units.plan import Role, make_plan, record_plan, recorded_plan
from nezuban_memory.files import write_atomic
from nezuban_supervisor.polling import poll
from nezuban_supervisor.tmux.server import find_tmux

_START_TIMEOUT = 30.0


def install(home: Home, manager: ServiceManager) -> None:
    """Write the units, and hand the daemon's place to the one that they start."""
    load_config(home)  # the daemon that runs may hold the last good one
    find_tmux()
    plan = make_plan(home)
    home.create()
    for role in Role:
        path, text = manager.path(role), manager.render(plan, role).encode()
        if not (path.is_file() and path.read_bytes() == text):  # `doctor` goes by the file's date
            write_atomic(path, text, mode=0o644)
    record_plan(home, plan)
    manager.reread()
    manager.lingers(ask=True)
    restart(home, manager)


def start(home: Home, manager: ServiceManager) -> None:
    """Units that are in order keep their PATH, since this shell's may be a poorer one."""
    plan = recorded_plan(home)
    whole = all(manager.path(role).exists() for role in Role)
    if whole and plan and plan.program == tuple(own_command()):
        for role in Role:
            manager.renew(plan, role)
        restart(home, manager)
    else:
        install(home, manager)


def restart(home: Home, manager: ServiceManager) -> None:
    """Replace whichever daemon runs. The tmux server goes on, and its agents are adopted."""
    load_config(home)
    home.create()
    manager.start(Role.TMUX)
    was_running = daemon_pid(home) is not None
    manager.stop(Role.DAEMON)
    end_daemon(home)
    try:
        _start_daemon(home, manager)
    except NezubanError as error:
        with suppress(NezubanError):
            manager.stop(Role.DAEMON)
        if not was_running:
            raise
        start_in_background(home)
        raise NezubanError(f"{error} Meanwhile a plain daemon keeps the residents.") from error


def _start_daemon(home: Home, manager: ServiceManager) -> None:
    manager.start(Role.DAEMON)
    if not poll(lambda: is_serving(home), _START_TIMEOUT):
        raise NezubanError(
            f"{manager.name} did not get the daemon going. See {manager.where_to_look()}."
        )


def switch_off(home: Home, manager: ServiceManager) -> None:
    """Stop both units, and keep them off after a reboot too. tmux stays while it has an agent."""
    manager.stop(Role.DAEMON)
    if not _agents_in_unit(home, manager):
        manager.stop(Role.TMUX)
    for role in Role:
        manager.disable(role)


def uninstall(home: Home, manager: ServiceManager) -> None:
    _refuse_while_holding_agents(home, manager)
    manager.stop(Role.DAEMON)
    try:
        _refuse_while_holding_agents(home, manager)  # one may have started just now
    except RefusedError:
        restart(home, manager)
        raise
    switch_off(home, manager)
    for role in Role:
        manager.path(role).unlink(missing_ok=True)
    record_plan(home, None)
    manager.reread()
    if live_residents(home) and not daemon_pid(home):
        start_in_background(home)


def _agents_in_unit(home: Home, manager: ServiceManager) -> list[str]:
    names = live_residents(home)
    return names if names and server_pid(home) == manager.state(Role.TMUX).pid else []


def _refuse_while_holding_agents(home: Home, manager: ServiceManager) -> None:
    if names := _agents_in_unit(home, manager):
        raise RefusedError(
            f"cannot remove the service: that would end {', '.join(names)} unsaved. "
            "Run `nezuban down` first, which saves."
        )
