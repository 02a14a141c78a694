"""One small call, to see whether an engine works."""

import time

from msgspec import Struct
from msgspec.structs import replace

from nezuban.app.engines import named_engines
from nezuban.config.model import Config
from nezuban_memory.engines.chain import Chain
from nezuban_memory.engines.kinds import make_engine
from nezuban_memory.engines.protocol import Request, Said
from nezuban_memory.engines.settings import EngineSettings


class Trial(Struct, frozen=True):
    """What the engine answered, and how soon."""

    engine: str
    reply: str
    seconds: float


def try_engine(config: Config, name: str) -> Trial:
    """Sends nothing from memory, and does not retry. Raises `EngineError`."""
    (engine,) = named_engines(config, [name])
    return try_settings(name, engine.settings)


def try_settings(name: str, settings: EngineSettings) -> Trial:
    """The same for settings that need not have been saved."""
    chain = Chain([make_engine(name, replace(settings, retries=0))])
    began = time.monotonic()
    reply = chain.ask(Request("Answer in one word.", (Said("user", "Say hello."),)))
    return Trial(name, reply.text, round(time.monotonic() - began, 2))
