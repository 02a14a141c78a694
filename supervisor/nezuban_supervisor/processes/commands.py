"""Words a process's command line as the person or the agent would have typed it."""

import shlex
from pathlib import PurePath

from nezuban_supervisor.processes import facts

_SHELLS = frozenset({"sh", "bash", "zsh", "dash", "fish"})


def is_wrapper(pid: int) -> bool:
    """Whether it is a shell that was given its command as text, or a sandbox around one."""
    words = facts.command_line_of(pid) or []
    shells = (at for at, word in enumerate(words) if PurePath(word).name.lstrip("-") in _SHELLS)
    options = (word for at in shells for word in words[at + 1 : at + 5])
    return any(word.startswith("-") and word.endswith("c") for word in options)


def command_of(pid: int) -> str:
    words = [word for word in facts.command_line_of(pid) or () if word]
    if len(words) == 1:  # a program may have set a title, with spaces in it
        return words[0]
    return shlex.join(words) or facts.name_of(pid) or "unnamed"
