"""One life of an agent process, as stored in the resident's run folder."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Concatenate, ParamSpec

import msgspec
from msgspec import Struct, field
from msgspec.structs import asdict, replace

from nezuban.activity.account import Activity
from nezuban.activity.transitions import rewound
from nezuban.state.routines import CutOff
from nezuban_memory.files import write_atomic
from nezuban_memory.ledger.messages import is_decision
from nezuban_memory.masking import mask
from nezuban_memory.prompts.marks import FLUSH_PREFIX
from nezuban_memory.saving.notes import says_nothing
from nezuban_supervisor.drivers.base import Delivery
from nezuban_supervisor.drivers.signals import Signals
from nezuban_supervisor.processes.identity import ProcessId
from nezuban_supervisor.processes.sweep import Work

P = ParamSpec("P")
_NOT_STORED = ("steady", "still_since", "resting", "left_in_box")


class Run(Struct, kw_only=True):
    """It is stored before the process starts. Times are seconds since the epoch."""

    marker: str
    agent: str
    started_at: float
    remote_control: bool = False
    chosen_start: str | None = None  # the file of a start that the person set, until it is taken
    pruned: bool = False
    pane: str | None = None  # None until the start is known to have happened
    process: ProcessId | None = None
    inner: ProcessId | None = None  # the agent itself, where `process` is a wrapper that stays
    carrier: str | None = None  # the fingerprint of the argument that brings the briefing
    lost_arguments: bool = False  # the agent came up without that argument
    signals: Signals = field(default_factory=Signals)
    activity: Activity = Activity()

    # What has been done already, and must not be done again after a kill of the daemon.
    cleared_by: str | None = None  # the rollover that last cleared its session
    rescued_by: tuple[str, str] | None = None  # the last rescue's key and stratum
    announced_link: str | None = None
    told_until: float | None = None  # turns that ended up to here need no alert any more
    ending: bool = False
    mourned: bool = False  # its death has been counted
    # For each queued message that was typed, by id: its digest, and the prompts before it.
    in_doubt: dict[int, tuple[str, int]] = {}
    relayed: list[str] = []  # decisions that we typed for a sender who may not decide

    owes_plan: bool = False  # it must be put in plan mode before it is given anything to do
    # These two are found as it is stopped, and cannot be found again afterwards.
    cut_off: CutOff | None = None
    work: list[Work] = []

    @property
    def came_up(self) -> bool:
        return self.activity.came_up

    @property
    def briefed(self) -> bool:
        return self.activity.briefed

    @property
    def is_known_briefed(self) -> bool:
        """An agent that was found running is not briefed until a clear, and may never have been."""
        return self.briefed and bool(self.started_at or self.cleared_by or self.signals.briefings)

    @property
    def is_unwired(self) -> bool:
        """Our hooks or arguments did not reach it, so its briefing had to be typed."""
        by_hook = self.activity.delivery is Delivery.HOOK
        return self.lost_arguments or (by_hook and self.briefed and not self.signals.heard)

    @property
    def turns(self) -> int:
        """The turns to save, by the agent's signals and, before any came, by the pane."""
        return self.signals.turns + self.activity.changes

    @property
    def has_unsaved(self) -> bool:
        return self.turns > self.activity.saved_turns

    @property
    def session_key(self) -> str:
        """It changes at each restart, and when the session is cleared in place of one."""
        return f"{self.marker} {self.cleared_by}"

    def apply(
        self,
        transition: Callable[Concatenate[Activity, P], Activity],
        *arguments: P.args,
        **options: P.kwargs,
    ) -> None:
        """Move the activity on by one of `activity.transitions`."""
        self.activity = transition(self.activity, *arguments, **options)

    def rewind(self, now: float) -> None:
        """After the clock was set back, nothing may lie in the future."""
        self.signals.rewind(now)
        self.started_at = min(self.started_at, now)
        self.apply(rewound, now)


class RunFile:
    """Writes a run only when it has changed, and without secrets or the person's prompts.

    The file is one flat object, with the activity's fields beside the run's own.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._stored = b""
        self._mask = lru_cache(maxsize=128)(mask)  # a run is stored far more often than it changes

    def read(self) -> Run | None:
        try:
            self._stored = self._path.read_bytes()
            run = msgspec.json.decode(self._stored, type=Run)
            return replace(run, activity=msgspec.json.decode(self._stored, type=Activity))
        except (OSError, msgspec.DecodeError):
            return None

    def write(self, run: Run | None) -> None:
        data = msgspec.json.encode(self._fields(run)) if run else b""
        if data == self._stored:
            return
        if run:
            write_atomic(self._path, data.decode())
        else:
            self._path.unlink(missing_ok=True)
        self._stored = data

    def _fields(self, run: Run) -> dict[str, object]:
        signals = run.signals
        fields = asdict(run) | asdict(run.activity)
        for name in ("activity", *_NOT_STORED):
            del fields[name]
        for name in ("last_screen", "draft", "typed", "stranded"):
            fields[name] = self._mask(fields[name])
        fields["signals"] = replace(
            signals,
            prompt="",
            held=signals.held.censored(self._mask),
            calls={},
            asks=[],
            refused_note=None,
            unread=list(filter(is_decision, signals.unread)),
            our_prompt=signals.our_prompt if FLUSH_PREFIX in signals.our_prompt[:250] else "",
            our_reply=signals.our_reply if says_nothing(signals.our_reply) else "",
        )
        return fields
