"""Cut the conversation that is not yet distilled into chunks, at silences."""

from collections.abc import Iterable
from datetime import date, datetime
from itertools import islice

from msgspec import Struct

from nezuban_memory.archive.schema import open_archive
from nezuban_memory.archive.turns import IS_AUTOMATIC, Message
from nezuban_memory.distillation.schema import open_profile
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.prompts.templates import Templates

# What nezuban injects is never in layer 2, and a subagent's prompts are not the person's.
_SPOKEN = """
    SELECT turns.id, opening, turns.time, max(entries.time), max(kind = 'agent')
    FROM turns JOIN sessions ON sessions.id = session
    JOIN entries ON turn = turns.id AND layer = 2
    WHERE spoken AND NOT subagent AND turns.id = ?
"""


class Chunk(Struct, frozen=True):
    """Turns with no long silence between them, each as its id and the hash that opened it."""

    day: date
    start: float
    end: float
    turns: tuple[tuple[int, int], ...]


def pending_chunks(
    folder: MemoryFolder, silence: float, now: datetime, most: int | None = None
) -> list[Chunk]:
    """Oldest first, of at `most` so many turns. One that has just begun, with no reply, waits."""
    if not folder.archive.exists():
        return []
    with open_profile(folder) as conn:
        done = set(conn.execute("SELECT turn, opening FROM chunk_turns"))
    with open_archive(folder) as conn:
        spoken = conn.execute(
            f"SELECT id, opening FROM turns WHERE spoken AND NOT {IS_AUTOMATIC} ORDER BY time, id"  # noqa: S608
        )
        waiting = islice((key for key in spoken if key not in done), most)
        rows = [conn.execute(_SPOKEN, key[:1]).fetchone() for key in waiting]
    chunks: list[Chunk] = []
    for turn, opening, start, end, answered in rows:
        if turn is None or not (answered or now.timestamp() - end >= silence):
            continue
        day = datetime.fromtimestamp(start, folder.zone).date()
        chunk = Chunk(day, start, max(start, end), ((turn, opening),))
        if chunks and start - chunks[-1].end < silence:
            last = chunks.pop()
            chunk = Chunk(last.day, last.start, max(last.end, end), last.turns + chunk.turns)
        chunks.append(chunk)
    return chunks


def spoken_lines(words: Templates, messages: Iterable[Message]) -> list[str]:
    return [f"{words.say(message.role)}: {message.text.strip()}" for message in messages]
