"""Finds the real programs that scripts/test installs."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

PINS = Path(__file__).parents[2] / "scripts" / "pinned-agents.txt"
_ROWS = [row.split() for row in PINS.read_text().splitlines() if row and not row.startswith("#")]
PROGRAMS = {name: executable for name, _package, executable in _ROWS}
STAND_INS = Path(__file__).with_name("bin")  # its crontab hides the real one
# Read on import, because a test may move HOME.
CACHE = Path(os.environ.get("NEZUBAN_TEST_CACHE") or Path.home() / ".cache" / "nezuban-tests")


def program(name: str) -> Path:
    """The executable of a pinned agent. Without it the test is skipped, or under CI fails."""
    if name not in PROGRAMS:
        raise LookupError(f"{name!r} is not pinned in {PINS}; there are {', '.join(PROGRAMS)}")
    path = CACHE / name / "node_modules" / ".bin" / PROGRAMS[name]
    if not (path.exists() and (CACHE / name / ".installed").exists()):
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up(f"{name} is not installed in {CACHE}; scripts/test installs it where npm exists")
    return path


def ntfy_program() -> str:
    """An ntfy that can serve, which builds for macOS cannot. Without one the test is skipped."""
    path = shutil.which("ntfy", path=CACHE / "ntfy" / "bin") or shutil.which("ntfy")
    if not path or b"Run the ntfy server" not in subprocess.check_output([path, "--help"], env={}):
        pytest.skip("there is no ntfy server; scripts/test installs it where micromamba exists")
    return path


def bare_env(home: Path) -> dict[str, str]:
    """An environment built from nothing, so that no real account or endpoint can be reached."""
    found = {Path(tool).parent for tool in map(shutil.which, ("node", "tmux")) if tool}
    # In the caller's order, since node's folder may hold another tmux than the one under test.
    tools = [folder for folder in os.get_exec_path() if Path(folder) in found]
    return {
        "HOME": str(home),
        "PATH": os.pathsep.join(dict.fromkeys([str(STAND_INS), *tools, "/usr/bin", "/bin"])),
        "LANG": "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8",
    }
