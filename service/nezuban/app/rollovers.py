"""Orders rollovers and rehearsals, follows them to their end, and reads past ones."""

import time
from collections.abc import Callable, Sequence
from contextlib import closing

from msgspec import Struct
from msgspec.structs import replace

from nezuban.app.access import named, own_resident
from nezuban.control.client import DaemonClient, NoDaemonError, Ordered
from nezuban.control.rehearsal import Rehearsal, Step
from nezuban.errors import NezubanError, RefusedError, UsageError
from nezuban.home import Home
from nezuban.state.journal import Journal, Record, record_of
from nezuban.state.store import Store
from nezuban_memory.carry.folding import Carried
from nezuban_memory.carry.reading import readable_carried
from nezuban_memory.folder import MemoryFolder
from nezuban_supervisor.rollover.state import Order, Outcome, Trigger

Progress = Callable[[str, Record], None]
"""Gets the resident's name and the record at every look. Only the last one has an outcome."""

_DAEMON_RETURNS_WITHIN = 10.0


class Placed(Struct, frozen=True):
    """An order that the daemon has accepted. `inside` is whether its own agent gave it."""

    ordered: Ordered
    inside: bool

    @property
    def can_be_followed(self) -> bool:
        """Not from inside: the agent's turn cannot end while it waits for this very command."""
        return bool(self.ordered.identifier) and not self.inside


def place_order(home: Home, name: str | None, order: Order) -> Placed:
    """Order a rollover for this process, which may run inside the resident. Returns at once."""
    name = named(home, name)
    inside = name is not None and name == own_resident(home)
    return Placed(DaemonClient(home).roll_over(name, replace(order, from_inside=inside)), inside)


def follow(  # noqa: PLR0913 - each caller waits in its own way
    home: Home,
    ordered: Ordered,
    progress: Progress | None = None,
    *,
    give_up: Callable[[], bool] = lambda: False,
    patience: float = _DAEMON_RETURNS_WITHIN,
    every: float = 0.05,
) -> Record:
    """Wait for a rollover to end, or for `give_up`, and return its latest record.

    The daemon may be away for `patience` seconds, as when it is restarted.
    """
    daemon, heard_at = DaemonClient(home), time.monotonic()
    while True:
        try:
            record = daemon.record(ordered.name, ordered.identifier)
        except NoDaemonError as error:
            if time.monotonic() - heard_at >= patience:
                raise NoDaemonError(
                    "the daemon ended during the rollover. Run `nezuban up`, and it goes on."
                ) from error
        else:
            heard_at = time.monotonic()
            if progress:
                progress(ordered.name, record)
            if record.outcome is not None or give_up():
                return record
        time.sleep(every)


def exit_status(record: Record) -> int:
    """0 if the rollover did what was asked, 3 if its save is unconfirmed, and otherwise 1."""
    if record.outcome is Outcome.UNCONFIRMED:
        return RefusedError.status
    return NezubanError.status if record.error or record.outcome is Outcome.SKIPPED else 0


def stop_all(
    home: Home, names: Sequence[str], order: Order, progress: Progress | None = None
) -> dict[str, Record]:
    """Flush and stop residents side by side. Raises if one is left running."""
    if own_resident(home) in names:
        raise RefusedError("cannot do that from inside the resident. Run it in another terminal.")
    daemon, order = DaemonClient(home), replace(order, trigger=Trigger.STOP)
    orders = [daemon.roll_over(name, order) for name in names]
    ended = {each.name: follow(home, each, progress) for each in orders if each.identifier}
    for name, record in ended.items():
        if record.error and not record.stopped:
            raise NezubanError(f"{name} was not stopped: {record.error}")
    if left := [f"{name} ({r.reason or r.outcome})" for name, r in ended.items() if not r.stopped]:
        raise RefusedError(
            f"cannot stop {', '.join(left)}: the save is not confirmed. "
            "Add --force to rescue the conversation and stop."
        )
    return ended


def reopening(folder: MemoryFolder, session: str, order: Order) -> Order:
    """Turn an order into one that restarts the agent in an archived session."""
    from nezuban_memory.stats import get_session

    found = get_session(folder, session)
    if found is None:
        raise UsageError(
            f'{folder.name} has no session "{session}". '
            f"`nezuban stats -r {folder.name}` lists them."
        )
    return replace(order, trigger=Trigger.RESUME, resume=found.id)


def history(home: Home, folder: MemoryFolder, limit: int | None) -> list[Record]:
    """Read a resident's rollovers from the journal, newest first. It needs no daemon."""
    if not home.state.exists():
        return []
    with closing(Store(home.state)) as store:
        found = Journal(store, folder.name).newest(limit or -1)
    carried = readable_carried(folder) if any(each.strata for each in found) else Carried()
    return [record_of(each, folder.zone, carried.changes_in(each.strata)) for each in found]


def find_record(home: Home, folder: MemoryFolder, identifier: str) -> Record | None:
    """Read one rollover from the journal. It needs no daemon."""
    with closing(Store(home.state)) as store:
        found = Journal(store, folder.name).find(identifier)
    if found is None:
        return None
    return record_of(found, folder.zone, readable_carried(folder).changes_in(found.strata))


def rehearse(
    home: Home, name: str | None, timeout: float, on_step: Callable[[Step], None] | None = None
) -> Rehearsal:
    """Play a night on a twin of the resident, and wait for the report."""
    daemon, told = DaemonClient(home), 0
    name = daemon.rehearse(named(home, name), timeout)
    while True:
        report = daemon.rehearsal(name)
        if on_step:
            for step in report.steps[told:]:
                on_step(step)
        told = len(report.steps)
        if report.ok is not None:
            return report
        time.sleep(0.2)
