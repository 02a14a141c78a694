"""Finds the service manager that this user really has."""

import os
import pwd
import sys
from contextlib import suppress
from pathlib import Path

from nezuban.home import Home
from nezuban.units.base import NoManagerError, ServiceManager
from nezuban.units.launchd import Launchd
from nezuban.units.plan import service_name
from nezuban.units.systemd import Systemd

MANAGERS: dict[str, type[ServiceManager]] = {"launchd": Launchd, "systemd": Systemd}
NATIVE = "launchd" if sys.platform == "darwin" else "systemd"


def find_manager(home: Home) -> ServiceManager:
    """Raises NoManagerError, with the reason, where there is none."""
    if not _is_at_home():
        raise NoManagerError(f"HOME is not your account's own folder, where {NATIVE} looks")
    manager = MANAGERS[NATIVE](service_name(home))
    manager.connect()
    return manager


def installed_manager(home: Home) -> ServiceManager | None:
    """The manager, if it is within reach and holds this home's units."""
    with suppress(NoManagerError):
        if (manager := find_manager(home)).is_installed:
            return manager
    return None


def has_unit_files(home: Home) -> bool:
    """Whether units are installed, even if their manager is out of reach from here."""
    return MANAGERS[NATIVE](service_name(home)).is_installed


def _is_at_home() -> bool:
    try:
        return Path.home().samefile(pwd.getpwuid(os.getuid()).pw_dir)
    except (KeyError, OSError):
        return False
