"""The journal of every rollover, and the record that commands show of one."""

from collections.abc import Sequence
from datetime import datetime, tzinfo

import msgspec
from msgspec import Struct

from nezuban.state.store import Store
from nezuban_memory.carry.records import Change
from nezuban_supervisor.rollover.state import Left, Outcome, Phase, Reason, Rollover, Trigger

_DECODER = msgspec.json.Decoder(Rollover)


class StepRecord(Struct, frozen=True):
    """When a step began."""

    step: Phase
    at: datetime


class LineRecord(Struct, frozen=True):
    """A carried line that a note added or closed. `why` is a closing's reason."""

    id: str
    kind: str | None
    text: str
    why: str


class Record(Struct, frozen=True, kw_only=True):
    """A rollover as scripts see it. Fields may be added, and never changed."""

    id: str
    trigger: Trigger
    outcome: Outcome | None
    reason: Reason | None
    busy_seen: bool
    restarted: bool
    briefed: bool
    stratum: str | None
    strata: tuple[str, ...]
    briefing: str | None
    rescued: bool
    stopped: bool
    cleared: bool
    swept: tuple[str, ...]
    spared: tuple[str, ...]
    prompts: int
    waiting_for: Reason | None
    error: str | None
    steps: tuple[StepRecord, ...]
    lines_added: tuple[LineRecord, ...] = ()
    lines_closed: tuple[LineRecord, ...] = ()
    lines_unknown: tuple[str, ...] = ()
    left: Left = Left()


def record_of(rollover: Rollover, zone: tzinfo, changes: Sequence[Change] = ()) -> Record:
    """`changes` are what its strata did to the carried lines. The journal keeps no copy of them."""

    def lines(*actions: str) -> tuple[LineRecord, ...]:
        return tuple(
            LineRecord(c.id, c.kind, c.text, c.why) for c in changes if c.action in actions
        )

    outcome = rollover.outcome
    return Record(
        id=rollover.id,
        trigger=rollover.trigger,
        outcome=outcome,
        reason=rollover.reason if outcome is Outcome.UNCONFIRMED else None,
        busy_seen=rollover.busy_seen,
        restarted=rollover.restarted,
        briefed=rollover.briefed,
        stratum=rollover.strata[-1] if rollover.strata else None,
        strata=rollover.strata,
        briefing=rollover.briefing,
        rescued=rollover.rescued,
        stopped=rollover.stopped,
        cleared=rollover.cleared,
        swept=rollover.swept,
        spared=rollover.spared,
        left=rollover.left,
        prompts=rollover.prompts,
        waiting_for=rollover.obstacle if rollover.phase is Phase.WAITING else None,
        error=rollover.error,
        steps=tuple(
            StepRecord(step.phase, datetime.fromtimestamp(step.at, zone)) for step in rollover.steps
        ),
        lines_added=lines("added", "reworded"),
        lines_closed=lines("closed"),
        lines_unknown=tuple(line.id for line in lines("unknown")),
    )


class Journal:
    """One resident's rollovers."""

    def __init__(self, store: Store, resident: str) -> None:
        self._store = store
        self._resident = resident

    def write(self, rollover: Rollover) -> None:
        self._store.execute(
            "INSERT INTO rollovers (id, resident, done, state) VALUES (?, ?, ?, ?) "
            "ON CONFLICT (id) DO UPDATE SET done = excluded.done, state = excluded.state",
            (
                rollover.id,
                self._resident,
                rollover.phase is Phase.DONE,
                msgspec.json.encode(rollover).decode(),
            ),
        )

    def newest(self, limit: int) -> list[Rollover]:
        rows = self._store.execute(
            "SELECT state FROM rollovers WHERE resident = ? ORDER BY number DESC LIMIT ?",
            (self._resident, limit),
        )
        return [_DECODER.decode(state) for (state,) in rows]

    def find(self, identifier: str) -> Rollover | None:
        rows = self._store.execute(
            "SELECT state FROM rollovers WHERE resident = ? AND id = ?",
            (self._resident, identifier),
        )
        return _DECODER.decode(rows[0][0]) if rows else None
