"""systemd user units: their text, and systemctl."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from nezuban.errors import UsageError
from nezuban.units.base import NoManagerError, ServiceManager, UnitState, run
from nezuban.units.plan import Plan, Role, unit_name
from nezuban.units.watchdog import ENDED_BY_SIGNAL

_HEAD = "# Written by `nezuban service install`. Make changes with `systemctl --user edit`.\n"
_FOOT = "\n[Install]\nWantedBy=default.target\n"
_UNITS = {
    Role.TMUX: """\
[Unit]
Description=The tmux server of nezuban's agents
StartLimitIntervalSec=0

[Service]
Type=exec
ExecStart={command}
{environment}
Restart=always
RestartSec=1
# One process that runs out of memory must not take every agent with it.
OOMPolicy=continue
# nezuban sweeps what an agent leaves, and knows what is to be spared.
KillMode=process
""",
    Role.DAEMON: f"""\
[Unit]
Description=nezuban, the night watch for coding agents
Wants={{tmux}}
After={{tmux}}
StartLimitIntervalSec=0

[Service]
Type=notify
ExecStart={{command}}
{{environment}}
WatchdogSec=300
TimeoutStopSec=30
Restart=on-failure
RestartSec=3
# 0 is `nezuban down`, {UsageError.status} a wrong config and {ENDED_BY_SIGNAL} a SIGTERM.
RestartPreventExitStatus={UsageError.status}
RestartForceExitStatus={ENDED_BY_SIGNAL}
SuccessExitStatus={ENDED_BY_SIGNAL}
KillMode=mixed
# The watchdog's abort would dump conversations and keys.
LimitCORE=0
LogRateLimitIntervalSec=60
LogRateLimitBurst=100
""",
}


def _quoted(text: str) -> str:
    text = text.replace("%", "%%")
    if re.fullmatch(r"[\w/.:=-]+", text, re.ASCII):
        return text
    return '"' + re.sub(r'["\\]', r"\\\g<0>", text) + '"'


def _command_line(command: Sequence[str]) -> str:
    # systemd refuses quotes and backslashes in a program's path, and half expands a $ there.
    if re.search(r"""["'\\$]""", command[0]):
        command = ("/bin/sh", "-c", 'exec "$@"', "sh", *command)
    return " ".join(_quoted(word.replace("$", "$$")) for word in command)


def _systemctl(*arguments: str) -> str:
    return run("systemctl", "--user", "--no-ask-password", *arguments).stdout


class Systemd(ServiceManager):
    """The user's own instance of systemd."""

    name = "systemd"
    _settings: Path | None = None  # the manager's XDG_CONFIG_HOME, which need not be the shell's

    def _unit(self, role: Role) -> str:
        return f"{unit_name(self.service, role)}.service"

    def path(self, role: Role) -> Path:
        return (self._settings or Path.home() / ".config") / "systemd" / "user" / self._unit(role)

    def render(self, plan: Plan, role: Role) -> str:
        body = _UNITS[role].format(
            command=_command_line(plan.command(role)),
            environment="\n".join(
                f"Environment={_quoted(f'{key}={value}')}" for key, value in plan.variables.items()
            ),
            tmux=self._unit(Role.TMUX),
        )
        return _HEAD + body + _FOOT

    def connect(self) -> None:
        if not Path("/run/systemd/system").is_dir():
            raise NoManagerError("this machine did not boot with systemd")
        answer = run("systemctl", "--user", "show-environment", check=False)
        if answer.returncode:
            raise NoManagerError(
                "`systemctl --user` gets no answer, as happens after su or sudo in place of a login"
            )
        if found := re.search(r"^XDG_CONFIG_HOME=(?:\$')?(/.*?)'?$", answer.stdout, re.MULTILINE):
            self._settings = Path(found[1])

    def state(self, role: Role) -> UnitState:
        shown = _systemctl("show", "-p", "ActiveState,MainPID,UnitFileState", self._unit(role))
        facts = dict(line.split("=", 1) for line in shown.splitlines())
        return UnitState(
            role=role,
            name=self._unit(role),
            path=str(self.path(role)),
            installed=self.path(role).exists(),
            enabled=facts.get("UnitFileState") == "enabled",
            state=facts["ActiveState"],
            pid=int(facts["MainPID"]) or None,
        )

    def start(self, role: Role) -> None:
        _systemctl("enable", "--now", self._unit(role))

    def stop(self, role: Role) -> None:
        if self.state(role).state != "inactive":
            _systemctl("stop", self._unit(role))
            run("systemctl", "--user", "reset-failed", self._unit(role), check=False)

    def disable(self, role: Role) -> None:
        if self.path(role).exists():
            _systemctl("disable", self._unit(role))

    def reread(self) -> None:
        _systemctl("daemon-reload")

    def lingers(self, *, ask: bool = False) -> bool:
        if ask:
            run("loginctl", "--no-ask-password", "enable-linger", str(os.getuid()), check=False)
        answer = run("loginctl", "show-user", str(os.getuid()), "-p", "Linger", check=False)
        return answer.stdout.strip() == "Linger=yes"

    def where_to_look(self) -> str:
        return f"`journalctl --user -u {self._unit(Role.DAEMON)}`"
