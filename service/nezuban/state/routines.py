"""A resident's routines, and each time that one came due, as state.db keeps them."""

from collections.abc import Sequence
from enum import StrEnum

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from nezuban.errors import UsageError
from nezuban.state.store import Store
from nezuban_supervisor.rollover.events import Failure

RUNS_KEPT = 200  # for each routine
_Statement = tuple[str, Sequence[object]]


class Routine(Struct, frozen=True, kw_only=True):
    """A prompt, and when to send it. Times are seconds since the epoch."""

    id: int = 0
    at: str  # a `Timing`'s text
    text: str
    by_agent: bool = False
    task: str | None = None  # the agent's id of the scheduled task that it took over
    expires_at: float | None = None
    report: bool = False  # send an alert when a run ends

    zone: str  # in which `next_at` was worked out
    next_at: float | None = None
    last_at: float  # when it was added, or last came due
    session: str = ""  # with "start", the last session that it came due in
    paused: bool = False
    cut_offs: int = 0  # runs in a row that the agent did not survive


class Progress(StrEnum):
    """How far a run has got. All but the first three are outcomes."""

    WAITING = "waiting"
    SENDING = "sending"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    INTERRUPTED = "interrupted"
    CUT_OFF = "cut_off"
    USAGE_LIMIT = "usage_limit"
    NOT_SENT = "not_sent"
    CANCELLED = "cancelled"
    UNKNOWN = "unknown"


OPEN = frozenset({Progress.WAITING, Progress.SENDING, Progress.RUNNING})


class Cause(StrEnum):
    """What cut a turn off."""

    CRASH = "crash"
    FREEZE = "freeze"
    USAGE_LIMIT = "usage_limit"


class CutOff(Struct, frozen=True, kw_only=True):
    """A request that was not finished. Its words stay in the transcripts, where `forget` acts."""

    cause: Cause
    asked_at: float
    latest_at: float  # when the newest turn began that worked on it
    by_person: bool
    marker: str  # of the agent's run
    session: str  # its `session_key`
    sessions: tuple[str, ...] = ()
    transcripts: tuple[str, ...] = ()
    routine: int | None = None


class Typed(Struct, frozen=True):
    """Stored before a prompt is typed, so that a killed daemon can tell whether it went."""

    marker: str
    digest: str
    after: int  # the prompts that the agent had signalled before it
    at: float


class RoutineRun(Struct, frozen=True, kw_only=True):
    """One prompt to send: a routine's for one slot, or the one that carries on after `cut_off`."""

    id: int = 0
    routine: int | None = None
    cut_off: CutOff | None = None
    slot: float
    skipped: int = 0  # earlier slots that it stands for, since they passed while none could go
    by_hand: bool = False
    progress: Progress = Progress.WAITING
    attempts: int = 0
    typed: Typed | None = None
    began_at: float | None = None  # its turn's, as the agent's history has it
    ended_at: float | None = None
    failure: Failure | None = None


class RoutineBook:
    """`all` and `open` are what is stored, oldest first."""

    def __init__(self, store: Store, resident: str) -> None:
        self._store = store
        self._resident = resident
        self._read()

    def find(self, number: int | None) -> Routine | None:
        return next((routine for routine in self.all if routine.id == number), None)

    def get(self, number: int) -> Routine:
        if routine := self.find(number):
            return routine
        raise UsageError(
            f"{self._resident} has no routine #{number}. "
            f"See `nezuban routine list -r {self._resident}`."
        ).coded("routine_gone", number=number)

    @property
    def waiting(self) -> list[RoutineRun]:
        return [run for run in self.open if run.progress is Progress.WAITING]

    def waiting_for(self, routine: Routine) -> RoutineRun | None:
        return next((run for run in self.waiting if run.routine == routine.id), None)

    def put(self, *records: Routine | RoutineRun) -> None:
        """Store all of them or none. One without an id is new."""
        self._change([step for record in records for step in self._storing(record)])

    def remove(self, routine: Routine) -> None:
        """Its history goes with it."""
        self._change(
            [
                ("DELETE FROM routines WHERE id = ?", (routine.id,)),
                (
                    "DELETE FROM routine_runs WHERE resident = ? AND routine = ?",
                    (self._resident, routine.id),
                ),
            ]
        )
        self._store.empty_log()

    def clear(self) -> None:
        self._change(
            [
                ("DELETE FROM routines WHERE resident = ?", (self._resident,)),
                ("DELETE FROM routine_runs WHERE resident = ?", (self._resident,)),
            ]
        )
        self._store.empty_log()

    def history(self, limit: int, routine: int | None = None) -> list[RoutineRun]:
        """Newest first: the runs of one routine, or all."""
        return self._runs(
            "(? IS NULL OR routine = ?) ORDER BY id DESC LIMIT ?", routine, routine, limit
        )

    def runs_to_carry_on(self, asked_at: float) -> list[RoutineRun]:
        return self._runs("routine IS NULL AND slot = ?", asked_at)

    def run_of_turn(self, began_at: float) -> RoutineRun | None:
        runs = self._runs(
            "json_extract(state, '$.began_at') BETWEEN ? AND ?", began_at - 1e-3, began_at + 1e-3
        )
        return runs[0] if runs else None

    def _storing(self, record: Routine | RoutineRun) -> list[_Statement]:
        state = msgspec.json.encode(record).decode()
        key = (record.id or None, self._resident)
        if isinstance(record, Routine):
            return [("INSERT OR REPLACE INTO routines VALUES (?, ?, ?)", (*key, state))]
        values = (*key, record.routine, record.slot, record.progress in OPEN, state)
        trim = (
            "DELETE FROM routine_runs WHERE NOT open AND id IN (SELECT id FROM routine_runs"
            " WHERE resident = ? AND routine IS ? ORDER BY id DESC LIMIT -1 OFFSET ?)"
        )
        return [
            ("INSERT OR REPLACE INTO routine_runs VALUES (?, ?, ?, ?, ?, ?)", values),
            *([] if record.id else [(trim, (self._resident, record.routine, RUNS_KEPT))]),
        ]

    def _change(self, steps: Sequence[_Statement]) -> None:
        self._store.execute_together(*steps)
        self._read()

    def _read(self) -> None:
        rows = self._store.execute(
            "SELECT id, state FROM routines WHERE resident = ? ORDER BY id", (self._resident,)
        )
        self.all = [
            replace(msgspec.json.decode(state, type=Routine), id=number) for number, state in rows
        ]
        self.open = self._runs("open ORDER BY id")

    def _runs(self, condition: str, *values: object) -> list[RoutineRun]:
        rows = self._store.execute(
            f"SELECT id, state FROM routine_runs WHERE resident = ? AND {condition}",  # noqa: S608
            (self._resident, *values),
        )
        return [
            replace(msgspec.json.decode(state, type=RoutineRun), id=number)
            for number, state in rows
        ]
