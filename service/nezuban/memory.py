"""Finds a resident, and its memory folder, from the config."""

import os
import shlex

from nezuban.config.model import Config
from nezuban.config.strata import outside_strata
from nezuban.config.values import suggestion
from nezuban.errors import RefusedError, UsageError
from nezuban.home import HOME_VARIABLE, RESIDENT_VARIABLE, Home, own_command
from nezuban_memory.folder import MemoryFolder


def own_resident(home: Home) -> str | None:
    """The resident inside which this process runs."""
    same_home = os.environ.get(HOME_VARIABLE) == str(home.root)
    return os.environ.get(RESIDENT_VARIABLE) if same_home else None


def choose_resident(names: list[str], name: str | None) -> str:
    """The named resident, or the only one."""
    if not names:
        raise UsageError("there is no resident yet. Add one with `nezuban up DIR`.")
    if name is None and len(names) > 1:
        raise UsageError(f"there are several residents. Name one of: {', '.join(names)}.")
    if name is not None and name not in names:
        raise UsageError(f'there is no resident "{name}". {suggestion(name, names)}')
    return name or names[0]


def require_person(doing: str, why: str, instead: str = "Run it in your own shell.") -> None:
    """Refuse what only the person may do. This stops accidents; it is no sandbox."""
    if RESIDENT_VARIABLE in os.environ:
        raise RefusedError(f"cannot {doing} from inside a resident: {why}. {instead}")


def memory_folder(home: Home, config: Config, name: str) -> MemoryFolder:
    command = shlex.join(own_command())
    strata = outside_strata(home, config, name)
    carry = name not in config.residents or config.residents[name].carry
    root = home.memory_of(name)
    return MemoryFolder(root, name, config.language, config.zone, command, strata, carry)
