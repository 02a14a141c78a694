"""Finds what a restored config names and this machine lacks."""

import os
import shutil
from collections.abc import Collection, Iterator
from pathlib import Path

from msgspec import Struct

from nezuban.config.model import Config
from nezuban.home import Home
from nezuban.resident.placement import prepare


class Missing(Struct, frozen=True):
    """A folder, file or program that is not here, and the setting that names it."""

    setting: str
    path: str


def missing_for(home: Home, config: Config, names: Collection[str]) -> Iterator[Missing]:
    """The folders and programs of those residents."""
    for name in (name for name in names if config.residents[name].has_pane):
        _, place = prepare(home, config, name)
        if not place.folder.is_dir():
            yield Missing(f"residents.{name}.dir", str(place.folder))
        program = place.command[0]
        named = str(place.folder / program) if os.sep in program else program
        if not shutil.which(named, path=place.environment["PATH"]):
            yield Missing(f"residents.{name}.command", program)


def missing_in(home: Home, config: Config) -> Iterator[Missing]:
    """Those of every resident, and the key files and programs of engines and alerts."""
    yield from missing_for(home, config, config.residents)
    files = {f"engines.{name}.key_file": each.key_file for name, each in config.engines.items()}
    for setting, path in {**files, "alerts.ntfy_token_file": config.alerts.ntfy_token_file}.items():
        if path and not path.is_file():
            yield Missing(setting, str(path))
    commands = {f"engines.{name}.command": each.command for name, each in config.engines.items()}
    for setting, words in {**commands, "alerts.command": config.alerts.command}.items():
        if words and not shutil.which(Path(os.path.expanduser(words[0]))):  # noqa: PTH111 - never raises
            yield Missing(setting, words[0])
