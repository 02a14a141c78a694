"""What an agent has said that it wants to do, in full, where its dialog may show only a part."""

from enum import StrEnum

from msgspec import Struct
from msgspec.structs import replace

_KEPT = 20


class AskKind(StrEnum):
    """What a dialog is about."""

    COMMAND = "command"
    EDIT = "edit"
    QUESTION = "question"
    PLAN = "plan"


class Ask(Struct, frozen=True, kw_only=True):
    """`text` is the command, the question, the plan, or the path of each file to change."""

    kind: AskKind
    text: str
    cue: str = ""  # words that its dialog shows, and no other kind does
    reason: str = ""
    folder: str = ""  # in which a command runs, if the agent has named one
    edit: tuple[str, str] | None = None  # the old text, and what replaces it
    everywhere: bool = False  # wherever the old text stands
    content: str | None = None  # or else all that the file is to hold
    patch: str = ""  # or else lines that begin with +, - or a space, under headings
    at: float = 0


def with_asks(asks: list[Ask], new: list[Ask], at: float) -> list[Ask]:
    return [*asks, *(replace(ask, at=at) for ask in new)][-_KEPT:]
