"""Finds a resident, and its memory folder, from the config."""

import os
import shlex
from pathlib import Path

from nezuban.config.model import Config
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


def outside_strata(home: Home, config: Config, name: str) -> Path | None:
    """The folder that a resident uses in place, which must be no other resident's."""
    place = _strata_setting(config, name)
    if place is None or place == home.memory_of(name) / "strata":
        return None
    shared = [n for n in config.residents if n != name and _strata_setting(config, n) == place]
    if shared or place.is_relative_to(home.root):
        why = f"{shared[0]} uses it too" if shared else f"it lies inside {home.root}"
        raise UsageError(
            f"cannot use {place} as the strata of {name}: {why}, and residents share no memory. "
            "Remove the `strata` setting, and copy the notes with `nezuban strata import`."
        )
    return place


def _strata_setting(config: Config, name: str) -> Path | None:
    place = config.residents[name].strata if name in config.residents else None
    if place is None:
        return None
    from nezuban_memory.strata.reading import summaries_in

    return summaries_in(place).resolve()
