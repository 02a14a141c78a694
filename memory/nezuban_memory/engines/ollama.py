"""Ollama's own chat API, the only one in which its context can be set."""

from collections.abc import Iterator
from typing import Any

import msgspec

from nezuban_memory.engines.protocol import AttemptError, Ending, Request, Stream
from nezuban_memory.engines.served import ServedEngine, chat_messages, error_words
from nezuban_memory.engines.settings import EngineSettings

_USUAL_URL = "http://127.0.0.1:11434"
_NOT_OPTIONS = ("think", "keep_alive")


class _Message(msgspec.Struct):
    content: str = ""


class _Row(msgspec.Struct):
    message: _Message | None = None
    error: Any = None
    done: bool = False
    done_reason: str = ""
    prompt_eval_count: int | None = None
    eval_count: int | None = None


class OllamaEngine(ServedEngine):
    """Tells Ollama to refuse an input that is too long, which it would else cut in silence."""

    def __init__(self, name: str, settings: EngineSettings) -> None:
        base = (settings.url or _USUAL_URL).rstrip("/").removesuffix("/v1")
        super().__init__(name, settings, f"{base}/api/chat")

    def body(self, request: Request) -> dict[str, Any]:
        settings = self.settings
        options = dict(settings.parameters)
        outer = {key: options.pop(key) for key in _NOT_OPTIONS if key in options}
        return {
            **outer,
            **({"format": request.schema} if request.schema and settings.json_schema else {}),
            "model": settings.model,
            "messages": chat_messages(request),
            "options": {"num_ctx": settings.window, "num_predict": settings.reply_tokens} | options,
            "truncate": False,
            "shift": False,
        }

    def read(self, lines: Iterator[bytes]) -> Stream:
        for line in lines:
            row = msgspec.json.decode(line, type=_Row)
            if row.error:
                raise AttemptError(
                    f"it failed ({error_words(row.error)}). See the server's log", fault="server"
                )
            if row.message and row.message.content:
                yield row.message.content
            if row.done:
                yield Ending(row.prompt_eval_count, row.eval_count, row.done_reason == "length")
                return
