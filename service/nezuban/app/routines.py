"""Reads a resident's routines and their history from state.db. It needs no daemon."""

from contextlib import closing

from nezuban.control.routines import RoutineEntry, RunEntry, routine_entry, run_entry
from nezuban.home import Home
from nezuban.state.routines import RoutineBook
from nezuban.state.store import Store
from nezuban_memory.folder import MemoryFolder


def list_routines(home: Home, folder: MemoryFolder) -> list[RoutineEntry]:
    if not home.state.exists():
        return []
    with closing(Store(home.state)) as store:
        book = RoutineBook(store, folder.name)
        return [routine_entry(book, routine, folder.zone) for routine in book.all]


def list_runs(home: Home, folder: MemoryFolder, number: int | None, limit: int) -> list[RunEntry]:
    """Newest first. Without `number`, those of all routines, and the prompts that carried on."""
    if not home.state.exists():
        return []
    with closing(Store(home.state)) as store:
        book = RoutineBook(store, folder.name)
        runs = book.history(limit, None if number is None else book.get(number).id)
    return [run_entry(run, folder.zone) for run in runs]
