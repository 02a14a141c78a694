"""Invented things for the demo's console to show, which a stand-in with no model cannot make."""

from datetime import UTC, datetime, timedelta

from nezuban.control.client import DaemonClient
from nezuban.home import Home
from nezuban_memory.database import transaction
from nezuban_memory.distillation.chunks import pending_chunks
from nezuban_memory.distillation.commit import Day, commit
from nezuban_memory.distillation.reply_shapes import Note
from nezuban_memory.distillation.schema import open_profile
from nezuban_memory.files import write_atomic
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.ledger.candidates import propose
from nezuban_memory.ledger.entries import Wording
from nezuban_memory.saving.notes import store_note

_CANDIDATE = Wording(
    content="The lighthouse is to be repainted.",
    category="project",
    evidence="An example that the demo added, for you to approve or reject.",
)
_EARLIER_NOTE = """\
# An example that the demo invented

## Rules
- Never paint while the lamp is lit

## To do
- Measure the tower

## Open questions
- Who holds the key to the lamp room?
"""
_LATER_NOTE = """\
# Another example that the demo invented

## To do
- Order forty litres of paint

## Decisions
- The scaffolding goes up on the lee side

## Closed
- c2: it is 31 metres tall
"""
_DIARY = """\
*The demo invented this entry. No model wrote it; with an engine, one is written from each day's \
talk.*

You began the day with an idea: the lighthouse should be painted. Later you settled the day on \
which the ferry leaves. You came back to both after a restart, to see that they were remembered.
"""
_ROUTINE = "An example that the demo added: what is left to do on the lighthouse?"
_COMMAND = "order-paint --litres 40"  # the stand-in only asks, and runs nothing
_DAY = timedelta(1)


def add_examples(home: Home, folder: MemoryFolder) -> None:
    """A candidate, carried lines, a diary entry, a routine, and a dialog that waits."""
    now = datetime.now(UTC)
    propose(folder, _CANDIDATE, now)
    for text, time in ((_EARLIER_NOTE, now - 2 * _DAY), (_LATER_NOTE, now - _DAY)):
        note = folder.root / f"{time:%Y%m%d-%H%M%S}-example.md"  # the inbox is the daemon's
        write_atomic(note, text)
        store_note(folder, note, time)
    chunks = pending_chunks(folder, _DAY.total_seconds(), now)
    with open_profile(folder, create=True) as conn, transaction(conn):
        commit(conn, Day(chunks, [Note(_DIARY, fiction=True)] * len(chunks), _DIARY.strip()))
    daemon = DaemonClient(home)
    daemon.routine_add(folder.name, "0 7 * * 1-5", _ROUTINE, by_agent=False)
    daemon.send(folder.name, f"/ask {_COMMAND}", command=True, queue=False)
