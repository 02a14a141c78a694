"""One life of an agent process, as stored in the resident's run folder."""

from functools import lru_cache
from pathlib import Path

import msgspec
from msgspec import Struct, field
from msgspec.structs import replace

from nezuban_memory.files import write_atomic
from nezuban_memory.ledger.messages import is_decision
from nezuban_memory.masking import mask
from nezuban_memory.prompts.marks import FLUSH_PREFIX
from nezuban_memory.saving.notes import says_nothing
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
    pasting: bool = False  # left true by a daemon that was killed in the middle of it
    stranded: str = ""  # the chip that stands for it there, until someone touches the box
    modal: bool = False  # its box has shown an insert mode
    # For each queued message that was typed, by id: its digest, and the prompts before it.
    in_doubt: dict[int, tuple[str, int]] = {}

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
    """Writes a run only when it has changed, and without secrets or the person's prompts."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._stored = b""
        self._mask = lru_cache(maxsize=8)(mask)  # a run is stored far more often than it changes

    def read(self) -> Run | None:
        try:
            self._stored = self._path.read_bytes()
            return msgspec.json.decode(self._stored, type=Run)
        except (OSError, msgspec.DecodeError):
            return None

    def write(self, run: Run | None) -> None:
        data = msgspec.json.encode(self._scrubbed(run)) if run else b""
        if data == self._stored:
            return
        if run:
            write_atomic(self._path, data.decode())
        else:
            self._path.unlink(missing_ok=True)
        self._stored = data

    def _scrubbed(self, run: Run) -> Run:
        signals = run.signals
        return replace(
            run,
            last_screen=self._mask(run.last_screen),
            draft=self._mask(run.draft),
            typed=self._mask(run.typed),
            stranded=self._mask(run.stranded),
            signals=replace(
                signals,
                prompt="",
                unread=list(filter(is_decision, signals.unread)),
                our_prompt=signals.our_prompt if FLUSH_PREFIX in signals.our_prompt[:250] else "",
                our_reply=signals.our_reply if says_nothing(signals.our_reply) else "",
            ),
        )
