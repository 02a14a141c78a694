"""The tools for routines. None adds one: that takes the shell, and so the usual permission."""

from nezuban.app.routines import list_routines
from nezuban.control.client import DaemonClient
from nezuban.home import Home
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.masking import mask
from nezuban_memory.prompts.fence import fence


def routines(folder: MemoryFolder) -> str:
    """List the prompts that nezuban sends you on a schedule: id, when, state and text.

    To add one, run `nezuban routine add --at WHEN TEXT` in the shell. With `--report`, the
    person gets an alert after each run.
    """
    rows = [
        f"{entry.id} ({entry.at}, {entry.state}{', reports' * entry.report}) {mask(entry.text)}"
        for entry in list_routines(Home.find(), folder)
    ]
    return fence("\n".join(rows) or "No routines.")


def remove_routine(folder: MemoryFolder, id: int) -> str:  # noqa: A002 - as the other tools call it
    """Stop a routine for good: when the person asks, or when a task of your own is done."""
    entry = DaemonClient(Home.find()).routine_remove(folder.name, id)
    return f"Removed routine {entry.id} ({entry.at})."
