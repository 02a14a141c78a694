"""What each rollover amounts to in the light of those after it, and what the person can do."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import tzinfo
from typing import Literal

from nezuban.state.journal import Record, record_of
from nezuban_supervisor.rollover.state import Outcome, Reason, Rollover, Trigger

Skip = Literal["no_news", "replaced", "called_off"]

_NIGHTS = frozenset({Trigger.SCHEDULE, Trigger.CATCH_UP, Trigger.RETRY})
_SAFE = frozenset({Outcome.SAVED, Outcome.NOTHING})
_FOR_THE_PERSON = frozenset({Reason.BLOCKED, Reason.DRAFT, Reason.UNKNOWN_SCREEN})
_AT_ONCE = 1.0
_WORST_FIRST = ("unconfirmed", "rescued", "running", "saved", "saved_later", "nothing", "skipped")


@dataclass(frozen=True)
class Night:
    """A rollover. `sequel` is the later one that dealt, or deals, with what it left unsaved."""

    record: Record
    skip: Skip | None
    sequel: Rollover | None
    is_newest: bool

    @property
    def is_saved_later(self) -> bool:
        failed = self.record.outcome is Outcome.UNCONFIRMED
        return failed and self.sequel is not None and self.sequel.outcome in _SAFE

    @property
    def verdict(self) -> str:
        if self.is_saved_later:
            return "saved_later"
        return "rescued" if self.record.rescued else self.record.outcome or "running"

    @property
    def is_owed(self) -> bool:
        """Whether the agent's talk is still unsaved, with no rollover at work on it."""
        return _left_unsaved(self.record, self.skip) and self.sequel is None

    @property
    def needs_a_look(self) -> bool:
        """Whether only a look at the agent's screen helps."""
        record = self.record
        stuck = (record.waiting_for or record.reason) in _FOR_THE_PERSON
        return self.is_newest and (stuck or bool(record.error))


def nights_of(rollovers: Sequence[Rollover], zone: tzinfo) -> list[Night]:
    """Both are newest first."""
    nights = []
    successor: Rollover | None = None
    sequel: Rollover | None = None
    for rollover in rollovers:
        record, skip = record_of(rollover, zone), _why_skipped(rollover, successor)
        follows = sequel if _left_unsaved(record, skip) else None
        nights.append(Night(record, skip, follows, successor is None))
        if rollover.outcome in {None, *_SAFE} or _ended_the_session(record):
            sequel = rollover
        successor = rollover
    return nights


def mark_of_day(nights: Sequence[Night]) -> Night | None:
    """The one that stands for a day: the worst that was not made good, and of those the newest."""
    return min(nights, key=lambda night: _WORST_FIRST.index(night.verdict), default=None)


def _left_unsaved(record: Record, skip: Skip | None) -> bool:
    failed = record.outcome is Outcome.UNCONFIRMED or skip in {"replaced", "called_off"}
    return failed and not _ended_the_session(record)


def _ended_the_session(record: Record) -> bool:
    return record.stopped or record.restarted or record.cleared


def _why_skipped(rollover: Rollover, successor: Rollover | None) -> Skip | None:
    """A night with nothing new ends at its first look, before it can meet an obstacle."""
    if rollover.outcome is not Outcome.SKIPPED:
        return None
    if rollover.trigger in _NIGHTS and rollover.obstacle is None and not rollover.attempts:
        return "no_news"
    if successor and abs(successor.steps[0].at - rollover.steps[-1].at) < _AT_ONCE:
        return "replaced"
    return "called_off"
