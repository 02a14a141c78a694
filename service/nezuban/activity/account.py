"""The records of the account. Times are seconds since the epoch."""

from msgspec import Struct
from msgspec.structs import replace

from nezuban_supervisor.drivers.base import Delivery
from nezuban_supervisor.drivers.signals import Origin
from nezuban_supervisor.rollover.events import Turn

TURNS_KEPT = 20


class TurnRecord(Struct, frozen=True):
    """One turn of the agent: who began it, and when and how it ended."""

    origin: Origin
    began_at: float
    ended_at: float | None = None
    outcome: Turn = Turn.RUNNING


class Activity(Struct, frozen=True, kw_only=True):
    """What has happened in one run. Only `observe` and the named transitions make a new one."""

    # The start.
    delivery: Delivery = Delivery.PROMPT  # how the briefing reaches the agent
    came_up: bool = False  # it is past its start-up dialogs
    briefed: bool = False

    # The agent's output.
    history: tuple[TurnRecord, ...] = ()  # the newest turns, oldest first
    fingerprint: str = ""
    last_screen: str = ""  # of an agent with no transcript, in case tmux is lost
    changed_at: float = 0
    changes: int = 0  # turns to save that no signal reported
    seemed_ready: bool = False  # without signals: at the last look, if not yet for long enough
    modal: bool = False  # its box has shown an insert mode
    blocked: bool = False  # the last look that could tell found a dialog
    dialogs: int = 0  # times that one has closed and left no other

    # The person.
    draft: str = ""
    spoke_at: float = 0
    keys_at: float = 0
    keys_seen: int = 0  # what tmux last said of that

    # Our typing.
    own_since: float | None = None  # while set, what happens on the screen is our doing
    typed: str = ""  # what we last pasted, in case it is still in the box
    pasting: bool = False  # left true by a daemon that was killed in the middle of it
    stranded: str = ""  # the chip that stands for it there, until someone touches the box

    # Counts of the turns to save, as of the briefing, the last flush prompt and the last save.
    briefed_turns: int = 0
    asked_turns: int = 0
    asked_at: float = 0
    saved_turns: int = 0
    saved_at: float = 0

    # The last look. A new daemon begins without these.
    steady: str | None = None  # the screen, less what the rules say moves by itself
    still_since: float = 0
    resting: bool = True  # the next output begins a new burst
    left_in_box: bool = False  # the box holds a paste of ours, and nothing else

    @property
    def open_turn(self) -> TurnRecord | None:
        return self.history[-1] if self.history and self.history[-1].ended_at is None else None

    def with_turn(self, turn: TurnRecord) -> "Activity":
        """Add a turn, or replace the open one."""
        ended = self.history[:-1] if self.open_turn else self.history
        return replace(self, history=(*ended, turn)[-TURNS_KEPT:])
