"""Gives a resident another agent. Its memory, routines and schedule stay."""

import os
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from nezuban.app import enrolment
from nezuban.app.access import require_person
from nezuban.app.rollovers import Progress, stop_all
from nezuban.config.edit import set_keys
from nezuban.config.load import load_config
from nezuban.config.model import ResidentConfig
from nezuban.control.client import DaemonClient
from nezuban.control.environment import daemon_environment
from nezuban.control.lock import daemon_pid
from nezuban.errors import NezubanError, UsageError
from nezuban.home import Home
from nezuban.resident.placement import prepare
from nezuban.tmux_host import live_residents
from nezuban_common.agents.known import describe_agent
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.stats import get_session
from nezuban_supervisor.rollover.state import Order

_OF_ONE_AGENT = ("command", "rules", "screen", "context_window")


class Switched(Struct, frozen=True):
    """`removed` has the settings that were for the old agent. `was_running` asks for a start."""

    was: str
    removed: dict[str, object]
    warnings: tuple[str, ...]
    was_running: bool


def switch(  # noqa: PLR0913 - one for each option of the command
    home: Home,
    name: str,
    agent: str,
    command: tuple[str, ...],
    *,
    order: Order,
    progress: Progress | None = None,
) -> Switched:
    """Flush and stop the old agent, then change the config. An unconfirmed save changes nothing."""
    require_person("switch agents", "that would end the agent that asks")
    config = load_config(home)
    old, plain = config.residents[name], ResidentConfig(agent=agent)
    new = replace(old, agent=agent, **{key: getattr(plain, key) for key in _OF_ONE_AGENT})
    new = replace(new, command=command)
    if not (old.has_pane and new.has_pane):
        raise UsageError(
            f"cannot switch {name} from {old.agent} to {agent}: both must be agents that run in "
            f"tmux. Edit {home.config}."
        )
    if agent == old.agent:
        raise UsageError(
            f"{name} has {agent} already. Name another agent, or change its `command` under "
            f"[residents.{name}] in {home.config}."
        )
    try:
        enrolment.check_agent(home, config, name, replace(new, env=_daemons_path(home) | new.env))
    except UsageError as error:
        raise UsageError(
            f"{error} {name} keeps {old.agent}. A `command` for the switch goes in --command."
        ) from error
    driver = prepare(home, replace(config, residents={name: new}), name)[0].driver
    keys = [
        *_OF_ONE_AGENT,
        *(() if driver.has_remote_control else ["remote_control"]),
        *(() if driver.traits.clear else ["reset"]),
    ]
    removed = {key: getattr(old, key) for key in keys if getattr(old, key) != getattr(plain, key)}

    was_running = _stop(home, name, order, progress)
    changes = dict.fromkeys(removed) | {"agent": agent, "command": list(command) or None}
    set_keys(home, ["residents", name], changes)
    if daemon_pid(home):
        DaemonClient(home).reload()
    warnings = instruction_warnings(old.dir or home.root, old.agent, agent)
    return Switched(old.agent, removed, tuple(warnings), was_running)


def instruction_warnings(work: Path, was: str, now: str) -> list[str]:
    """What the new agent will not read of the person's own instructions."""
    old, new = describe_agent(was), describe_agent(now)
    if not (old.instructions and new.instructions):
        return []
    warnings = []
    if old.instructions != new.instructions:
        warning = f"{new.title} reads {new.instructions}, not {old.instructions}."
        if (work / old.instructions).exists() and not (work / new.instructions).exists():
            warning += (
                f" {work} has only {old.instructions}. To share it, run this there: "
                f"ln -s {old.instructions} {new.instructions}"
            )
        warnings.append(warning)
    if old.folder:
        warnings.append(
            f"What is in {old.home_folder(os.environ)}, such as your own {old.instructions}, "
            f"skills and MCP servers, does not apply to {new.title}."
        )
    return warnings


def check_reopenable(home: Home, folder: MemoryFolder, session: str) -> None:
    """After a switch or an import, the archive has sessions that the present agent cannot open."""
    agent = describe_agent(load_config(home, thorough=False).residents[folder.name].agent)
    found = get_session(folder, session)
    if found and agent.program and found.agent != agent.name:
        raise UsageError(
            f"cannot reopen {session}: it is a session of {describe_agent(found.agent).title}, and "
            f"{folder.name} has {agent.title}. "
            f"Run `nezuban switch {folder.name} {found.agent}` first."
        )


def _daemons_path(home: Home) -> dict[str, str]:
    """An agent that was installed after the daemon began may be on this shell's PATH alone."""
    environment = daemon_environment(home)
    return {"PATH": environment["PATH"]} if "PATH" in environment else {}


def _stop(home: Home, name: str, order: Order, progress: Progress | None) -> bool:
    if not daemon_pid(home):
        if name in live_residents(home):
            raise NezubanError(
                f"cannot switch {name}: its agent runs, and no daemon is there to save it. "
                "Run `nezuban up` first."
            )
        return False
    residents = DaemonClient(home).status().residents
    if any(each.name == name and each.state == "stopped" for each in residents):
        return False
    stop_all(home, [name], order, progress)
    return True
