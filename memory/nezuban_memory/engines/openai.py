"""OpenAI's chat completions, which LM Studio, Gemini and llama.cpp also speak."""

from collections.abc import Iterator
from typing import Any

import msgspec

from nezuban_memory.engines.protocol import AttemptError, Ending, JunkError, Request, Stream
from nezuban_memory.engines.served import ServedEngine, chat_messages, error_words
from nezuban_memory.engines.settings import EngineSettings

_OLD_LIMIT, _NEW_LIMIT = "max_tokens", "max_completion_tokens"


class _Delta(msgspec.Struct):
    content: str | None = None


class _Choice(msgspec.Struct):
    delta: _Delta | None = None
    finish_reason: str | None = None


class _Usage(msgspec.Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class _Row(msgspec.Struct):
    choices: list[_Choice] | None = None
    usage: _Usage | None = None
    error: Any = None


class OpenAIEngine(ServedEngine):
    """`url` is the base, such as http://127.0.0.1:1234/v1."""

    def __init__(self, name: str, settings: EngineSettings) -> None:
        base = settings.url.rstrip("/").removesuffix("/chat/completions")
        super().__init__(name, settings, f"{base}/chat/completions")
        self._limit_name = _OLD_LIMIT

    def stream(self, request: Request) -> Stream:
        """Some of OpenAI's models refuse the limit's old name. Many other servers know no other."""
        sent = self._limit_name
        try:
            yield from super().stream(request)
        except AttemptError as error:
            if error.fault != "rejected" or sent == _NEW_LIMIT or _NEW_LIMIT not in str(error):
                raise
            self._limit_name = _NEW_LIMIT
            yield from super().stream(request)

    def body(self, request: Request) -> dict[str, Any]:
        settings = self.settings
        body: dict[str, Any] = {"stream_options": {"include_usage": True}}
        if _NEW_LIMIT not in settings.parameters:
            body[self._limit_name] = settings.reply_tokens
        if request.schema and settings.json_schema:
            shape = {"name": "reply", "schema": request.schema}
            body["response_format"] = {"type": "json_schema", "json_schema": shape}
        ours = {"model": settings.model, "messages": chat_messages(request), "stream": True}
        return body | settings.parameters | ours

    def read(self, lines: Iterator[bytes]) -> Stream:
        usage, reason = _Usage(), None
        for line in lines:
            if line.startswith((b":", b"event:", b"id:", b"retry:")):
                continue
            data = line.removeprefix(b"data:").strip()
            if data == b"[DONE]":
                reason = reason or "stop"
                break
            row = msgspec.json.decode(data, type=_Row)
            if row.error:
                raise AttemptError(
                    f"it failed ({error_words(row.error)}). See the server's log", fault="server"
                )
            usage = row.usage or usage  # Gemini repeats a running total
            for choice in (row.choices or [])[:1]:
                reason = choice.finish_reason or reason
                if choice.delta and choice.delta.content:
                    yield choice.delta.content
        if reason == "content_filter":
            raise JunkError(
                "its content filter stopped the reply. Use another engine",
                again=False,
                fault="filter",
            )
        if reason:
            yield Ending(usage.prompt_tokens, usage.completion_tokens, reason == "length")
