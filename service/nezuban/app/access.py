"""Decides whose memory a command may open, and what only the person may do.

A command that an agent runs is "inside" that resident, as its environment shows. These rules stop
accidents. They are no sandbox.
"""

import os
from collections.abc import Sequence

from nezuban.config.load import load_config
from nezuban.errors import RefusedError, UsageError
from nezuban.home import HOME_VARIABLE, RESIDENT_VARIABLE, Home
from nezuban.memory import choose_resident, memory_folder
from nezuban_memory.folder import MemoryFolder


def own_resident(home: Home) -> str | None:
    """The resident of this home inside which this process runs."""
    same_home = os.environ.get(HOME_VARIABLE) == str(home.root)
    return os.environ.get(RESIDENT_VARIABLE) if same_home else None


def is_person() -> bool:
    """Whether this process runs outside every resident, of any home."""
    return RESIDENT_VARIABLE not in os.environ


def require_person(doing: str, why: str, instead: str = "Run it in your own shell.") -> None:
    """Refuse, inside a resident, what only the person may do."""
    if not is_person():
        raise RefusedError(f"cannot {doing} from inside a resident: {why}. {instead}")


def named(home: Home, name: str | None) -> str | None:
    """The name to give the daemon. It reads no config, so it works when the file is broken."""
    return name or own_resident(home)


def open_memory(home: Home, name: str | None) -> MemoryFolder:
    """Open a resident's memory. Inside a resident, any other is refused."""
    _keep_to_own(home, name)
    return find_resident(home, name)


def find_resident(home: Home, name: str | None) -> MemoryFolder:
    """Find any resident, for a command on its pane, log or rollovers and not on its memory."""
    config = load_config(home, thorough=False)
    return memory_folder(home, config, choose_resident(list(config.residents), named(home, name)))


def choose_memory(home: Home, names: Sequence[str], *, new: bool = False) -> MemoryFolder:
    """Open what -r names: a resident, or by its path a project, which may be `new` to nezuban."""
    for name in names:
        _keep_to_own(home, name)
    if len(set(names)) > 1:
        raise UsageError(f"cannot use {' and '.join(names)} at once. Give -r one time.")
    if names and ("/" in names[0] or names[0] in {".", "..", "~"}):
        from nezuban.handoff.projects import find_project

        return find_project(home, names[0], new=new)
    return open_memory(home, names[0] if names else None)


def _keep_to_own(home: Home, name: str | None) -> None:
    own = own_resident(home)
    if own and name and name != own:
        raise RefusedError(
            f'cannot open the memory of "{name}": a resident may use only its own. '
            f"Use -r {own}, or run this outside the resident."
        )
