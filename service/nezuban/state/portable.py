"""The part of state.db that still holds on another machine: how it is read out, and merged in."""

from collections.abc import Callable, Iterator, Sequence

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from nezuban.state.context import ContextLog, Sample
from nezuban.state.journal import Journal
from nezuban.state.marks import load_marks
from nezuban.state.queue import Message, MessageQueue
from nezuban.state.routines import OPEN, Progress, Routine, RoutineBook, RoutineRun
from nezuban.state.store import Store
from nezuban_supervisor.rollover.events import Failure
from nezuban_supervisor.rollover.state import Phase, Rollover

_TABLES = ("rollovers", "context", "marks", "queue", "routines", "routine_runs")
_Statement = tuple[str, Sequence[object]]


class PortableState(Struct, frozen=True, kw_only=True):
    """One resident's, each list oldest first. Backups store it, so only add fields."""

    rollovers: tuple[Rollover, ...] = ()
    context: tuple[Sample, ...] = ()
    routines: tuple[Routine, ...] = ()
    routine_runs: tuple[RoutineRun, ...] = ()
    messages: tuple[Message, ...] = ()
    stopped: bool = False
    paused: bool = False
    paused_until: float | None = None
    lowered: dict[str, tuple[str, str]] = {}


class Merged(Struct, frozen=True):
    """What was new here. `missed` are routines whose last time passed before they arrived."""

    rollovers: int
    routines: int
    messages: int
    missed: tuple[Routine, ...]


def read_states(store: Store) -> dict[str, PortableState]:
    """By name, with removed residents too, as they were at one moment."""
    store.execute("BEGIN")
    try:
        names = store.execute(" UNION ".join(f"SELECT resident FROM {t}" for t in _TABLES))  # noqa: S608
        return {name: _read(store, name) for (name,) in names}
    finally:
        store.execute("ROLLBACK")


def _read(store: Store, name: str) -> PortableState:
    marks, book = load_marks(store, name), RoutineBook(store, name)
    rollovers = reversed(Journal(store, name).newest(-1))
    runs = (run for run in reversed(book.history(-1)) if run.routine is not None)
    return PortableState(
        rollovers=tuple(each for each in rollovers if each.phase is Phase.DONE),
        context=tuple(ContextLog(store, name).since(0)),
        routines=tuple(replace(routine, session="") for routine in book.all),
        routine_runs=tuple(
            replace(
                run, typed=None, progress=Progress.UNKNOWN if run.progress in OPEN else run.progress
            )
            for run in runs
        ),
        messages=tuple(queued.message for queued in MessageQueue(store, name).all),
        stopped=marks.stopped,
        paused=marks.paused,
        paused_until=marks.paused_until,
        lowered=marks.lowered,
    )


def rename_state(store: Store, old: str, new: str) -> None:
    updates = (f"UPDATE OR REPLACE {t} SET resident = ? WHERE resident = ?" for t in _TABLES)  # noqa: S608
    store.execute_together(*((update, (new, old)) for update in updates))


def merge_state(
    store: Store, name: str, state: PortableState, from_now: Callable[[Routine], Routine]
) -> Merged:
    """Add what the store lacks, all or nothing. No daemon may run: it keeps copies of these rows.

    `from_now` gives a routine its next slot that has not passed.
    """
    book = RoutineBook(store, name)
    routines = [
        r for r in state.routines if (r.at, r.text) not in {(o.at, o.text) for o in book.all}
    ]
    queued = {each.message for each in MessageQueue(store, name).all}
    messages = [message for message in state.messages if message not in queued]
    known = {identifier for (identifier,) in store.execute("SELECT id FROM rollovers")}
    rollovers = [each for each in state.rollovers if each.id not in known]
    store.execute_together(
        *_journal_rows(store, name, rollovers),
        *_routine_rows(store, name, list(map(from_now, routines)), state.routine_runs),
        *(_set_aside(name, message) for message in messages),
        *(
            ("INSERT OR IGNORE INTO context VALUES (?, ?, ?, ?)", (name, s.at, s.tokens, s.window))
            for s in state.context
        ),
        _marks_row(store, name, state),
    )
    missed = tuple(r for r in routines if r.next_at and not from_now(r).next_at)
    return Merged(len(rollovers), len(routines), len(messages), missed)


def _journal_rows(store: Store, name: str, new: list[Rollover]) -> Iterator[_Statement]:
    """The journal is read in the order of its rows, so all are written again, by time."""
    if not new:
        return
    both = [*new, *reversed(Journal(store, name).newest(-1))]
    both.sort(key=lambda r: (r.phase is not Phase.DONE, r.steps[0].at if r.steps else 0))
    yield "DELETE FROM rollovers WHERE resident = ?", (name,)
    for each in both:
        yield (
            "INSERT INTO rollovers (id, resident, done, state) VALUES (?, ?, ?, ?)",
            (each.id, name, each.phase is Phase.DONE, _json(each)),
        )


def _routine_rows(
    store: Store, name: str, routines: list[Routine], runs: Sequence[RoutineRun]
) -> Iterator[_Statement]:
    """A routine keeps its number, which notes may mention, unless that is taken."""
    taken = {number for (number,) in store.execute("SELECT id FROM routines")}
    highest = max({0, *taken, *(routine.id for routine in routines)})
    for routine in routines:
        highest += routine.id in taken
        number = highest if routine.id in taken else routine.id
        yield "INSERT INTO routines VALUES (?, ?, ?)", (number, name, _json(routine))
        for run in (run for run in runs if run.routine == routine.id):
            yield (
                "INSERT INTO routine_runs VALUES (NULL, ?, ?, ?, 0, ?)",
                (name, number, run.slot, _json(replace(run, routine=number))),
            )


def _set_aside(name: str, message: Message) -> _Statement:
    """It may have been sent since the backup was made, so the person decides."""
    return (
        "INSERT INTO queue (resident, text, command, may_decide, failure) VALUES (?, ?, ?, ?, ?)",
        (name, message.text, message.command, message.may_decide, Failure.UNPROVED),
    )


def _marks_row(store: Store, name: str, state: PortableState) -> _Statement:
    here = load_marks(store, name)
    marks = replace(
        here,
        schedule="",  # a new schedule has missed no slot
        owed_at=None,
        stopped=here.stopped if here.schedule else here.stopped or state.stopped,
        paused=here.paused or state.paused,
        paused_until=here.paused_until or state.paused_until,
        lowered=state.lowered | here.lowered,
    )
    return "INSERT OR REPLACE INTO marks VALUES (?, ?)", (name, _json(marks))


def _json(record: Struct) -> str:
    return msgspec.json.encode(record).decode()
