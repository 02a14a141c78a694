"""What a rehearsal has found so far."""

from enum import StrEnum

from msgspec import Struct

from nezuban.state.journal import Record


class Stage(StrEnum):
    """The steps of a rehearsal, in order."""

    START = "start"
    TELL = "tell"
    SAVE = "save"
    RESTART = "restart"
    ASK = "ask"
    CLEAN = "clean"


class Step(Struct, frozen=True):
    """`text` says what happened and, after a failure, what would go wrong tonight."""

    step: Stage
    ok: bool
    text: str


class Rehearsal(Struct, frozen=True, kw_only=True):
    """Fields may be added, and never changed."""

    resident: str
    ok: bool | None = None  # until it has ended
    steps: tuple[Step, ...] = ()
    warnings: tuple[str, ...] = ()  # about the live resident, which no twin can show
    screen: str | None = None  # the twin's, after a failure
    rollover: Record | None = None
