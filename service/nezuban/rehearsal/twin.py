"""Checks and starts a twin. It has a daemon, tmux server and memory of its own, and no alerts."""

import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from nezuban.config.model import Config, ResidentConfig
from nezuban.control.background import start_in_background
from nezuban.control.scratch import dismantle
from nezuban.errors import RefusedError
from nezuban.home import Home
from nezuban.memory import memory_folder
from nezuban_common.agents.description import Agent
from nezuban_common.agents.known import AGENTS, describe_agent
from nezuban_memory.files import make_folder, write_atomic
from nezuban_supervisor.drivers.base import Placement
from nezuban_supervisor.drivers.registry import driver_class
from nezuban_supervisor.drivers.shell_text import simple_commands
from nezuban_supervisor.drivers.wrapper import SHELLS, Wrapper, is_named, unwrap

# With one of these, the twin would talk in the live session's own conversation.
_RESUMING = frozenset(
    {"--continue", "--resume", "--session", "--session-id", "--session-file", "resume"}
)
_REMOTE = frozenset(option for agent in AGENTS.values() for option in agent.remote_options)


def twins_of(home: Home) -> Path:
    """Inside the real home, so that a twin's inbox meets the same disk and the same sandbox."""
    return home.run / "twins"


def check_separable(name: str, settings: ResidentConfig) -> None:
    if word := next(_resuming_words(settings), None):
        raise RefusedError(
            f'cannot rehearse {name}: "{word}" in its command would put the twin into an '
            "existing conversation. Take it out; each night needs a fresh session too."
        )


def _resuming_words(settings: ResidentConfig) -> Iterator[str]:
    wrapper, command = _unwrapped(settings)
    # A shell's string that passes on its own arguments is in `before`.
    around = [w.value({}) for c in simple_commands("\n".join(wrapper.before)) for w in c.words]
    words, resuming = [*around, *command], set(_RESUMING)
    # Before the agent's name, -c may be a shell's. Where none is named, a script takes its flags.
    is_script = not (command and Path(command[0]).name in SHELLS) and not any(map(_agent_of, words))
    for at, word in enumerate(words):
        if is_script and at == len(around):
            resuming.update(describe_agent(settings.agent).short_resume_options)
        elif agent := _agent_of(word):
            resuming.update(agent.short_resume_options)
        if word.partition("=")[0] in resuming:
            yield word


def _agent_of(word: str) -> Agent | None:
    return next((a for a in AGENTS.values() if a.program and is_named(word, a.program)), None)


def check_trusted(home: Home, place: Placement, agent: str | None = None) -> None:
    """Refuse if the agent would ask about the twin's own inbox, where nobody is there to answer.

    Without the name of the resident's `agent`, the driver of every built-in one is asked.
    """
    for kind in map(driver_class, [agent] if agent else AGENTS):
        if fault := kind(kind.defaults).trust_fault(place, twins_of(home)):
            raise RefusedError(f"cannot rehearse {place.name}: {fault}")


def start_twin(home: Home, config: Config, name: str, twin: Home) -> None:
    dismantle(twin)
    make_folder(twin.root)
    write_atomic(twin.config, _twin_config(config, name))
    if home.agents.is_dir():
        shutil.copytree(home.agents, twin.agents)
    folder = memory_folder(twin, config, name)
    folder.create()
    with suppress(FileNotFoundError):
        shutil.copyfile(memory_folder(home, config, name).prompts_file, folder.prompts_file)
    start_in_background(twin)


def _twin_config(config: Config, name: str) -> str:
    import tomlkit

    settings = config.residents[name]
    table = {
        "agent": settings.agent,
        "dir": str(settings.dir),
        "command": _without_remote_control(settings),
        "env": settings.env,
        "rules": settings.rules,
        "screen": settings.screen,
        "reset": settings.reset,
        "mcp": settings.mcp,
        "schedule": "off",
        "context_limit": "off",
    }
    memory = {"carry": settings.carry, "briefing_limit": settings.briefing_limit}
    top = {
        "language": config.language,
        "timezone": config.timezone,
        "residents": {name: {key: value for key, value in table.items() if value} | memory},
    }
    return tomlkit.dumps({key: value for key, value in top.items() if value})


def _unwrapped(settings: ResidentConfig) -> tuple[Wrapper, tuple[str, ...]]:
    return unwrap(settings.command, describe_agent(settings.agent).program, {})


def _without_remote_control(settings: ResidentConfig) -> list[str]:
    wrapper, command = _unwrapped(settings)
    kept = [
        word
        for before, word in zip(("", *command), command, strict=False)
        if word.partition("=")[0] not in _REMOTE and (before not in _REMOTE or word.startswith("-"))
    ]
    return list(settings.command if len(kept) == len(command) else wrapper.wrap(kept))
