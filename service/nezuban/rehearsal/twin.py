"""The twin's home: a daemon, tmux server and memory of its own, and no alerts."""

import json
import shutil
from contextlib import suppress
from pathlib import Path

from nezuban.config.model import Config, ResidentConfig
from nezuban.control.background import start_in_background
from nezuban.control.scratch import dismantle
from nezuban.errors import RefusedError
from nezuban.home import Home
from nezuban.memory import memory_folder
from nezuban_memory.files import make_folder, write_atomic
from nezuban_supervisor.drivers.base import Placement

# With one of these, the twin would talk in the live session's own conversation.
_RESUMING = frozenset(
    {"--continue", "--resume", "--session", "--session-id", "--session-file", "resume"}
)
_RESUMING_SHORT = {"claude": {"-c", "-r"}, "gemini": {"-r"}, "opencode": {"-c", "-s"}}
_REMOTE = frozenset({"--remote-control", "--rc"})


def twins_of(home: Home) -> Path:
    """Inside the real home, so that a twin's inbox meets the same disk and the same sandbox."""
    return home.run / "twins"


def check_separable(name: str, settings: ResidentConfig) -> None:
    resuming = set(_RESUMING)
    for word in settings.command:
        resuming |= _RESUMING_SHORT.get(Path(word).name, set())  # before it, -c may be a shell's
        if word.partition("=")[0] in resuming:
            raise RefusedError(
                f'cannot rehearse {name}: "{word}" in its command would put the twin into an '
                "existing conversation. Take it out; each night needs a fresh session too."
            )


def check_trusted(home: Home, place: Placement) -> None:
    """Gemini CLI would ask about the twin's own inbox, where nobody is there to answer."""
    from nezuban_supervisor.drivers.gemini.config import GeminiConfig

    config, twins = GeminiConfig(place), twins_of(home)
    if not config.trusts(twins / place.name):
        entry = f'{json.dumps(str(twins), ensure_ascii=False)}: "TRUST_FOLDER"'
        raise RefusedError(
            f"cannot rehearse {place.name}: Gemini CLI does not trust the twin's own folders. "
            f"Add {entry} to {config.trust_file}."
        )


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
        "command": _without_remote_control(settings.command),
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


def _without_remote_control(command: tuple[str, ...]) -> list[str]:
    return [
        word
        for before, word in zip(("", *command), command, strict=False)
        if word.partition("=")[0] not in _REMOTE and (before not in _REMOTE or word.startswith("-"))
    ]
