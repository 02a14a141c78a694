"""Checks the engines' keys, and how each resident's last distillation ended. It calls no engine."""

import os
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from typing import get_args

from nezuban.checkup.findings import Level, Remark
from nezuban.config.model import Config, Purpose
from nezuban.control.environment import daemon_environment
from nezuban.home import Home
from nezuban.memory import memory_folder
from nezuban_memory.distillation.chunks import pending_chunks
from nezuban_memory.distillation.progress import read_progress
from nezuban_memory.engines.keys import read_key
from nezuban_memory.engines.protocol import AttemptError


def check_engines(home: Home, config: Config) -> Iterator[Remark]:
    used = {
        engine
        for name in config.residents
        for purpose in get_args(Purpose)
        for engine in config.engines_for(name, purpose)
    }
    for name, engine in config.engines.items():
        level = Level.FAULT if name in used else Level.ADVICE
        if engine.key_env:
            whose, environment = _environment(home)
            if not environment.get(engine.key_env, "").strip():
                lack = f'The engine "{name}" has no key: {engine.key_env} is not set for {whose}.'
                yield level, f'{lack} Set it before the daemon starts, or use "key_file".'
        else:
            try:
                read_key(engine)
            except AttemptError as error:
                yield level, f'The engine "{name}" has no key: {error}.'


def _environment(home: Home) -> tuple[str, Mapping[str, str]]:
    """The nights and the console run with the daemon's variables."""
    if environment := daemon_environment(home):
        return "the daemon", environment
    return "this shell", os.environ


def check_distillation(home: Home, config: Config, name: str) -> Iterator[Remark]:
    if not config.engines_for(name, "distill"):
        return
    folder = memory_folder(home, config, name)
    run = read_progress(folder)
    if not (run and run.state in {"failed", "interrupted"}):
        return
    if pending_chunks(folder, config.distill.silence, datetime.now(UTC)):
        last = f"Its last distillation, of {run.started:%Y-%m-%d %H:%M},"
        step = f"`nezuban distill -r {name}` carries on where it was."
        if run.state == "failed":
            yield Level.FAULT, f"{last} failed: {run.error} Then {step}"
        else:
            yield Level.ADVICE, f"{last} was cut short. {step}"
