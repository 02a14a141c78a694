"""The memory of a project: a folder in which hooked sessions were started."""

import os
import shlex
from pathlib import Path

from nezuban.config.load import load_config
from nezuban.errors import UsageError
from nezuban.handoff.project_keys import memory_root, project_key
from nezuban.home import HOME_VARIABLE, Home, own_command
from nezuban_common.paths import same_path
from nezuban_memory.folder import MemoryFolder


def project_memory(home: Home, project: Path) -> MemoryFolder:
    """Its name is the project's path, which is what -r takes."""
    config = load_config(home, thorough=False)
    root = memory_root(home, project)
    return MemoryFolder(root, str(project), config.language, config.zone, shell_command(home))


def find_project(home: Home, written: str, *, new: bool = False) -> MemoryFolder:
    project = Path(os.path.expanduser(written)).resolve()  # noqa: PTH111 - leaves ~nobody as it is
    folder = project_memory(home, project_key(home, project))
    if not (folder.root.is_dir() or (new and project.is_dir())):
        raise UsageError(
            f"cannot find memory for {project}: no hooked session has run there. Name the folder "
            "in which the agent was started, or run `nezuban hooks install` first."
        )
    return folder


def shell_command(home: Home) -> str:
    """How a hooked agent should spell nezuban: its shell may know neither it nor this home."""
    usual = same_path(home.root, Path("~/.nezuban").expanduser())
    return shlex.join([*([] if usual else ["env", f"{HOME_VARIABLE}={home.root}"]), *own_command()])
