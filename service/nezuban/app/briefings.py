"""Composes a resident's briefing within what its agent takes, and keeps it for the next start."""

from datetime import datetime
from pathlib import Path

from msgspec import Struct

from nezuban.allowance import load_allowance
from nezuban.config.load import load_config
from nezuban.home import Home
from nezuban.state.briefing_files import BriefingFiles
from nezuban_memory.briefing import next_start
from nezuban_memory.briefing.compose import Choices, compose_briefing
from nezuban_memory.briefing.later_notes import room_to_compose, start_text
from nezuban_memory.briefing.parts import most_text, split_briefing
from nezuban_memory.briefing.start import Start, compose_start
from nezuban_memory.budget import units
from nezuban_memory.database import waiting_at_most
from nezuban_memory.folder import MemoryFolder

_LOCK_WAIT = 1.0  # the agent waits for its hooks


class Briefing(Struct, frozen=True):
    """A briefing. `path` is its file, if it is kept, and `is_next` says that it has been set."""

    start: Start
    path: Path | None = None
    is_next: bool = False
    pruned: bool = False


def upcoming(home: Home, folder: MemoryFolder) -> Briefing:
    """What the next agent would be given: the start that is set, or else the usual briefing."""
    pending = next_start.pending_start(folder)
    if pending is None:
        return Briefing(compose(home, folder, Choices()))
    allowance = load_allowance(home, folder.name)
    text = start_text(folder, pending, allowance.limit)
    budget = allowance.budget if pending.pruned else allowance.limit
    start = Start(text, units(text), budget, [], [])
    return Briefing(start, pending.path, is_next=True, pruned=pending.pruned)


def compose(  # noqa: PLR0913 - what goes in, and three limits to its size
    home: Home,
    folder: MemoryFolder,
    choices: Choices,
    *,
    budget: int | None = None,
    for_next: bool = False,
    stretch: bool = True,
) -> Start:
    """Compose a briefing. It may `stretch` past the agent's usual size, but not past `budget`.

    One that is `for_next` leaves room for the notes that are written before the next start.
    """
    allowance = load_allowance(home, folder.name)
    limit = room_to_compose(allowance.limit) if for_next else allowance.limit
    usual = budget or min(allowance.budget, limit)
    return compose_start(
        folder, choices, budget=usual, limit=limit if stretch and not budget else None
    )


def save(folder: MemoryFolder, start: Start, now: datetime) -> Path:
    """Keep a briefing in restarts/."""
    return next_start.save_prompt(folder, start.briefing, now, "briefing")


def set_next(
    home: Home, folder: MemoryFolder, start: Start, now: datetime, within: int | None = None
) -> Briefing:
    """Give a briefing to the next agent. It must fit `within`, by default the agent's limit."""
    within = within or load_allowance(home, folder.name).limit
    kept = next_start.set_next_start(folder, start.briefing, now, budget=within)
    return Briefing(start, kept.path, is_next=True)


def cancel_next(folder: MemoryFolder) -> bool:
    """Go back to the usual briefing. False if no start was set."""
    was_set = next_start.pending_start(folder) is not None
    next_start.clear_next_start(folder)
    return was_set


def hints_for(home: Home, folder: MemoryFolder, briefing: Briefing, prompt: str) -> str:
    """What an agent that has only this briefing would be given with the prompt."""
    if briefing.pruned:
        return ""
    from nezuban.resident.hints import background_for
    from nezuban.state.run import RunFile
    from nezuban_memory.hints.lookup import Context

    run = RunFile(home.run_of(folder.name) / "run.json").read()
    if run and run.pruned:
        return ""
    hints = load_config(home, thorough=False).residents[folder.name].hints
    context = Context(briefing=briefing.start.briefing)
    return background_for(folder, prompt, context, hints=hints).text


def fresh_part(home: Home, folder: MemoryFolder, number: int, hooks: int) -> str:
    """One hook's part of a fresh briefing, for an agent that was started with that many hooks."""

    def compose_parts() -> tuple[str, list[str]]:
        allowance = load_allowance(home, folder.name)
        limit = min(allowance.limit, most_text(hooks, allowance.budget))
        with waiting_at_most(_LOCK_WAIT):
            text = compose_briefing(folder, budget=allowance.budget, limit=limit)
        return text, split_briefing(folder, text, allowance.budget)

    return BriefingFiles(home.run_of(folder.name)).take_fresh(number, hooks, compose_parts)
