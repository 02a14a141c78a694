"""One [engines.NAME] table. The daemon loads this, so it imports nothing heavy."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from msgspec import Struct

from nezuban_common.agents.known import AGENTS

# The config's reader goes by these labels.
Duration = Annotated[float, "duration"]
Fraction = Annotated[float, "share"]
ZeroOrMore = Annotated[int, "zero or more"]

KEY_PREFIX = "NEZUBAN_"  # variables with this prefix never reach tmux or an agent
_PROGRAMS = tuple(agent.name for agent in AGENTS.values() if agent.engine)
_SERVED_CONTEXT, _PROGRAM_CONTEXT = 8192, 100_000  # the defaults of `context`
_LEAST_INPUT = 1000
_URL = re.compile(r"https?://(?:[\w.-]+|\[[\da-f:]+\])(?::\d{1,5})?(?:/[^\s?#]*)?", re.IGNORECASE)

if TYPE_CHECKING:  # a type checker cannot follow a computed Literal
    _Kind = str
else:
    _Kind = Literal[("ollama", "openai", *_PROGRAMS)]


class EngineSettings(Struct, frozen=True, kw_only=True):
    """How to reach one model. `context` and `reply_tokens` count tokens."""

    kind: _Kind
    model: str = ""
    url: str = ""
    key_env: str = ""
    key_file: Path | None = None
    json_schema: bool = True
    parameters: dict[str, Any] = {}
    command: tuple[str, ...] = ()
    env: dict[str, str] = {}
    context: int | None = None
    reply_tokens: int = 2048
    timeout: Duration = 300
    retries: ZeroOrMore = 2

    @property
    def window(self) -> int:
        return self.context or (_PROGRAM_CONTEXT if self.is_program else _SERVED_CONTEXT)

    @property
    def is_program(self) -> bool:
        return self.kind in _PROGRAMS

    def fault(self) -> str | None:
        """What is wrong with the table. No value is quoted, as one may be a pasted key."""
        served = not self.is_program
        foreign = ("command", "env") if served else ("url", "key_env", "key_file", "parameters")
        faults = {
            **{
                f'has "{key}", which {self.kind} does not use. Take it out.': getattr(self, key)
                for key in foreign
            },
            'lacks "model". Add its name.': served and not self.model,
            'lacks "url". Add one such as "http://127.0.0.1:1234/v1".': (
                self.kind == "openai" and not self.url
            ),
            'has a bad "url". Write one such as "http://127.0.0.1:1234/v1", with no key in it.': (
                self.url and not _URL.fullmatch(self.url)
            ),
            f'needs a variable\'s name that starts with {KEY_PREFIX} in "key_env": agents would '
            'see any other. Rename it, or use "key_file".': (
                self.key_env and not re.fullmatch(rf"{KEY_PREFIX}\w+", self.key_env)
            ),
            'has both "key_env" and "key_file". Keep one.': self.key_env and self.key_file,
            f'leaves under {_LEAST_INPUT} tokens for input. Raise "context" or lower '
            '"reply_tokens".': self.window - self.reply_tokens < _LEAST_INPUT,
            'has a "timeout" of 0. Give it time, such as "5m".': not self.timeout,
        }
        return next((fault for fault, found in faults.items() if found), None)
