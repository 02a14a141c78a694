"""LaunchAgents: their property lists, and launchctl."""

import os
import plistlib
import re
import time
from pathlib import Path
from xml.parsers.expat import ExpatError

from nezuban.errors import NezubanError
from nezuban.units.base import NoManagerError, ServiceManager, UnitState, failure, run
from nezuban.units.plan import Plan, Role, unit_name
from nezuban_memory.files import write_atomic
from nezuban_supervisor.polling import poll
from nezuban_supervisor.processes.open_files import MACOS_OPEN_FILES

_STILL_LEAVING = {5, 37}  # what bootstrap answers for a while after a bootout
_TRIES = 60
_PAUSE = 0.5
_EXIT_TIMEOUT = 30


class Launchd(ServiceManager):
    """The gui domain, since only there can an agent read its login from the keychain."""

    name = "launchd"

    @property
    def _domain(self) -> str:
        return f"gui/{os.getuid()}"

    def _label(self, role: Role) -> str:
        return f"local.{unit_name(self.service, role)}"

    def _target(self, role: Role) -> str:
        return f"{self._domain}/{self._label(role)}"

    def _describe(self, role: Role) -> str | None:
        """What launchd says of the job, if it is loaded."""
        answer = run("launchctl", "print", self._target(role), check=False)
        return None if answer.returncode else answer.stdout

    def path(self, role: Role) -> Path:
        return Path.home() / "Library" / "LaunchAgents" / f"{self._label(role)}.plist"

    def render(self, plan: Plan, role: Role) -> str:
        job = {
            "Label": self._label(role),
            "ProgramArguments": plan.command(role),
            "EnvironmentVariables": {**plan.variables, "USER": plan.user},  # for the keychain
            "RunAtLoad": True,
            # The daemon exits 0 only for `nezuban down`.
            "KeepAlive": True if role is Role.TMUX else {"SuccessfulExit": False},
            "ProcessType": "Interactive",  # else macOS throttles every agent
            "ExitTimeOut": _EXIT_TIMEOUT,
            "StandardErrorPath": f"{plan.logs}/{role}.out",
            "SoftResourceLimits": {"NumberOfFiles": MACOS_OPEN_FILES},
        }
        return plistlib.dumps(job, sort_keys=False).decode()

    def renew(self, plan: Plan, role: Role) -> None:
        path = self.path(role)
        try:
            job = plistlib.loads(path.read_bytes())
        except (ValueError, ExpatError) as error:
            raise NezubanError(
                f"cannot read {path}: it is not a property list. Run `nezuban service install`."
            ) from error
        variables = job.setdefault("EnvironmentVariables", {})
        limits = job.setdefault("SoftResourceLimits", {})
        if "USER" not in variables or "NumberOfFiles" not in limits:
            variables.setdefault("USER", plan.user)
            limits.setdefault("NumberOfFiles", MACOS_OPEN_FILES)
            write_atomic(
                path, plistlib.dumps(job, sort_keys=False), mode=path.stat().st_mode & 0o777
            )

    def connect(self) -> None:
        if run("launchctl", "print", self._domain, check=False).returncode:
            raise NoManagerError("you are not logged in on this Mac's own screen")

    def state(self, role: Role) -> UnitState:
        description = self._describe(role)
        pid = re.search(r"^\s*pid = (\d+)$", description or "", re.MULTILINE)
        overrides = run("launchctl", "print-disabled", self._domain, check=False).stdout
        disabled = re.search(rf'"{re.escape(self._label(role))}" => (true|disabled)', overrides)
        installed = self.path(role).exists()
        return UnitState(
            role=role,
            name=self._label(role),
            path=str(self.path(role)),
            installed=installed,
            enabled=installed and not disabled,
            state="running" if pid else "not loaded" if description is None else "not running",
            pid=int(pid[1]) if pid else None,
        )

    def start(self, role: Role) -> None:
        run("launchctl", "enable", self._target(role))
        if self._describe(role) is None:
            self._bootstrap(role)
        # macOS 26 can leave a RunAtLoad job pending. Without -k, a job that runs is left alone.
        done = run("launchctl", "kickstart", self._target(role), check=False)
        if done.returncode and not self.state(role).pid:
            raise failure(done)

    def _bootstrap(self, role: Role) -> None:
        for _ in range(_TRIES):
            done = run("launchctl", "bootstrap", self._domain, str(self.path(role)), check=False)
            if done.returncode not in _STILL_LEAVING:
                break
            time.sleep(_PAUSE)
        if done.returncode and self._describe(role) is None:  # 5 also means "already loaded"
            raise failure(done)

    def stop(self, role: Role) -> None:
        if self._describe(role) is None:
            return
        run("launchctl", "bootout", self._target(role), check=False)  # it may return early
        if not poll(lambda: self._describe(role) is None, _EXIT_TIMEOUT + 5, every=0.2):
            raise NezubanError(
                f"cannot stop {self._label(role)}: launchd still lists it. "
                f"Run `launchctl bootout {self._target(role)}` to see why."
            )

    def disable(self, role: Role) -> None:
        run("launchctl", "disable", self._target(role))

    def reread(self) -> None:
        """Each bootstrap reads the file anew."""

    def lingers(self, *, ask: bool = False) -> None:  # noqa: ARG002
        return None

    def where_to_look(self) -> str:
        return "logs/daemon.out in nezuban's home"
