"""What launchd and systemd have in common, as the installer sees them."""

import os
import subprocess
from abc import ABC, abstractmethod
from pathlib import Path
from typing import ClassVar

from msgspec import Struct

from nezuban.errors import NezubanError
from nezuban.units.plan import Plan, Role

_TIMEOUT = 150.0  # longer than a unit may take to stop and start


class NoManagerError(NezubanError):
    """No service manager can be used from here."""

    def __init__(self, why: str) -> None:
        super().__init__(
            f"cannot use a service manager: {why}. `nezuban up` runs without one, "
            "and `nezuban service print` shows the units."
        )
        self.why = why


class UnitState(Struct, frozen=True, kw_only=True):
    """`state` is the manager's own word."""

    role: Role
    name: str
    path: str
    installed: bool
    enabled: bool
    state: str
    pid: int | None


class ServiceManager(ABC):
    """One home's two units. Stopping the daemon's never touches the other."""

    name: ClassVar[str]

    def __init__(self, service: str) -> None:
        self.service = service

    @abstractmethod
    def path(self, role: Role) -> Path: ...

    @abstractmethod
    def render(self, plan: Plan, role: Role) -> str: ...

    def renew(self, plan: Plan, role: Role) -> None:  # noqa: B027 - only launchd's units need it
        """Add what an earlier release's unit lacks, and keep whatever the person changed."""

    @abstractmethod
    def connect(self) -> None:
        """Raises NoManagerError unless the manager runs for this user."""

    @abstractmethod
    def state(self, role: Role) -> UnitState: ...

    @abstractmethod
    def start(self, role: Role) -> None:
        """Start it, unless it runs, and from now on at each boot or login."""

    @abstractmethod
    def stop(self, role: Role) -> None: ...

    @abstractmethod
    def disable(self, role: Role) -> None:
        """Keep it from starting at the next boot or login."""

    @abstractmethod
    def reread(self) -> None:
        """Take note of unit files that have been written or removed."""

    @abstractmethod
    def lingers(self, *, ask: bool = False) -> bool | None:
        """Whether the units outlive a logout; None where that cannot be had. `ask` turns it on."""

    @abstractmethod
    def where_to_look(self) -> str:
        """Where the daemon's last words are."""

    @property
    def is_installed(self) -> bool:
        return any(self.path(role).exists() for role in Role)


def run(*command: str, check: bool = True) -> subprocess.CompletedProcess[str]:
    try:
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            env={**os.environ, "LC_ALL": "C"},
            timeout=_TIMEOUT,
            check=False,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        done = subprocess.CompletedProcess(command, 127, "", str(error))
    if check and done.returncode:
        raise failure(done)
    return done


def failure(done: subprocess.CompletedProcess[str]) -> NezubanError:
    said = " ".join(done.stderr.split()).rstrip(".") or f"exit status {done.returncode}"
    return NezubanError(f"`{' '.join(done.args)}` failed: {said}. See `nezuban service status`.")
