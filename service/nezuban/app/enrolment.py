"""Adds a resident to the config, once it is known that its agent can start."""

import re
import shutil
from pathlib import Path

from msgspec.structs import replace

from nezuban.config.edit import add_resident
from nezuban.config.load import check_name, load_config
from nezuban.config.model import COMPANION, NO_AGENT, Config, ResidentConfig
from nezuban.config.values import SettingError, suggestion
from nezuban.errors import UsageError
from nezuban.home import Home
from nezuban.memory import memory_folder
from nezuban.resident.launcher import check_startable
from nezuban.resident.placement import prepare
from nezuban_supervisor.screen.rules import known_agents

_PREFERRED = ("claude", "codex", "gemini", "opencode")


def find_agent() -> str:
    if agent := next(filter(shutil.which, _PREFERRED), None):
        return agent
    raise UsageError(
        f"cannot find an agent: none of {', '.join(_PREFERRED)} is on PATH. "
        "Install one, or see a night without one: `nezuban demo`."
    )


def unclaimed(home: Home, config: Config) -> list[str]:
    """The names that have a memory folder, and no resident."""
    folders = sorted(home.memory_of("*").parent.glob("*/"))
    return [folder.name for folder in folders if folder.name not in config.residents]


def free_name(home: Home, config: Config, folder: Path) -> str:
    """The first resident is "main"; the others take their folder's name. None inherits memory."""
    stem = re.sub(r"[^\w-]+", "-", folder.name).strip("-")[:28] or "resident"
    taken = {name.casefold() for name in (*config.residents, *unclaimed(home, config))}
    names = [stem, *(f"{stem}-{n}" for n in range(2, len(taken) + 2))]
    names = names if config.residents else ["main", *names]
    return next(name for name in names if name.casefold() not in taken)


def enrol(home: Home, name: str, settings: ResidentConfig) -> Config:
    config = load_config(home)
    try:
        check_name(name)
    except SettingError as error:
        raise UsageError(str(error)) from error
    if name in config.residents:
        raise UsageError(f'there is already a resident "{name}". Choose another name.')
    agents = [*known_agents(home.agents), NO_AGENT, COMPANION]
    if settings.agent not in agents:
        raise UsageError(
            f'"{settings.agent}" is not an agent. {suggestion(settings.agent, agents)}'
        )
    table: dict[str, object] = {"agent": settings.agent}
    if settings.has_pane:
        if settings.agent == "generic":
            raise UsageError(
                f"a generic resident needs screen rules, so write it in {home.config}. "
                "docs/agents.md has an example."
            )
        if settings.dir and not settings.dir.is_dir():
            fault = "is not a folder" if settings.dir.exists() else "does not exist"
            raise UsageError(
                f"cannot add {name}: {settings.dir} {fault}. Create the folder, or name another."
            )
        check_startable(*prepare(home, replace(config, residents={name: settings}), name))
        table |= {"dir": str(settings.dir), "schedule": settings.schedule}
        if settings.command:
            table["command"] = list(settings.command)
    add_resident(home, name, table)
    config = load_config(home)
    memory_folder(home, config, name).create()
    return config
