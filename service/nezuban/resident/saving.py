"""Moves what an agent said and wrote into the resident's memory."""

from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from nezuban.activity import transitions
from nezuban.errors import EXPECTED
from nezuban.resident.resident import Resident
from nezuban.state.run import Run
from nezuban_memory.archive.transcript_list import read_list
from nezuban_memory.errors import MemoryFaultError
from nezuban_memory.files import read_text, write_atomic
from nezuban_memory.saving.notes import store_note
from nezuban_memory.saving.rescue import Rescue, write_rescue
from nezuban_memory.saving.unsaved import transcript_turns
from nezuban_memory.stats import get_session
from nezuban_memory.transcripts.records import Kind
from nezuban_supervisor.drivers.signals import Origin
from nezuban_supervisor.errors import TmuxError
from nezuban_supervisor.tmux.recording import read_rows

_SCREEN_LINES = 2000
_BRIEFINGS = 400


def count_unreported_turn(resident: Resident) -> None:
    """The transcripts decide whether there is news. A full disk drops a hook's event."""
    run, saved_at = resident.current, resident.current.activity.saved_at
    if run.has_unsaved or not saved_at:
        return
    turns = transcript_turns(list(map(Path, run.signals.transcripts)), saved_at)
    said = (entry for turn in turns for entry in turn.words if entry.kind is not Kind.AGENT)
    if any((entry.time or 0) > saved_at for entry in said):
        run.apply(transitions.found_turn)


def count_outside_session(resident: Resident, session: str | None) -> None:
    """A resumed session that never ran under nezuban has had no flush, so all of it is news."""
    with suppress(*EXPECTED):
        if session and resident.run and (found := get_session(resident.folder, session)):
            own = {path.name for path in read_list(resident.folder)}
            if Path(found.transcript).name not in own:
                resident.run.apply(transitions.found_unsaved_past)


def misses_talk(run: Run) -> bool:
    """Whether anything is unsaved but ticks, of which one may always follow the note.

    The archive has those, and the briefing shows them.
    """
    unsaved = run.turns - run.activity.saved_turns
    since = (r for r in run.signals.receipts if r.at >= run.activity.saved_at)
    return unsaved > sum(receipt.origin is Origin.SCHEDULE for receipt in since)


def write_refused_note(resident: Resident, note: Path) -> None:
    """Write for the agent the very note that was asked for, where its plan mode refused it."""
    signals = resident.current.signals
    if signals.refused_note and Path(signals.refused_note[0]) == note:
        with suppress(*EXPECTED):  # the flush then finds no note
            write_atomic(note, signals.refused_note[1])
            signals.refused_note = None


class LateNotes(NamedTuple):
    """A note that could not be stored stays in the inbox, and holds nothing up."""

    strata: list[str]
    faults: list[MemoryFaultError]


def store_late_notes(resident: Resident) -> LateNotes:
    """Keep every note that no flush is waiting for."""
    late = LateNotes([], [])
    for note in sorted(resident.folder.inbox.glob("*.md")):
        try:
            if stratum := store_note(resident.folder, note, resident.now(), "late"):
                late.strata.append(str(stratum))
        except MemoryFaultError as error:
            late.faults.append(error)
    return late


def keep_briefing(resident: Resident, rollover: str) -> str | None:
    """Keep a copy of what the new agent was given. It is up by now, so a failure is no fault."""
    copy = resident.folder.restarts / f"{rollover}-given.md"
    with suppress(*EXPECTED):
        write_atomic(copy, read_text(resident.place.briefing_file))
        for old in sorted(resident.folder.restarts.glob("*-given.md"))[:-_BRIEFINGS]:
            old.unlink()
        return str(copy)
    return None


def rescue(resident: Resident, key: str, reason: str, *, has_pane: bool) -> str:
    run, saved_at = resident.current, resident.current.activity.saved_at
    screen = ""
    if has_pane:
        with suppress(TmuxError):
            screen = resident.pane.history(_SCREEN_LINES)
    if not screen and resident.kit.driver.by_pane_alone:
        screen = "\n".join(read_rows(resident.recording)[-_SCREEN_LINES:])
    record = Rescue(
        key=f"{key}-{run.turns}",  # one written before a turn does not hold that turn
        reason=reason,
        since=datetime.fromtimestamp(saved_at, resident.folder.zone) if saved_at else None,
        sessions=tuple(run.signals.sessions),
        transcripts=tuple(map(Path, run.signals.transcripts)),
        screen=screen or run.activity.last_screen,
        began=run.started_at,
    )
    turns, at = run.turns, resident.clock()
    stratum = write_rescue(resident.folder, record, resident.now())
    run.apply(transitions.wrote_rescue, turns, at)
    run.rescued_by = (key, str(stratum))
    return str(stratum)
