"""`claude -p`, with no tools, hooks or transcript."""

import re
from collections.abc import Iterator
from pathlib import Path

from nezuban_common.agents.known import CLAUDE
from nezuban_memory.engines.programs import ProgramEngine
from nezuban_memory.engines.protocol import Ending, Request, Stream
from nezuban_memory.transcripts.content import count_of, object_of, text_of
from nezuban_memory.transcripts.records import Row

_FLAGS = (
    *("-p", "--safe-mode", "--tools", "", "--strict-mcp-config", "--disable-slash-commands"),
    *("--no-session-persistence", "--output-format", "stream-json", "--verbose"),
    "--include-partial-messages",
)
_INPUT = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
_MENTION = re.compile(r"(?<![A-Za-z0-9])@")


class ClaudeEngine(ProgramEngine):
    """Uses the login that Claude Code already has."""

    def arguments(self, instructions: Path) -> list[str]:
        model = [f"--model={self.settings.model}"] if self.settings.model else []
        command = self.settings.command or (CLAUDE.program,)
        return [*command, *_FLAGS, *model, "--system-prompt-file", str(instructions)]

    def prompt(self, request: Request) -> str:
        """Even with no tools, Claude Code reads the file that an @path names, and sends it."""
        return _MENTION.sub("＠", super().prompt(request))

    def read(self, rows: Iterator[Row]) -> Stream:
        for row in rows:
            delta = object_of(object_of(row.get("event")).get("delta"))
            if delta.get("type") == "text_delta":
                yield text_of(delta.get("text"))
            elif row.get("type") == "result":
                if row.get("is_error"):
                    raise self.failure(text_of(row.get("result")) or text_of(row.get("subtype")))
                usage = object_of(row.get("usage"))
                yield Ending(
                    sum(count_of(usage.get(key)) for key in _INPUT),
                    count_of(usage.get("output_tokens")),
                    cut=row.get("stop_reason") == "max_tokens",
                    text=text_of(row.get("result")),
                )
                return
