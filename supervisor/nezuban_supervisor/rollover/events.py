"""What the rollover machine is told, and what it asks for."""

import math
from enum import StrEnum

from msgspec import Struct

from nezuban_supervisor.rollover.state import Left, Reason
from nezuban_supervisor.screen.rules import Cause, State

READY = frozenset({State.IDLE, State.DRAFT, State.ERROR})


class Turn(StrEnum):
    """How a turn stands, by the agent's own signals."""

    NONE = "none"
    RUNNING = "running"
    DONE = "done"
    API_ERROR = "api_error"
    INTERRUPTED = "interrupted"


class Note(StrEnum):
    """What lies at the note's path."""

    ABSENT = "absent"
    NOTHING = "nothing"
    TEXT = "text"


class Failure(StrEnum):
    """What became of a prompt that the box was ready for, and that was not sent."""

    OVERTAKEN = "overtaken"  # a turn, a dialog or the person came between the paste and its Enter
    NO_SUBMIT_KEY = "no_submit_key"
    NOT_SHOWN = "not_shown"
    NOT_TAKEN = "not_taken"
    REJECTED = "rejected"
    UNPROVED = "unproved"


class Sight(Struct, frozen=True, kw_only=True):
    """One look at the agent: its pane and its signals together."""

    state: State
    cause: Cause | None = None
    alive: bool = True
    reachable: bool = True  # tmux answered
    came_up: bool = True  # it is past its start-up dialogs
    briefed: bool = False
    draft_unreadable: bool = False
    draft_held: bool = False
    has_news: bool = True  # there was a turn since the briefing
    spoke_at: float = 0  # the person's last prompt, or change to a draft
    away: float = math.inf  # seconds since that, or since their last key
    stalled: float = math.inf  # seconds since open work last moved; infinite if there is none
    still: float = math.inf  # seconds since the screen changed; with signals, since a draft did
    limited_for: float = 0  # seconds until a usage limit is known to end
    # These three are about the flush prompt of the current attempt.
    turn: Turn = Turn.NONE
    note: Note = Note.ABSENT
    said_nothing: bool = False


class Sent(Struct, frozen=True):
    """The flush prompt was submitted."""


class NotSent(Struct, frozen=True):
    """The flush prompt was not submitted; `typed` if it was pasted all the same."""

    reason: Reason
    typed: bool = False
    failure: Failure | None = None

    @property
    def is_blameless(self) -> bool:
        """Whether it stayed through no fault of the prompt's, so that the try does not count."""
        return self.failure in {None, Failure.OVERTAKEN}


class Stored(Struct, frozen=True):
    """The note or rescue is among the strata; None if there was nothing to keep."""

    stratum: str | None


class Stopped(Struct, frozen=True):
    """The agent and what it left are gone. Last-moment words are in `strata`."""

    swept: tuple[str, ...] = ()
    spared: tuple[str, ...] = ()
    strata: tuple[str, ...] = ()
    left: Left = Left()


class Started(Struct, frozen=True):
    """A new process, or a cleared session, is in the pane. `briefing` is a copy's path."""

    briefing: str | None = None


class Failed(Struct, frozen=True):
    """The effect could not be carried out."""

    error: str


class Resumed(Struct, frozen=True):
    """A new daemon has taken the rollover up."""


class Superseded(Struct, frozen=True):
    """Another rollover is to take this one's place."""


Event = Sight | Sent | NotSent | Stored | Stopped | Started | Failed | Resumed | Superseded


class SendPrompt(Struct, frozen=True):
    """Ask for the note, unless that was already done."""

    note: str


class StoreNote(Struct, frozen=True):
    """Move the note to the strata."""

    note: str
    partial: bool


class WriteRescue(Struct, frozen=True):
    """Write a rescue stratum."""

    reason: Reason


class ClearAgent(Struct, frozen=True):
    """Have the agent begin a new session in the same process."""


class StopAgent(Struct, frozen=True):
    """End the agent and sweep what it left."""


class StartAgent(Struct, frozen=True):
    """Start a new agent in the pane."""

    resume: str | None


Effect = SendPrompt | StoreNote | WriteRescue | ClearAgent | StopAgent | StartAgent
