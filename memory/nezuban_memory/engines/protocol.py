"""What every engine takes and gives."""

from collections.abc import Generator
from typing import Any, Literal, Protocol

from msgspec import Struct

from nezuban_memory.engines.settings import EngineSettings
from nezuban_memory.errors import MemoryFaultError


class Said(Struct, frozen=True):
    """One message of a conversation."""

    role: Literal["user", "assistant"]
    text: str


class Request(Struct, frozen=True):
    """`schema` is the JSON Schema of the reply, for engines that can be held to one."""

    system: str
    messages: tuple[Said, ...]
    schema: dict[str, Any] | None = None


class Ending(Struct, frozen=True):
    """Closes a reply. A count is None where the engine gave none; `cut` is its length limit.

    `text`, if given, is the whole reply, from a program that may have started over by itself.
    """

    input_tokens: int | None = None
    output_tokens: int | None = None
    cut: bool = False
    text: str = ""


Fault = Literal[
    "unreachable", "key", "not_found", "rate", "server", "rejected", "slow", "broke_off",
    "protocol", "context", "cut_off", "junk", "filter", "no_program", "program",
]  # fmt: skip
Stream = Generator[str | Ending, None, None]


class Engine(Protocol):
    """One model. A stream that stops without an `Ending` was broken off."""

    @property
    def name(self) -> str: ...
    @property
    def settings(self) -> EngineSettings: ...
    def stream(self, request: Request) -> Stream: ...


class AttemptError(Exception):
    """One call failed. `again` says whether another may help, and `wait` how soon at the least.

    `why` is a cause and then a next step. `fault` is its kind, for which the console has words.
    """

    def __init__(
        self, why: str, *, again: bool = True, wait: float | None = None, fault: Fault = "junk"
    ) -> None:
        super().__init__(why)
        self.again = again
        self.wait = wait
        self.fault = fault

    @property
    def cause(self) -> str:
        return str(self).rsplit(". ", 1)[0]


class JunkError(AttemptError):
    """The engine answered, and the answer cannot be used."""


class EngineError(MemoryFaultError):
    """No engine gave a usable reply."""


class UnusableError(EngineError):
    """Each engine that was tried answered junk."""


class CapError(EngineError):
    """The night's calls are used up."""


def too_slow(settings: EngineSettings) -> AttemptError:
    return AttemptError(f'it took over {settings.timeout:g} s. Raise its "timeout"', fault="slow")
