"""Records what ends with an agent's session, for the person's report and the next briefing."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from nezuban.control.routines import state_of
from nezuban.errors import EXPECTED
from nezuban.resident.resident import Resident
from nezuban.resident.routines import carry_on, outcomes, takeover
from nezuban.resident.work import permissions
from nezuban_memory.archive.old_erasures import known_erasures
from nezuban_memory.briefing.work import Standing, WorkState, read_work, write_work
from nezuban_memory.budget import one_line
from nezuban_memory.masking import mask
from nezuban_supervisor.processes.sweep import Work
from nezuban_supervisor.repository import other_worktree
from nezuban_supervisor.rollover.state import Left
from nezuban_supervisor.screen.rules import Cause

_LONGEST_COMMAND = 300
_MOST_COMMANDS = 30


def note_processes(resident: Resident, found: list[Work]) -> None:
    """Stored at once, since a daemon that is killed after the sweep could not find them again."""
    run = resident.current
    known = {work.process for work in run.work}
    if new := [replace(w, command=_line(w.command)) for w in found if w.process not in known]:
        run.work += new
        with suppress(*EXPECTED):
            resident.save_run()


def settle(resident: Resident, cause: Cause | None) -> Left:
    """Call once the agent has ended and all its signals are read. It can be repeated."""
    run = resident.current
    outcomes.close_with_agent(resident, cause)
    if run.cut_off:
        carry_on.owe(resident, run.cut_off)
    taken, lost = takeover.take_over(resident)
    kept, dropped = permissions.note_at_stop(resident)
    living = [work for work in run.work if work.process.is_alive()]
    resident.marks.spared = tuple(dict.fromkeys([*resident.marks.spared, *living]))
    spared = [work.command for work in living]
    shells = [_line(command) for command in run.signals.held.background.values()]
    gone = [work.command for work in run.work if work not in living]
    ended = [
        *(shell for shell in shells if not any(_runs(shell, command) for command in spared)),
        *(command for command in gone if not any(_runs(shell, command) for shell in shells)),
        *(_line(f"{task.cron}: {task.prompt}") for task in lost),
    ]
    left = Left(
        ended=_few(ended),
        spared=_few(spared),
        taken_over=tuple(taken),
        kept_modes=tuple(kept),
        dropped_modes=tuple(dropped),
    )
    if run.turns or left.ended:  # an agent that did nothing leaves the work as it found it
        _write(resident, left.ended, left.spared)
    return left


def before_clearing(resident: Resident) -> None:
    """A cleared session keeps its background commands and tasks, but not the knowledge of them."""
    held = resident.current.signals.held
    tasks = [Standing(task.id, task.cron, _line(task.prompt)) for task in held.tasks.values()]
    _write(resident, (), _few(map(_line, held.background.values())), tuple(tasks))


def _write(
    resident: Resident,
    ended: tuple[str, ...],
    spared: tuple[str, ...],
    tasks: tuple[Standing, ...] = (),
) -> None:
    run, held = resident.current, resident.current.signals.held
    todos = [(todo.status, _line(todo.text)) for todo in held.todos.values()]
    if todos and known_erasures(resident.folder).may_be_shown(run.signals.sessions, run.started_at):
        todos = []
    worktree = other_worktree(Path(held.folder), resident.place.folder) if held.folder else None
    state = WorkState(
        at=resident.clock(),
        ended=ended,
        running=spared,
        tasks=tasks,
        todos=tuple(todo for todo in todos if todo[0] != "deleted"),
        worktree=str(worktree or ""),
    )
    with suppress(*EXPECTED):  # a full disk must not cost the restart
        write_work(resident.folder, state)


def read_repository(resident: Resident) -> None:
    """Begin to read, beside the rollover, what the next agent would not see by itself."""
    if not resident.kit.driver.sees_git:
        folder = resident.run and resident.run.signals.held.folder
        resident.repository.begin(Path(folder or resident.place.folder), resident.place.environment)


def complete(resident: Resident) -> None:
    """Before a briefing is composed: add the routines, processes and repository as they are now."""
    book, old = resident.routines, read_work(resident.folder)
    read_repository(resident)
    repository = resident.repository.take()
    state = replace(
        _with_spared(resident, old or WorkState(at=resident.clock())),
        routines=tuple(
            Standing(str(routine.id), routine.at, _line(routine.text), own=routine.task is not None)
            for routine in book.all
            if state_of(routine) != "ended" or book.waiting_for(routine)
        ),
        branch=mask(repository.branch) if repository else "",
        changes=tuple(map(mask, repository.changes)) if repository else (),
    )
    if state != old:
        with suppress(*EXPECTED):
            write_work(resident.folder, state)


def _with_spared(resident: Resident, state: WorkState) -> WorkState:
    """A spared process may outlive many agents, or have ended since, as at a reboot."""
    marks = resident.marks
    before, marks.spared = marks.spared, tuple(w for w in marks.spared if w.process.is_alive())
    living = [work.command for work in marks.spared]
    gone = {work.command for work in before}.difference(living)
    return replace(
        state,
        ended=_few([*state.ended, *(command for command in state.running if command in gone)]),
        running=_few(command for command in (*state.running, *living) if command not in gone),
    )


def _line(text: str) -> str:
    return one_line(mask(text.encode(errors="replace").decode()), _LONGEST_COMMAND)


def _few(commands: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(commands))[:_MOST_COMMANDS]


def _runs(shell: str, command: str) -> bool:
    """Whether a process is the one that a background shell was told to run."""
    unquoted = str.maketrans("", "", "'\"\\")
    return command.translate(unquoted) in shell.translate(unquoted)
