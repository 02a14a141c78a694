"""Reads the person's Gemini CLI settings and trusted folders. nezuban never writes them."""

import re
from pathlib import Path

from nezuban_common.agents.known import GEMINI
from nezuban_common.macos import is_macos
from nezuban_common.paths import real_path
from nezuban_supervisor.drivers.base import Placement
from nezuban_supervisor.drivers.rows import Row, parse, table, tables
from nezuban_supervisor.tmux.keyboard import Keyboard, keyboard_with

_NEEDED = (
    "input.submit",
    "cursor.end",
    "edit.deleteLeftAll",
    "edit.deleteLeft",
    "edit.deleteRight",
)
_STRING_OR_LAST_COMMA = re.compile(r'("(?:\\.|[^"\\])*")|,(?=\s*[]}])')
_STRING_OR_COMMENT = re.compile(r'("(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?\*/', re.DOTALL)


def gemini_home(place: Placement) -> Path:
    return GEMINI.home_folder(place.environment)


def read_json(path: Path) -> Row:
    """Empty if it cannot be read: Gemini CLI itself says what is wrong with it."""
    return parse(_without_comments(path)) or {}


def _without_comments(path: Path) -> str:
    try:
        return _STRING_OR_COMMENT.sub(lambda m: m[1] or "", path.read_text("utf-8-sig"))
    except (OSError, ValueError):
        return ""


def read_keyboard(place: Placement) -> Keyboard:
    """Each entry adds keys to a command or, with a leading minus, takes them from it."""
    text = _without_comments(gemini_home(place) / "keybindings.json")
    text = _STRING_OR_LAST_COMMA.sub(lambda m: m[1] or "", text)
    listed = table(parse(f'{{"all": {text}\n}}')).get("all")
    submits, rebound = [], []
    for entry in tables(listed):
        command, keys = str(entry.get("command")), entry.get("keys")
        named = [
            str(key) for key in (entry.get("key"), *(keys if isinstance(keys, list) else ())) if key
        ]
        if command == "input.submit":
            submits += named
        elif command.startswith("-") == (command.removeprefix("-") in _NEEDED):
            rebound += named
    return keyboard_with(submits=submits, rebound=rebound)


def _comparable(path: Path | str) -> Path:
    """On macOS, Gemini CLI stores and compares paths in lower case, whatever the volume."""
    return Path(str(real_path(path)).lower()) if is_macos() else real_path(path)


class GeminiConfig:
    """The settings that this resident's Gemini CLI will read."""

    def __init__(self, place: Placement) -> None:
        home, environment = gemini_home(place), place.environment
        trust_file = environment.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH")
        self.trust_file = Path(trust_file or home / "trustedFolders.json")
        self._trust = read_json(self.trust_file)
        self._layers = [read_json(home / "settings.json")]
        self._asks = self.get("security", "folderTrust", "enabled") is not False
        waived = {"true": True, "false": False}.get(
            environment.get("GEMINI_CLI_TRUST_WORKSPACE", "")
        )
        if "--skip-trust" in place.command:
            waived = True
        self.workspace_trust = self.trusts(place.folder) if waived is None else waived
        if self.workspace_trust:  # else a project's settings count for nothing
            self._layers.append(read_json(place.folder / GEMINI.folder / "settings.json"))

    def get(self, *keys: str) -> object:
        """The value that wins, or None."""
        return next(reversed(self._values(keys)), None)

    def strings(self, *keys: str) -> list[str]:
        """A setting that is a string or a list, from every layer."""
        values = (value if isinstance(value, list) else [value] for value in self._values(keys))
        return [str(item) for value in values for item in value]

    def trusts(self, folder: Path) -> bool | None:
        """None where Gemini CLI would ask. The longest rule that covers the folder decides."""
        if not self._asks:
            return True
        wanted = _comparable(folder)
        for path in sorted(self._trust, key=len, reverse=True):
            level = self._trust[path]
            covered = Path(path).parent if level == "TRUST_PARENT" else path
            if wanted.is_relative_to(_comparable(covered)):
                return bool(level != "DO_NOT_TRUST")
        return None

    def _values(self, keys: tuple[str, ...]) -> list[object]:
        values: list[object] = list(self._layers)
        for key in keys:
            values = [table(value)[key] for value in values if key in table(value)]
        return values
