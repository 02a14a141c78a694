"""The distiller, summariser and companion of a resident, as the config has them."""

from collections.abc import Sequence

from msgspec.structs import replace

from nezuban.config.model import Config, Purpose
from nezuban.config.values import suggestion
from nezuban.errors import UsageError
from nezuban_memory.companion.chat import Companion
from nezuban_memory.distillation.run import Distiller
from nezuban_memory.distillation.summaries import Summariser
from nezuban_memory.engines.kinds import make_engine
from nezuban_memory.engines.protocol import Engine
from nezuban_memory.folder import MemoryFolder

_HOW = "Add an [engines.NAME] table to config.toml, as docs/engines.md shows."


def named_engines(config: Config, names: Sequence[str]) -> list[Engine]:
    for name in names:
        if name not in config.engines:
            hint = suggestion(name, config.engines) if config.engines else _HOW
            raise UsageError(f'there is no engine "{name}". {hint}').coded(
                "unknown_engine", name=name
            )
    return [make_engine(name, config.engines[name]) for name in dict.fromkeys(names)]


def distiller(config: Config, folder: MemoryFolder, *, capped: bool = True) -> Distiller:
    settings = config.distill if capped else replace(config.distill, calls_per_night=None)
    return Distiller(folder, _chosen(config, folder, "distill"), settings, config.traces)


def summariser(config: Config, folder: MemoryFolder, *, capped: bool = True) -> Summariser:
    settings = config.summaries if capped else replace(config.summaries, calls_per_night=None)
    return Summariser(folder, _chosen(config, folder, "summaries"), settings)


def companion(config: Config, folder: MemoryFolder, engine: str | None = None) -> Companion:
    """With `engine`, that one alone answers: nothing falls back from a choice made by hand."""
    engines = named_engines(config, [engine]) if engine else _chosen(config, folder, "chat")
    return Companion(folder, engines, config.chat, config.traces)


def _chosen(config: Config, folder: MemoryFolder, purpose: Purpose) -> list[Engine]:
    if names := config.engines_for(folder.name, purpose):
        return named_engines(config, names)
    how = f'Set engine = "{next(iter(config.engines), "NAME")}" under [{purpose}] in config.toml.'
    if getattr(config, purpose).engine:
        how = f'Take {purpose}_engine = "off" out of its table.'
    raise UsageError(
        f"{folder.name} has no {purpose} engine. {how if config.engines else f'{_HOW} {how}'}"
    ).coded("no_engine_chosen", name=folder.name)
