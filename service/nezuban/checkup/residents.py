"""Checks the config, the hooks, and whether each resident could start and save."""

import os
import shutil
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from nezuban.checkup.findings import Level, Remark
from nezuban.checkup.wiring import check_wiring
from nezuban.config.load import load_config
from nezuban.config.model import Config
from nezuban.control.environment import daemon_environment
from nezuban.handoff.health import hook_faults
from nezuban.home import Home
from nezuban.memory import memory_folder
from nezuban.resident.placement import prepare
from nezuban.tmux_host import shared_environment
from nezuban.units.managers import has_unit_files
from nezuban.units.plan import recorded_plan
from nezuban_memory.prompts.catalog import check_prompts, flush_prompt
from nezuban_supervisor.drivers.base import Placement

_GUARDED_ON_MACOS = ("Desktop", "Documents", "Downloads")
_LONGEST_NOTE = "x" * 37 + ".md"


def check_config(home: Home) -> Iterator[Remark]:
    if load_config(home).residents:
        yield Level.OK, f"{home.config} is in order."
    else:
        yield Level.ADVICE, "There is no resident yet. Add one with `nezuban up DIR`."


def check_hooks(home: Home) -> Iterator[Remark]:
    yield from ((Level.FAULT, fault) for fault in hook_faults(home))


def check_resident(home: Home, config: Config, name: str) -> Iterator[Remark]:
    settings, folder = config.residents[name], memory_folder(home, config, name)
    yield from ((Level.FAULT, fault) for fault in check_prompts(folder))
    for path in (folder.root, folder.inbox, folder.strata, folder.restarts, folder.drafts):
        if os.path.lexists(path) and not path.is_dir():
            yield Level.FAULT, f"{path} is not a folder, so nothing can be saved. Move it aside."
        elif path.exists() and not os.access(path, os.R_OK | os.W_OK | os.X_OK):
            yield Level.FAULT, f"{path} cannot be written. Make it yours, with mode 700."
    if not settings.has_pane or settings.dir is None:
        return
    kit, place = prepare(home, config, name)
    if "PATH" not in settings.env:
        place = replace(place, environment={**place.environment, "PATH": _daemons_path(home)})
    yield from _check_folder(place)
    yield _check_program(place)
    yield from check_wiring(kit.driver, place, settings.agent)
    flush_prompt(folder, folder.inbox / _LONGEST_NOTE)  # raises if it could not be typed
    for step in kit.driver.first_steps(place):
        # A rules file's step is always named, since nobody can tell whether it has been taken.
        unknown = step == kit.driver.traits.first_step
        yield Level.ADVICE if unknown else Level.FAULT, f"Once, by hand: {step}"


def _daemons_path(home: Home) -> str:
    """The daemon's PATH counts, and may be older than this shell's."""
    if environment := daemon_environment(home):
        return environment.get("PATH", os.defpath)
    plan = recorded_plan(home) if has_unit_files(home) else None
    return (plan.environment if plan else shared_environment())["PATH"]


def _check_folder(place: Placement) -> Iterator[Remark]:
    folder = place.folder
    if not folder.is_dir():
        text = f"Its dir {folder} does not exist. Create it, or change `dir` in config.toml."
        yield Level.FAULT, text
    elif not os.access(folder, os.R_OK | os.X_OK):
        yield Level.FAULT, f"Its dir {folder} cannot be entered. Fix its permissions."
    if sys.platform == "darwin" and any(
        folder.is_relative_to(Path.home() / guarded) for guarded in _GUARDED_ON_MACOS
    ):
        text = f"macOS may keep a service out of {folder}. Try `nezuban rehearse {place.name}`."
        yield Level.ADVICE, text


def _check_program(place: Placement) -> Remark:
    program = place.program
    named = str(place.folder / program) if os.sep in program else program
    if found := shutil.which(named, path=place.environment["PATH"]):
        if place.wrapper.before:
            return Level.OK, f"Its agent is started through {found}."
        return Level.OK, f"Its agent is {found}."
    if here := shutil.which(named):
        return Level.FAULT, (
            f"\"{program}\" is on this shell's PATH, but not on the daemon's. Give {here} as "
            "`command` in config.toml, or record this PATH with `nezuban service install`."
        )
    return Level.FAULT, (
        f'Its agent "{program}" cannot be found or run. '
        "Install it, or give its whole path as `command` in config.toml."
    )
