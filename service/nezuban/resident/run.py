"""One life of an agent process, as stored in the resident's run folder."""

from pathlib import Path

import msgspec
from msgspec import Struct, field

from nezuban_memory.files import write_atomic
from nezuban_supervisor.drivers.base import Delivery
from nezuban_supervisor.drivers.signals import Signals
from nezuban_supervisor.processes.identity import ProcessId


class Run(Struct, kw_only=True):
    """It is stored before the process starts. Times are seconds since the epoch."""

    marker: str
    agent: str
    started_at: float
    delivery: Delivery = Delivery.PROMPT
    remote_control: bool = False
    chosen_start: str | None = None  # the file of a start that the person set, until it is taken
    pruned: bool = False
    pane: str | None = None  # None until the start is known to have happened
    process: ProcessId | None = None
    signals: Signals = field(default_factory=Signals)

    came_up: bool = False
    briefed: bool = False
    cleared_by: str | None = None  # the rollover that last cleared its session
    ending: bool = False
    rescued_by: tuple[str, str] | None = None  # the last rescue's key and stratum
    announced_link: str | None = None
    mourned: bool = False  # its death has been counted

    # What the pane has shown.
    fingerprint: str = ""
    last_screen: str = ""  # of an agent with no transcript, in case tmux is lost
    changed_at: float = 0
    changes: int = 0  # bursts of output that were not our doing
    draft: str = ""
    spoke_at: float = 0
    keys_at: float = 0
    keys_seen: int = 0  # what tmux last said of that
    own_since: float | None = None  # while set, what happens on the screen is our doing
    typed: str = ""  # what we last pasted, in case it is still in the box
    stranded: str = ""  # the chip that stands for it there, until someone touches the box

    relayed: list[str] = []  # decisions that we typed for a sender who may not decide

    # Counts of turns, as of the briefing, the last flush prompt and the last save.
    briefed_turns: int = 0
    asked_turns: int = 0
    asked_at: float = 0
    saved_turns: int = 0
    saved_at: float = 0

    @property
    def turns(self) -> int:
        """The person's turns, by the agent's signals and, before any came, by the pane."""
        return self.signals.turns + self.changes

    def rewind(self, now: float) -> None:
        """After the clock was set back, nothing may lie in the future."""
        self.signals.rewind(now)
        self.started_at, self.changed_at = min(self.started_at, now), min(self.changed_at, now)
        self.spoke_at, self.keys_at = min(self.spoke_at, now), min(self.keys_at, now)
        self.own_since = self.own_since and min(self.own_since, now)
        if max(self.asked_at, self.saved_at) > now:  # times no longer tell what is unsaved
            self.asked_at = self.saved_at = 0


class RunFile:
    """Writes a run only when it has changed."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._stored = b""

    def read(self) -> Run | None:
        try:
            self._stored = self._path.read_bytes()
            return msgspec.json.decode(self._stored, type=Run)
        except (OSError, msgspec.DecodeError):
            return None

    def write(self, run: Run | None) -> None:
        data = msgspec.json.encode(run) if run else b""
        if data == self._stored:
            return
        if run:
            write_atomic(self._path, data.decode())
        else:
            self._path.unlink(missing_ok=True)
        self._stored = data
