"""What the two units run, and in which environment, whatever the manager."""

import hashlib
import os
import pwd
import re
from contextlib import suppress
from enum import StrEnum
from pathlib import Path

import msgspec
from msgspec import Struct, field

from nezuban.errors import UsageError
from nezuban.home import HOME_VARIABLE, Home, own_command
from nezuban.tmux_host import MANAGED_VARIABLE, UTF8_LOCALE
from nezuban_common.paths import real_path, same_path
from nezuban_memory.files import write_atomic

# They say where an agent keeps its login, or what time it is. None holds a secret.
_CARRIED = (
    *("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME"),
    *("XDG_CONFIG_HOME", "XDG_DATA_HOME", "SHELL", "TZ"),
)
_FOR_AGENTS = re.compile(
    r"(ANTHROPIC|CLAUDE_CODE|OPENAI|CODEX|GEMINI|GOOGLE)_\w*(KEY|TOKEN|BASE_URL)|(?i:https?_proxy)"
)
_UNWRITABLE = re.compile(r"[\x00-\x1f\x7f\ud800-\udfff]")


class Role(StrEnum):
    """The two units, in the order in which they start."""

    TMUX = "tmux"
    DAEMON = "daemon"


def account_name() -> str:
    with suppress(KeyError):
        return pwd.getpwuid(os.getuid()).pw_name
    return os.environ.get("USER", "")


class Plan(Struct, frozen=True, kw_only=True):
    """All that differs between two installations' units."""

    name: str
    program: tuple[str, ...]
    logs: str
    environment: dict[str, str]
    user: str = field(default_factory=account_name)

    def command(self, role: Role) -> tuple[str, ...]:
        return (*self.program, *(("service", "tmux") if role is Role.TMUX else ("daemon",)))

    @property
    def variables(self) -> dict[str, str]:
        return {**self.environment, MANAGED_VARIABLE: "1"}


def service_name(home: Home) -> str:
    """The same however the home's path is spelled. Installed units keep their name."""
    plan = recorded_plan(home)
    if plan and plan.name.startswith("nezuban-") and _is_of(plan, home):
        return plan.name
    if same_path(home.root, Path.home() / ".nezuban"):
        return "nezuban"
    return f"nezuban-{hashlib.sha256(bytes(real_path(home.root))).hexdigest()[:8]}"


def _is_of(plan: Plan, home: Home) -> bool:
    """A home that was copied holds the plan of the original."""
    return same_path(plan.environment.get(HOME_VARIABLE, "/"), home.root)


def unit_name(service: str, role: Role) -> str:
    return f"{service}-tmux" if role is Role.TMUX else service


def make_plan(home: Home) -> Plan:
    """From this process's own program and environment. Links stay links, to survive upgrades."""
    folders = [*os.get_exec_path(), "/usr/bin", "/bin"]
    language = os.environ.get("LANG", "")
    environment = {
        HOME_VARIABLE: str(home.root),
        "HOME": str(Path.home()),
        "PATH": os.pathsep.join(dict.fromkeys(f for f in folders if f.startswith(os.sep))),
        "LANG": language if re.search(r"(?i)\.utf-?8", language) else UTF8_LOCALE,
        **{key: os.environ[key] for key in _CARRIED if os.environ.get(key)},
    }
    for label, value in (*environment.items(), ("the path of nezuban", own_command()[0])):
        if _UNWRITABLE.search(value):
            raise UsageError(
                f"cannot write {label} into a unit: {value!r} holds a control character, or "
                "is not UTF-8. Change it, or run `nezuban up --no-service`."
            )
    return Plan(
        name=service_name(home),
        program=tuple(own_command()),
        logs=str(home.logs),
        environment=environment,
    )


def left_behind() -> list[str]:
    """Variables of this shell that an agent may need, and that no unit is given."""
    return sorted(key for key, value in os.environ.items() if value and _FOR_AGENTS.fullmatch(key))


def _record(home: Home) -> Path:
    return home.root / "service.json"


def recorded_plan(home: Home) -> Plan | None:
    """The plan that was last installed."""
    try:
        return msgspec.json.decode(_record(home).read_bytes(), type=Plan)
    except (OSError, msgspec.DecodeError):
        return None


def record_plan(home: Home, plan: Plan | None) -> None:
    if plan:
        write_atomic(_record(home), msgspec.json.encode(plan).decode())
    else:
        _record(home).unlink(missing_ok=True)
