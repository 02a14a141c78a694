"""Reads the person's Codex settings, because an override replaces a value and cannot add to it."""

import os
import tomllib
from pathlib import Path

from nezuban_common.agents.known import CODEX
from nezuban_supervisor.drivers.base import Placement
from nezuban_supervisor.drivers.options import values_of
from nezuban_supervisor.drivers.rows import Row, table
from nezuban_supervisor.tmux.keyboard import Keyboard, keyboard_with

_CLEARS = ("move_line_end", "kill_line_start", "delete_backward", "delete_forward")
_SYSTEM_FILE = Path("/etc/codex/config.toml")


def codex_home(place: Placement) -> Path:
    return place.folder / CODEX.home_folder(place.environment)


class CodexConfig:
    """The layers of settings that this resident's Codex will read."""

    def __init__(self, place: Placement) -> None:
        home = codex_home(place)
        profiles = values_of(place.command, "-p", "--profile")
        files = [_SYSTEM_FILE, home / "config.toml", *(home / f"{p}.config.toml" for p in profiles)]
        own = [_read(path) for path in files]
        given = [_override(text) for text in values_of(place.command, "-c", "--config")]
        self._layers = [*own, *given]
        project = _project_folders(place.folder)
        levels = (self.get("projects", str(f), "trust_level") for f in (project[-1], project[0]))
        self.trust = next(filter(None, levels), None)
        # Outside a repository Codex does not ask, and runs read-only until the folder is trusted.
        self.asks_for_trust = self.trust is None and _is_repository(project[0])
        if self.trust == "trusted":  # else a project's settings count for nothing
            theirs = [folder / CODEX.folder for folder in project]
            theirs = [folder for folder in theirs if folder != Path(os.path.realpath(home))]
            self._layers = [*own, *(_read(folder / "config.toml") for folder in theirs), *given]

    def get(self, *keys: str) -> object:
        """The value that wins, or None."""
        for layer in reversed(self._layers):
            value: object = layer
            for key in keys:
                value = table(value).get(key)
            if value is not None:
                return value
        return None

    def keyboard(self) -> Keyboard:
        """An action that `[tui.keymap]` names has those keys alone."""
        bound: dict[str, list[str]] = {}
        for layer in self._layers:
            keymap = table(table(layer.get("tui")).get("keymap"))
            for context in ("global", "chat", "editor", "composer"):
                for action, keys in table(keymap.get(context)).items():
                    bound[action] = list(map(str, keys if isinstance(keys, list) else [keys]))
        submits = bound.pop("submit", ["enter"])
        rebound = [key for action, keys in bound.items() if action not in _CLEARS for key in keys]
        return keyboard_with(submits=submits, rebound=[*rebound, "enter"])


def _project_folders(folder: Path) -> list[Path]:
    """From the top of the repository down to the folder."""
    folder = folder.resolve()
    chain = [folder, *folder.parents]
    top = next((index for index, path in enumerate(chain) if _is_repository(path)), 0)
    return chain[top::-1]


def _is_repository(folder: Path) -> bool:
    """An empty .git makes none. In a worktree it is a file."""
    return (folder / ".git").is_file() or (folder / ".git" / "HEAD").is_file()


def _read(path: Path) -> Row:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError):
        return {}  # Codex itself says what is wrong with it


def _override(text: str) -> Row:
    """As Codex reads `-c`: a value that is not TOML is a string."""
    keys, _, raw = text.partition("=")
    try:
        value = tomllib.loads(f"value = {raw}")["value"]
    except ValueError:
        value = raw.strip().strip("\"'")
    for key in reversed(keys.strip().split(".")):
        value = {key: value}
    return table(value)
