"""The state of the work at the last restart, as nezuban saw it, and its part of the briefing."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime

import msgspec
from msgspec import Struct

from nezuban_memory.budget import units
from nezuban_memory.files import write_atomic
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.prompts.fence import fence
from nezuban_memory.prompts.templates import Templates

# How many rows of each list are shown, and how much of each, from ample to least.
_SIZES = ((30, 300), (15, 200), (10, 120), (6, 100), (3, 80), (1, 60))
_FINISHED = frozenset({"completed", "cancelled"})


class Standing(Struct, frozen=True):
    """A prompt that comes on a schedule. An `own` one was the agent's scheduled task."""

    id: str
    at: str
    text: str
    own: bool = False


class WorkState(Struct, frozen=True, kw_only=True):
    """`ended` and `running` are command lines. A todo is its status and its text."""

    at: float
    ended: tuple[str, ...] = ()
    running: tuple[str, ...] = ()
    tasks: tuple[Standing, ...] = ()  # that the agent's process still holds
    todos: tuple[tuple[str, str], ...] = ()
    worktree: str = ""
    routines: tuple[Standing, ...] = ()
    branch: str = ""
    changes: tuple[str, ...] = ()


def read_work(folder: MemoryFolder) -> WorkState | None:
    with suppress(OSError, msgspec.DecodeError):
        return msgspec.json.decode(folder.work_state.read_bytes(), type=WorkState)
    return None


def write_work(folder: MemoryFolder, state: WorkState) -> None:
    """An empty state leaves no file."""
    if state == WorkState(at=state.at):
        folder.work_state.unlink(missing_ok=True)
    else:
        write_atomic(folder.work_state, msgspec.json.encode(state))


def work_part(folder: MemoryFolder, words: Templates, room: int) -> str:
    """With long lists cut to fit `room`, as far as they can be."""
    state, text = read_work(folder), ""
    if state is None or not (lists := list(_lists(folder, words, state))):
        return ""
    heading = words.say(
        "work", time=f"{datetime.fromtimestamp(state.at, folder.zone):%Y-%m-%d %H:%M}"
    )
    for most, length in _SIZES:
        parts = [f"{intro}\n{_shown(words, rows, most, length)}" for intro, rows in lists]
        if units(text := "\n".join([heading, *parts])) <= room:
            break
    return text


def _lists(
    folder: MemoryFolder, words: Templates, state: WorkState
) -> Iterator[tuple[str, Sequence[str]]]:
    commands = {
        "list": folder.command_line("routine list"),
        "add": folder.command_line("routine add", "--at WHEN TEXT"),
        "remove": folder.command_line("routine remove", "ID"),
    }
    open_first = sorted(state.todos, key=lambda todo: todo[0] in _FINISHED)
    unfinished = bool(open_first) and open_first[0][0] not in _FINISHED
    changes = state.changes or [words.say("work_clean")]
    for key, rows in {
        "work_ended": state.ended,
        "work_running": state.running,
        "work_taken": [_row(routine) for routine in state.routines if routine.own],
        "work_routines": [_row(routine) for routine in state.routines if not routine.own],
        "work_tasks": list(map(_row, state.tasks)),
        "work_todos": [f"[{status}] {text}" for status, text in open_first] if unfinished else (),
        "work_worktree": [state.worktree] if state.worktree else (),
        "work_git": [state.branch, *changes] if state.branch else (),
    }.items():
        if rows:
            yield words.say(key, **commands), rows


def _row(routine: Standing) -> str:
    return f"{routine.id} ({routine.at}) {routine.text}"


def _shown(words: Templates, rows: Sequence[str], most: int, length: int) -> str:
    """A lone row is never cut: it may be a path."""
    shown = [
        row if len(row) <= length or len(rows) == 1 else f"{row[:length]}…" for row in rows[:most]
    ]
    more = [words.say("work_more", count=len(rows) - most)] if len(rows) > most else []
    return fence("\n".join([*shown, *more]))
