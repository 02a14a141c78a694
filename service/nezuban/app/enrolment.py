"""Adds a resident to the config, once it is known that its agent can start."""

import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct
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
from nezuban_common.agents.description import Agent
from nezuban_common.agents.known import AGENTS, describe_agent
from nezuban_supervisor.screen.rules import known_agents


class Enrolled(Struct, frozen=True):
    """A resident that has just been written into the config.

    It `inherits` if memory was kept under its name. If it is the first resident and does not,
    `passed_over` names the memory folders that it might have been meant to have.
    """

    name: str
    inherits: bool
    passed_over: tuple[str, ...]


def built_in_agents() -> list[Agent]:
    """Those with a program of their own that can be residents."""
    ruled = known_agents()
    return [agent for agent in AGENTS.values() if agent.program and agent.name in ruled]


def find_agent(preferred: Sequence[Agent] = ()) -> str:
    """The first of them that is installed. The `preferred` ones are tried before the rest."""
    agents = built_in_agents()
    for agent in (*preferred, *agents):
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


def check_new(home: Home, config: Config, name: str, settings: ResidentConfig) -> None:
    """Raise if such a resident cannot be added. It changes nothing."""
    try:
        check_name(name)
    except SettingError as error:
        raise UsageError(str(error)) from error
    if name in config.residents:
        raise UsageError(f'there is already a resident "{name}". Choose another name.')
    if twin := next((each for each in config.residents if each.casefold() == name.casefold()), ""):
        raise UsageError(f'"{name}" and "{twin}" differ only in case. Choose another name.')
    if settings.has_pane and settings.dir and not settings.dir.is_dir():
        fault = "is not a folder" if settings.dir.exists() else "does not exist"
        raise UsageError(
            f"cannot add {name}: {settings.dir} {fault}. Create the folder, or name another."
        )
    check_agent(home, config, name, settings)


def check_agent(home: Home, config: Config, name: str, settings: ResidentConfig) -> None:
    """Raise if the resident's agent could not start with these settings."""
    agents = [*known_agents(home.agents), NO_AGENT, COMPANION]
    if settings.agent not in agents:
        raise UsageError(
            f'"{settings.agent}" is not an agent. {suggestion(settings.agent, agents)}'
        )
    if not settings.has_pane:
        return
    if describe_agent(settings.agent).needs_screen_rules:
        raise UsageError(
            f"a {settings.agent} resident needs screen rules, so write it in {home.config}. "
            "docs/agents.md has an example."
        )
    check_startable(*prepare(home, replace(config, residents={name: settings}), name))


def enrol(home: Home, name: str, settings: ResidentConfig) -> None:
    """Write it into the config. A daemon that runs will then start it."""
    check_new(home, load_config(home), name, settings)
    table: dict[str, object] = {"agent": settings.agent}
    if settings.has_pane:
        table |= {"dir": str(settings.dir), "schedule": settings.schedule}
        if settings.command:
            table["command"] = list(settings.command)
        if settings.env:
            table["env"] = settings.env
    add_resident(home, name, table)
    memory_folder(home, load_config(home), name).create()


def describe_memory(home: Home, config: Config, name: str) -> Enrolled:
    """What a new resident of this name finds. Call it before its folder is made."""
    left = unclaimed(home, config)
    inherits = name in left
    return Enrolled(name, inherits, () if inherits or config.residents else tuple(left))
