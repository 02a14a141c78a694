"""Finds the versions of nezuban, the system, the agents and the libraries."""

import os
import platform
import re
import shutil
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from importlib import metadata
from pathlib import Path

from nezuban.config.model import Config
from nezuban_common.agents.known import AGENTS

_TIMEOUT = 30.0


def own_versions() -> dict[str, str]:
    return {
        "nezuban": _installed("nezuban"),
        "Python": platform.python_version(),
        "OS": f"{_system()} ({platform.machine()})",
        "SQLite": sqlite3.sqlite_version,
        "tmux": _ask("tmux", "-V"),
    }


def agent_versions(config: Config) -> dict[str, str]:
    """Of each known agent that is on PATH or in use. A person's own wrapper is not run."""
    programs = {a.name: a.program for a in AGENTS.values() if a.program and shutil.which(a.program)}
    for resident in config.residents.values():
        if (agent := AGENTS.get(resident.agent)) and agent.program:
            programs.setdefault(agent.name, agent.program)
            if resident.command and Path(own := resident.command[0]).name == agent.program:
                programs[agent.name] = os.path.expanduser(own)  # noqa: PTH111 - spares ~nobody
    with ThreadPoolExecutor() as pool:
        versions = pool.map(lambda program: _ask(program, "--version"), programs.values())
        return dict(zip(programs, versions, strict=True))


def library_versions() -> dict[str, str]:
    with suppress(metadata.PackageNotFoundError):
        names = (re.split(r"[^\w.-]", line)[0] for line in metadata.requires("nezuban") or ())
        return {name: _installed(name) for name in names}
    return {}


def _system() -> str:
    if release := platform.mac_ver()[0]:
        return f"macOS {release}"
    with suppress(OSError):
        return platform.freedesktop_os_release()["PRETTY_NAME"]
    return platform.system()


def _installed(distribution: str) -> str:
    with suppress(metadata.PackageNotFoundError):
        return metadata.version(distribution)
    return "not installed"


def _ask(program: str, option: str) -> str:
    """Only the number is kept, since a program may print anything."""
    try:
        said = subprocess.run(
            [program, option],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            timeout=_TIMEOUT,
            check=False,
        ).stdout
    except OSError:
        return "not found"
    except subprocess.TimeoutExpired:
        return "no answer"
    number = re.search(r"\d+(\.\d+)+[a-z]?", said)
    return number[0] if number else "unknown"
