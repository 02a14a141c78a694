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
from nezuban_common.agents.known import AGENTS, describe_agent
from nezuban_supervisor.screen.rules import known_agents


def find_agent() -> str:
    """The first built-in agent that can be a resident and is installed."""
    ruled = known_agents()
    agents = [agent for agent in AGENTS.values() if agent.program and agent.name in ruled]
    for agent in agents:
        if shutil.which(agent.program):
            return agent.name
    raise UsageError(
        f"cannot find an agent: none of {', '.join(agent.program for agent in agents)} is on PATH. "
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
        if describe_agent(settings.agent).needs_screen_rules:
            raise UsageError(
                f"a {settings.agent} resident needs screen rules, so write it in {home.config}. "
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
