"""How one home's service stands."""

from msgspec import Struct

from nezuban.control.lock import daemon_pid
from nezuban.home import Home
from nezuban.tmux_host import server_pid
from nezuban.units.base import NoManagerError, UnitState
from nezuban.units.managers import find_manager
from nezuban.units.plan import Role

NO_LINGER = (
    "The service ends when you log out, and waits for a login after a reboot. "
    "Run `sudo loginctl enable-linger $USER`."
)
OUTSIDE = {
    Role.DAEMON: "The daemon runs outside the service. Hand it over: `nezuban service restart`.",
    Role.TMUX: (
        "The agents still live in a tmux server from before the service. They move into its "
        "unit at the next reboot, or with `nezuban down` and `nezuban up`."
    ),
}


class ServiceReport(Struct, frozen=True, kw_only=True):
    """Fields may be added, and never changed."""

    manager: str | None
    why_no_manager: str | None = None
    installed: bool = False
    units: tuple[UnitState, ...] = ()
    linger: bool | None = None
    daemon_pid: int | None
    outside: tuple[Role, ...] = ()  # what runs, but not in its unit


def describe_service(home: Home) -> ServiceReport:
    daemon = daemon_pid(home)
    try:
        manager = find_manager(home)
    except NoManagerError as error:
        return ServiceReport(manager=None, why_no_manager=error.why, daemon_pid=daemon)
    if not manager.is_installed:
        return ServiceReport(manager=manager.name, daemon_pid=daemon)
    units = tuple(map(manager.state, Role))
    pids = {Role.DAEMON: daemon, Role.TMUX: server_pid(home)}
    return ServiceReport(
        manager=manager.name,
        installed=True,
        units=units,
        linger=manager.lingers(),
        daemon_pid=daemon,
        outside=tuple(unit.role for unit in units if pids[unit.role] not in {None, unit.pid}),
    )
