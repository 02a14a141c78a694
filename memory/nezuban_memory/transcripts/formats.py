"""Find a transcript's format, and read its rows with that format's reader."""

import itertools
import re
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import BinaryIO, Protocol, cast

from msgspec.structs import replace

from nezuban_common.agents.known import AGENTS
from nezuban_memory.prompts.marks import is_automatic, is_ours
from nezuban_memory.transcripts.content import first, time_of
from nezuban_memory.transcripts.lines import read_lines, uncompressed
from nezuban_memory.transcripts.records import Entry, Kind, Reading, Row, entry_hash
from nezuban_memory.transcripts.typed import as_typed


class Reader(Protocol):
    """What the module of each format offers."""

    def recognises(self, row: Row) -> bool: ...
    def read_row(self, row: Row, reading: Reading) -> Iterator[Entry]: ...


_FORMATS = {name: agent.transcripts for name, agent in AGENTS.items() if agent.transcripts}
READERS = {name: cast("Reader", import_module(each.reader)) for name, each in _FORMATS.items()}
_FIXED_STEMS = {each.fixed_stem for each in _FORMATS.values()}

_LINES_TO_DETECT = 500
_OUR_COMMAND = re.compile(
    r"nezuban[\\\"']{0,2} "
    r"(?:recall|detail|search|briefing|export|strata|carry|diary|profile|preferences|questions|traces"
    r"|prune|handoff show|memory (?:list|show|pending))\b"
)
_OUR_CALLS_KEPT = 50


def begin_reading(path: Path, file: BinaryIO) -> Reading | None:
    """The state in which to read a file from its start, or None if it is no known transcript."""
    file.seek(0)
    for line in itertools.islice(read_lines(file), _LINES_TO_DETECT):
        for row in line.rows or ():
            for agent, reader in READERS.items():
                if reader.recognises(row):
                    stem = uncompressed(path).stem
                    named = path.absolute().parent.name if stem in _FIXED_STEMS else stem
                    return Reading(agent, named.encode(errors="replace").decode())
    return None


def read_entries(row: Row, reading: Reading) -> list[Entry]:
    """A row's entries, with their time, and with nezuban's own prompts and output marked."""
    time = time_of(first(row, "timestamp", "created_at"))
    said: list[Entry] = []
    entries: list[Entry] = []
    for entry in READERS[reading.agent].read_row(row, reading):
        if entry.text and not entry.text.isspace():
            marked = replace(entry, time=time, ours=entry.ours or _ours(entry, reading))
            (said if entry.kind is Kind.PERSON else entries).append(marked)
    # One message may be several blocks. What came with it, such as an image, belongs to its turn.
    if said:
        entries.insert(0, replace(said[0], text="\n\n".join(entry.text for entry in said)))
    if entries and time:
        reading.time = time
    return [each for entry in entries for each in _with_own_words(entry, reading)]


def _with_own_words(entry: Entry, reading: Reading) -> list[Entry]:
    """The entry, with what the person typed as a message that holds nothing else."""
    typed = entry.typed if entry.typed.strip() else ""
    if entry.kind is Kind.AUTOMATIC:  # an earlier release may have archived it as another kind
        earlier = replace(entry, kind=Kind.EVENT if typed else Kind.SYSTEM)
        return [replace(entry, text=typed or entry.text, origin=entry_hash(earlier))]
    if entry.kind is Kind.PERSON:
        words = as_typed(typed or entry.text, reading.agent, reading.cwd)
        if is_automatic(words):
            return [replace(entry, kind=Kind.AUTOMATIC, text=words, origin=entry_hash(entry))]
        if words == entry.text:
            return [entry]
        message = replace(entry, text=words, origin=entry_hash(entry))
        expanded = typed and typed.strip() != entry.text.strip()
        return [message, replace(entry, kind=Kind.SYSTEM)] if expanded else [message]
    if not typed:
        return [entry]
    message = Entry(
        Kind.PERSON,
        typed,
        identity=entry.identity,
        time=entry.time,
        mid_turn=entry.mid_turn or entry.kind is Kind.TOOL_RESULT,
        ours=is_ours(typed),
        origin=entry_hash(entry),
        extracted=True,
    )
    return [message, entry] if entry.identity and not message.mid_turn else [entry, message]


def _ours(entry: Entry, reading: Reading) -> bool:
    if entry.kind is Kind.TOOL_RESULT:
        return entry.call in reading.our_calls
    if entry.kind is not Kind.TOOL_CALL:
        return entry.kind is not Kind.AGENT and is_ours(entry.text)
    recalls = "nezuban" in entry.name or _OUR_COMMAND.search(entry.text, 0, 2000) is not None
    if recalls and entry.call:
        reading.our_calls = [*reading.our_calls[-_OUR_CALLS_KEPT:], entry.call]
    return recalls


def opens_turn(entry: Entry, reading: Reading) -> bool:
    """Whether the entry starts a turn. The person's words never fall into another's turn."""
    if entry.extracted and not entry.identity:
        return False  # entries without ids are known by their turn, which must stay as archived
    if entry.kind is Kind.TOOL_CALL and entry.call and reading.in_automatic_turn:
        reading.automatic_calls = [*reading.automatic_calls[-_OUR_CALLS_KEPT:], entry.call]
    if entry.kind is Kind.PERSON:
        opens = not entry.mid_turn or reading.in_our_turn or reading.in_automatic_turn
    elif entry.kind is Kind.EVENT and reading.in_automatic_turn:
        # Such as the result of a job, which is the person's unless an automatic turn began it.
        opens = not any(call in entry.text[:1000] for call in reading.automatic_calls)
    else:
        opens = entry.kind is Kind.AUTOMATIC or (entry.kind is Kind.EVENT and reading.in_our_turn)
    if opens:
        reading.in_our_turn = entry.ours
        reading.in_automatic_turn = entry.kind is Kind.AUTOMATIC
    return opens
