"""Makes the engine that an [engines.NAME] table describes."""

from pkgutil import resolve_name

from nezuban_common.agents.known import describe_agent
from nezuban_memory.engines.ollama import OllamaEngine
from nezuban_memory.engines.openai import OpenAIEngine
from nezuban_memory.engines.protocol import Engine
from nezuban_memory.engines.settings import EngineSettings


def make_engine(name: str, settings: EngineSettings) -> Engine:
    if program := describe_agent(settings.kind).engine:
        engine: Engine = resolve_name(program)(name, settings)
        return engine
    return (OllamaEngine if settings.kind == "ollama" else OpenAIEngine)(name, settings)
