"""Personas are the residents whose agent is "companion"."""

import shutil
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import tomlkit
from msgspec import Struct

from nezuban.config.edit import add_resident, as_written, editing, remove_resident
from nezuban.config.load import check_name, load_config
from nezuban.config.model import COMPANION, Config
from nezuban.config.values import SettingError, suggestion
from nezuban.errors import UsageError
from nezuban.home import Home
from nezuban.memory import memory_folder
from nezuban_memory.backup import Backup, backup
from nezuban_memory.distillation.lock import sole_run
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.persona import checked_persona, read_persona, write_persona
from nezuban_memory.prompts.templates import load_templates


class Persona(Struct, frozen=True):
    """The `current` one answers when none is named."""

    name: str
    description: str
    engines: tuple[str, ...]
    current: bool


def list_personas(home: Home, config: Config) -> list[Persona]:
    return [_persona(home, config, name) for name in _names(config)]


def persona_folder(home: Home, config: Config, name: str | None = None) -> MemoryFolder:
    """The named persona's memory, or the current one's."""
    names = _names(config)
    if not names:
        raise UsageError(
            "there is no persona yet. Make one with `nezuban persona create NAME`."
        ).coded("no_persona")
    if name is not None and name not in names:
        raise UsageError(f'there is no persona "{name}". {suggestion(name, names)}').coded(
            "no_persona"
        )
    return memory_folder(home, config, name or _current(config))


def create_persona(home: Home, name: str, description: str | None = None) -> Persona:
    config = load_config(home)
    try:
        check_name(name)
    except SettingError as error:
        raise UsageError(str(error)) from error
    if name.casefold() in {taken.casefold() for taken in config.residents}:
        raise UsageError(f'there is already a resident "{name}". Choose another name.').coded(
            "name_taken", field="name", name=name
        )
    folder = memory_folder(home, config, name)
    if folder.root.exists() and not read_persona(folder):
        raise UsageError(
            f"cannot create {name}: {folder.root} holds the memory of a resident that was "
            "removed. Choose another name, or move that folder away."
        ).coded("name_has_memory", field="name", name=name)
    if description is None:
        description = read_persona(folder) or load_templates(folder).say("chat_default_persona")
    home.create()
    write_persona(folder, checked_persona(description))
    folder.create()
    add_resident(home, name, {"agent": COMPANION})
    return _persona(home, load_config(home), name)


def switch_persona(home: Home, name: str) -> None:
    persona_folder(home, load_config(home, thorough=False), name)
    with editing(home) as document:
        chat: Any = document.setdefault(as_written(document, "chat"), tomlkit.table())
        chat[as_written(chat, "persona")] = name


def export_persona(home: Home, name: str, target: Path) -> Backup:
    """A backup of the persona and all that it remembers, which `restore` takes."""
    folder = persona_folder(home, load_config(home, thorough=False), name)
    return backup(folder, target, datetime.now(UTC))


def delete_persona(home: Home, name: str) -> None:
    """Erase the persona and its whole memory."""
    folder = persona_folder(home, load_config(home, thorough=False), name)
    with sole_run(folder, "delete it"):
        remove_resident(home, name)
        if folder.root.is_symlink():
            folder.root.unlink()
        else:
            shutil.rmtree(folder.root)


def _names(config: Config) -> list[str]:
    return [name for name, settings in config.residents.items() if settings.agent == COMPANION]


def _current(config: Config) -> str:
    names = _names(config)
    return config.chat.persona if config.chat.persona in names else names[0]


def _persona(home: Home, config: Config, name: str) -> Persona:
    description = read_persona(memory_folder(home, config, name))
    return Persona(name, description, config.engines_for(name, "chat"), name == _current(config))
