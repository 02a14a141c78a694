"""Starts and restarts the daemon, under launchd or systemd where the machine has one."""

from msgspec import Struct

from nezuban.config.load import load_config
from nezuban.control.background import end_daemon, start_in_background
from nezuban.control.lock import daemon_pid
from nezuban.errors import NezubanError
from nezuban.home import Home
from nezuban.units import installer
from nezuban.units.base import NoManagerError, ServiceManager
from nezuban.units.managers import find_manager, has_unit_files, installed_manager
from nezuban.units.plan import left_behind

BACKGROUND = "background"


class Started(Struct, frozen=True):
    """How the daemon was started: `way` is a service manager's name, or `BACKGROUND`."""

    way: str
    why_no_service: str = ""


def start_daemon(home: Home, *, use_service: bool) -> Started:
    """Start it as a service if that is wanted and works, and otherwise in the background."""
    why = "--no-service was given"
    if use_service:
        try:
            manager = find_manager(home)
            installer.start(home, manager)
        except NoManagerError as error:
            why = error.why
        except (NezubanError, OSError) as error:
            why = str(error).rstrip(".")
        else:
            return Started(manager.name)
    start_in_background(home)
    return Started(BACKGROUND, why)


def restart_daemon(home: Home) -> None:
    """Restart it in the way that it was started. The agents go on."""
    if manager := _manager_of_units(home):
        installer.start(home, manager)
    elif daemon_pid(home):
        load_config(home)  # the daemon that runs may hold the last good one
        end_daemon(home)
        start_in_background(home)
    else:
        raise NezubanError("cannot restart the daemon: it is not running. Run `nezuban up`.")


def install_units(home: Home) -> None:
    installer.install(home, find_manager(home))


def uninstall_units(home: Home) -> bool:
    """Stop and remove the units. False if there were none."""
    manager = _manager_of_units(home)
    if manager:
        installer.uninstall(home, manager)
    return manager is not None


def variables_not_passed(home: Home) -> list[str]:
    """The shell's variables that an agent may need, and would not get under the service."""
    residents = [r for r in load_config(home).residents.values() if r.has_pane]
    return [key for key in left_behind() if any(key not in r.env for r in residents)]


def _manager_of_units(home: Home) -> ServiceManager | None:
    """Raises if there are units, and their manager is out of reach."""
    return find_manager(home) if has_unit_files(home) else installed_manager(home)
