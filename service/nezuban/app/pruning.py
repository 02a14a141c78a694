"""Keeps a pruned conversation, sets it as the next start, or restarts the resident on it."""

from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct

from nezuban.allowance import load_allowance
from nezuban.home import Home
from nezuban.state.journal import Record
from nezuban_memory.briefing import next_start
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.pruning.transplant import Transplant
from nezuban_supervisor.rollover.state import Order

if TYPE_CHECKING:
    from nezuban.app.rollovers import Progress


class Restart(Struct, frozen=True):
    """A restart on the text in `path`. `rollover` is None if it was queued, and not waited for."""

    path: Path
    rollover: Record | None
    taken_back: bool = False


def agent_budget(home: Home, name: str) -> int:
    """The longest start that the resident's agent takes in one piece."""
    return load_allowance(home, name).budget


def save(folder: MemoryFolder, made: Transplant, now: datetime) -> Path:
    """Keep it in restarts/."""
    return next_start.save_prompt(folder, made.prompt, now, "pruned")


def set_next(
    home: Home, folder: MemoryFolder, made: Transplant, now: datetime
) -> next_start.NextStart:
    """Give it to the next agent, in place of the briefing."""
    budget = agent_budget(home, folder.name)
    return next_start.set_next_start(folder, made.prompt, now, pruned=True, budget=budget)


def restart_on(  # noqa: PLR0913 - what to restart on, and two things to be told of
    home: Home,
    folder: MemoryFolder,
    made: Transplant,
    order: Order,
    *,
    progress: "Progress | None" = None,
    on_refused: Callable[[Path], None] = lambda _: None,
) -> Restart:
    """Flush and restart the resident on it. If no restart comes, the earlier start is put back.

    When the order itself fails, `on_refused` gets the text's path before the error is raised. Once
    the daemon has the order, an interruption here leaves the start for it to give.
    """
    from nezuban.app import rollovers

    earlier = next_start.pending_start(folder)
    start = set_next(home, folder, made, datetime.now(UTC))
    try:
        placed = rollovers.place_order(home, folder.name, order)
    except Exception:
        next_start.take_back(folder, start, earlier)
        on_refused(start.path)
        raise
    if not placed.can_be_followed:
        return Restart(start.path, None)
    record = rollovers.follow(home, placed.ordered, progress)
    failed = not (record.restarted or record.cleared)
    if failed:
        next_start.take_back(folder, start, earlier)
    return Restart(start.path, record, taken_back=failed)
