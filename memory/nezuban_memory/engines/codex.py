"""`codex exec`, read-only, with no shell, hooks or transcript."""

import json
from collections.abc import Iterator
from pathlib import Path

from nezuban_common.agents.known import CODEX
from nezuban_memory.engines.programs import ProgramEngine
from nezuban_memory.engines.protocol import Ending, Stream
from nezuban_memory.transcripts.content import count_of, object_of, text_of
from nezuban_memory.transcripts.records import Row

_FLAGS = ("--json", "--ephemeral", "--skip-git-repo-check", "--sandbox", "read-only")
# Set as config, because --disable refuses a feature that this version does not know.
_OFF = ("hooks", "shell_tool", "shell_snapshot", "view_image", "multi_agent", "memories", "apps")
_CONFIG = (
    *(f"features.{feature}=false" for feature in _OFF),
    *("notify=[]", 'web_search="disabled"', "project_doc_max_bytes=0"),
)


class CodexEngine(ProgramEngine):
    """Uses the login that Codex already has. Its reply comes in one piece."""

    def arguments(self, instructions: Path) -> list[str]:
        command = list(self.settings.command or (CODEX.program,))
        if "exec" not in command:
            command.append("exec")
        if self.settings.model:
            command.append(f"--model={self.settings.model}")
        path = json.dumps(str(instructions), ensure_ascii=False)
        config = (*_CONFIG, f"model_instructions_file={path}")
        return [*command, *_FLAGS, *(word for pair in config for word in ("-c", pair)), "-"]

    def read(self, rows: Iterator[Row]) -> Stream:
        last = ""
        for row in rows:
            kind, item = row.get("type"), object_of(row.get("item"))
            if kind == "item.completed" and item.get("type") == "agent_message":
                last = text_of(item.get("text"))
            elif kind == "turn.failed":
                raise self.failure(text_of(object_of(row.get("error")).get("message")))
            elif kind == "turn.completed":
                usage = object_of(row.get("usage"))
                yield last
                taken, given = usage.get("input_tokens"), usage.get("output_tokens")
                yield Ending(count_of(taken), count_of(given))
                return
