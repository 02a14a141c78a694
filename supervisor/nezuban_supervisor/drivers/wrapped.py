"""Finds the agent among a pane's processes, where a shell or a package runner may be its parent."""

import hashlib
import os
from collections.abc import Iterator
from pathlib import PurePath

from nezuban_supervisor.drivers.wrapper import PACKAGE_RUNNERS, SHELLS, is_named
from nezuban_supervisor.processes import facts
from nezuban_supervisor.processes.identity import ProcessId


def wrapped_agent(pane_pid: int, program: str) -> ProcessId | None:
    """The one process of that name with only wrappers above it. In doubt there is none.

    Its end is taken for the agent's, so it must not be a helper or an update that a profile began.
    """
    if not _is_wrapper(pane_pid):
        return None
    wrappers, named = {pane_pid}, []
    for pid in _in_pane(pane_pid):
        if facts.parent_of(pid) not in wrappers:
            continue
        if _is_wrapper(pid):
            wrappers.add(pid)
        elif _is_named(pid, program):
            named.append(pid)
    return ProcessId.of(named[0]) if len(named) == 1 else None


def fingerprint(word: str) -> str:
    """Stands for an argument, or for a variable written NAME=VALUE, that may be long or private."""
    return hashlib.sha256(word.encode(errors="replace")).hexdigest()[:16]


def was_given(pane_pid: int, program: str, wanted: str) -> bool:
    """Whether the agent has the argument or variable with this fingerprint.

    A script that drops its arguments still shows them, so a wrapper counts only if it is alone.
    """
    everyone = list(_in_pane(pane_pid))
    named = [pid for pid in everyone if _is_named(pid, program)]
    programs = [pid for pid in everyone if not _is_wrapper(pid)]
    for pid in [pid for pid in named if pid in programs] or programs or everyone:
        variables = (f"{name}={value}" for name, value in (facts.environment_of(pid) or {}).items())
        if wanted in map(fingerprint, [*(facts.command_line_of(pid) or ()), *variables]):
            return True
    return False


def _in_pane(pane_pid: int) -> Iterator[int]:
    """Not the commands that the agent runs, which have sessions of their own."""
    return (pid for pid in facts.tree_of(pane_pid) if _session_of(pid) in {pane_pid, None})


def _session_of(pid: int) -> int | None:
    return facts.read_fact(lambda: os.getsid(pid))


def _first_words(pid: int) -> list[str]:
    return [word for word in facts.command_line_of(pid) or () if not word.startswith("--")][:2]


def _is_named(pid: int, program: str) -> bool:
    return any(is_named(word, program) for word in _first_words(pid))


def _is_wrapper(pid: int) -> bool:
    """A login shell's name begins with a hyphen, and npm's title with "npm exec"."""
    first, *_ = *_first_words(pid), ""
    names = {PurePath(word).name.lstrip("-") for word in (first, first.partition(" ")[0])}
    return not names.isdisjoint(SHELLS | PACKAGE_RUNNERS)
