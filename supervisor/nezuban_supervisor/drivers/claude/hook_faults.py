"""Names the flag, variable or setting that keeps Claude Code from running our hooks."""

from contextlib import suppress
from pathlib import Path

from nezuban_common.agents.known import CLAUDE
from nezuban_supervisor.drivers.base import Placement
from nezuban_supervisor.drivers.claude.settings import config_folder, take_settings
from nezuban_supervisor.drivers.rows import Row, parse

_SWITCHES = {"--bare": "CLAUDE_CODE_SIMPLE", "--safe-mode": "CLAUDE_CODE_SAFE_MODE"}
_MANAGED = (Path("/Library/Application Support/ClaudeCode"), Path("/etc/claude-code"))
_DISABLE = "disableAllHooks"


def hook_fault(place: Placement) -> str | None:
    environment = {**place.environment, **place.wrapper.variables}
    for flag, variable in _SWITCHES.items():
        if flag in place.command:
            return f"{flag} turns hooks off. Take it out of `command` in config.toml."
        if environment.get(variable, "").lower() in {"1", "true", "yes", "on"}:
            return f"{variable} turns hooks off. Unset it for this resident."
    for path in (folder / "managed-settings.json" for folder in _MANAGED):
        for key in filter(_read(path).get, (_DISABLE, "allowManagedHooksOnly")):
            return f"{key} in {path} turns our hooks off. Ask whoever manages this machine."
    project = place.folder / CLAUDE.folder
    files = [project / "settings.local.json", project / "settings.json"]
    files.append(config_folder(place) / "settings.json")
    layers = {"its --settings": take_settings(place)[1], **{str(p): _read(p) for p in files}}
    where = next((name for name, layer in layers.items() if _DISABLE in layer), None)
    if where and layers[where][_DISABLE]:
        return f"{_DISABLE} in {where} turns hooks off. Take it out."
    return None


def _read(path: Path) -> Row:
    with suppress(OSError):
        return parse(path.read_text(encoding="utf-8-sig", errors="replace")) or {}
    return {}
