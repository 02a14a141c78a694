"""Finds a resident, and its memory folder, from the config."""

import shlex

from nezuban.config.model import Config
from nezuban.config.strata import outside_strata
from nezuban.config.values import suggestion
from nezuban.errors import UsageError
from nezuban.home import Home, own_command
from nezuban_memory.folder import MemoryFolder


def choose_resident(names: list[str], name: str | None) -> str:
    """The named resident, or the only one."""
    if not names:
        raise UsageError("there is no resident yet. Add one with `nezuban up DIR`.")
    if name is None and len(names) > 1:
        raise UsageError(f"there are several residents. Name one of: {', '.join(names)}.")
    if name is not None and name not in names:
        raise UsageError(f'there is no resident "{name}". {suggestion(name, names)}')
    return name or names[0]


def memory_folder(home: Home, config: Config, name: str) -> MemoryFolder:
    command = shlex.join(own_command())
    strata = outside_strata(home, config, name)
    carry = name not in config.residents or config.residents[name].carry
    root = home.memory_of(name)
    return MemoryFolder(root, name, config.language, config.zone, command, strata, carry)
