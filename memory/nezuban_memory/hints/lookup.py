"""Find the excerpts of older memory that go with a prompt."""

import re
from dataclasses import dataclass

from nezuban_memory.archive.schema import open_archive
from nezuban_memory.budget import units
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.hints.choosing import MOST_EXCERPTS, Chooser, Excerpt, Known
from nezuban_memory.hints.gate import Gate
from nezuban_memory.hints.shortlist import Shortlist
from nezuban_memory.hints.sources import Sources, refresh_entries
from nezuban_memory.lookup.indexes import refresh_carried
from nezuban_memory.prompts.fence import fence
from nezuban_memory.prompts.marks import BACKGROUND_PREFIX, is_ours, without_automatic_mark
from nezuban_memory.prompts.templates import load_templates

_LONGEST_EXCERPT = 480
_LINE_OPENING = 60  # characters for an excerpt's id, date and speakers
_CACHE_KIB = 256
_BUSY_MILLISECONDS = 20
_NOTIFICATION = re.compile(r"\s*<task-notification>")


@dataclass(frozen=True, kw_only=True)
class Context:
    """What the agent has already.

    `briefing` is the text that it was given. The turns of `session` from the time `since` on are
    in its context; earlier ones were compacted away. `given` holds the keys of its earlier hints.
    """

    briefing: str = ""
    session: str | None = None
    since: float = 0
    given: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Hints:
    """The text for the agent, which may be empty, and keys for the next `Context.given`."""

    text: str = ""
    keys: tuple[str, ...] = ()


def prepare_hints(folder: MemoryFolder) -> None:
    """Bring the indexes up to date, so that the next prompt does not wait for that."""
    with open_archive(folder) as conn:
        conn.execute(f"PRAGMA cache_size = -{_CACHE_KIB}")
        refresh_carried(conn, folder)
        refresh_entries(conn, folder)


def find_hints(folder: MemoryFolder, prompt: str, context: Context, room: int = 2000) -> Hints:
    """The hints for a prompt, in at most `room` UTF-16 units.

    Raises MemoryFaultError if the archive cannot be read.
    """
    if is_ours(prompt) or _NOTIFICATION.match(prompt):
        return Hints()
    prompt = without_automatic_mark(prompt)
    gate = Gate(prompt)
    if not gate.telling:
        return Hints()
    templates = load_templates(folder)
    command = folder.command_line("detail", "ID")
    opening = f"{BACKGROUND_PREFIX}{templates.say('hints_intro', command=command)}\n"
    room -= units(opening + fence(""))
    with open_archive(folder, reading=True) as conn:
        conn.execute(f"PRAGMA cache_size = -{_CACHE_KIB}")
        conn.execute(f"PRAGMA busy_timeout = {_BUSY_MILLISECONDS}")  # never wait for an import
        sources = Sources(conn, folder, templates)
        conn.execute("BEGIN")  # one view, whatever is captured or forgotten meanwhile
        shortlist = Shortlist(conn, gate, folder.zone)
        known = Known(context.briefing, context.given)
        length = min(_LONGEST_EXCERPT, room - _LINE_OPENING)
        chooser = Chooser(sources, shortlist, gate, known, length)
        if gate.may_open(shortlist.rarities, shortlist.notes):
            _weigh(chooser, sources, shortlist, context)
    excerpts = _fitting(chooser.chosen(), room)
    if not excerpts:
        return Hints()
    lines = "\n".join(excerpt.text for excerpt in excerpts)
    return Hints(opening + fence(lines), tuple(excerpt.key for excerpt in excerpts))


def _weigh(chooser: Chooser, sources: Sources, shortlist: Shortlist, context: Context) -> None:
    """Each kind of text has places of its own, so that many turns do not crowd out one line."""
    barred = sources.rows("diary", "candidate")
    strata, lines = shortlist.leads(sources.rows("stratum"), barred, turns=False)
    in_context = sources.turns_since(context.session, context.since)
    present, turns = shortlist.leads(in_context, turns=True)
    chooser.weigh(lines, places=5, rivals=shortlist.notes)
    chooser.weigh(turns, places=8, rivals=shortlist.rows)
    chooser.weigh(strata, places=3, rivals=shortlist.rows)
    chooser.note_present(present[:2])


def _fitting(excerpts: list[Excerpt], room: int) -> list[Excerpt]:
    """The others come only with the first."""
    kept: list[Excerpt] = []
    for excerpt in excerpts:
        size = units(excerpt.text) + 1
        if size <= room and len(kept) < MOST_EXCERPTS:
            kept.append(excerpt)
            room -= size
        elif not kept:
            break
    return kept
