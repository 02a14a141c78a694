"""Gives a new resident the earlier sessions of its folder."""

import shutil
from collections.abc import Callable, Sequence
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

from msgspec.structs import replace

from nezuban.config.model import Config
from nezuban.handoff.projects import project_memory
from nezuban.home import Home
from nezuban.memory import memory_folder
from nezuban.state.marks import load_marks, save_marks
from nezuban.state.store import Store
from nezuban_memory.archive.importing import Imported, import_transcripts
from nezuban_memory.archive.old_erasures import known_erasures
from nezuban_memory.archive.transcript_list import read_list
from nezuban_memory.budget import one_line
from nezuban_memory.errors import MemoryFaultError
from nezuban_memory.masking import mask
from nezuban_memory.stats import list_sessions
from nezuban_memory.transcripts.finding import FoundSession
from nezuban_memory.transcripts.records import Kind
from nezuban_memory.transcripts.tail import read_tail

_GLIMPSE = 80


def withheld(
    home: Home, config: Config, name: str, work: Path, sessions: Sequence[FoundSession]
) -> dict[str, str]:
    """The sessions that are not to be imported unasked, each with the reason.

    Residents do not read each other's memory, and what was forgotten must not come back.
    """
    erasures = known_erasures(project_memory(home, work)).each
    reasons = {
        id_: "with turns that you had nezuban forget" for each in erasures for id_ in each.sessions
    }
    for root in sorted(home.memory_of("*").parent.glob("*/")):
        if root.name == name:
            continue
        other = memory_folder(home, config, root.name)
        try:
            transcripts = {path.name for path in read_list(other)}
            theirs = {each.id for each in sessions if each.transcript.name in transcripts}
            theirs |= (
                {each.id for each in list_sessions(other)} if other.archive.exists() else set()
            )
        except MemoryFaultError:
            unknown = f"perhaps in the memory of {root.name}, which cannot be read"
            return {each.id: unknown for each in sessions}
        reasons |= dict.fromkeys(theirs, f"in the memory of {root.name}")
    return {each.id: reasons[each.id] for each in sessions if each.id in reasons}


def import_sessions(
    home: Home,
    config: Config,
    name: str,
    sessions: Sequence[FoundSession],
    progress: Callable[[int, int], None],
) -> Imported:
    """If it is interrupted it leaves no half of a memory, so `up` can be run again."""
    home.create()
    folder = memory_folder(home, config, name)
    is_new = not folder.root.exists()
    try:
        folder.create()
        paths = [session.transcript for session in sessions]
        return import_transcripts(folder, paths, datetime.now(UTC), progress, skip_bad=True)
    except BaseException:
        if is_new:
            shutil.rmtree(folder.root, ignore_errors=True)
        raise


def last_prompt(session: FoundSession) -> str:
    """The start of what the person last said there, by which they can recognise it."""
    turns = read_tail(session.transcript, 0, 1)
    said = [entry.text for turn in turns for entry in turn.words if entry.kind is Kind.PERSON]
    return one_line(mask(said[-1]), _GLIMPSE) if said else ""


def hold_for_resume(home: Home, name: str) -> None:
    """Call before it is in the config, or the daemon would start it in a new session."""
    home.create()
    with closing(Store(home.state)) as store:
        save_marks(store, name, replace(load_marks(store, name), stopped=True))
