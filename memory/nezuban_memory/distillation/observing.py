"""From a day's chunks to a note on each, and from the notes to two observers' reports."""

import itertools
from collections.abc import Sequence
from concurrent.futures import wait
from datetime import datetime
from functools import partial

from nezuban_memory.archive.schema import open_archive
from nezuban_memory.archive.turns import load_messages
from nezuban_memory.distillation.chunks import Chunk, spoken_lines
from nezuban_memory.distillation.reply_shapes import Note
from nezuban_memory.distillation.schema import open_profile
from nezuban_memory.distillation.steps import Steps
from nezuban_memory.engines.threads import in_background
from nezuban_memory.prompts.fence import fence


def write_note(steps: Steps, chunk: Chunk) -> Note:
    """A chunk that is too long is read in pieces, and a piece of fiction is only named."""
    with open_archive(steps.folder) as conn:
        messages = [message for turn, _ in chunk.turns for message in load_messages(conn, turn)]
    room = steps.room("distill_chunk")
    lines = []
    for message, line in zip(messages, spoken_lines(steps.words, messages), strict=True):
        first, *rest = steps.pieces([line], room - 40)
        lines += [first, *(f"{steps.words.say(message.role)}: …{piece}" for piece in rest)]
    notes = [steps.shaped("distill_chunk", Note, fence(each)) for each in steps.pieces(lines, room)]
    texts = (steps.words.say("distill_fiction") if each.fiction else each.note for each in notes)
    return Note(" ".join(dict.fromkeys(texts)), all(each.fiction for each in notes))


def merge_notes(
    steps: Steps, chunks: Sequence[Chunk], notes: Sequence[Note], span: float
) -> list[str]:
    """One text for each span of the day. A note's tag is its number, which sources go by."""

    def period(place: int) -> float:
        time = datetime.fromtimestamp(chunks[place].start, steps.folder.zone)
        return (time.hour * 3600 + time.minute * 60) // span

    merged = []
    for _, places in itertools.groupby(range(len(chunks)), period):
        tagged = [f"[{place + 1}] {notes[place].note}" for place in places]
        merged += steps.merge(tagged) if len(tagged) > 1 else tagged
    return merged


def observe(steps: Steps, chunks: Sequence[Chunk], merged: Sequence[str]) -> list[str]:
    """The report on tastes, and that on manner. They run side by side unless calls are paced."""
    with open_profile(steps.folder) as conn:
        moods = conn.execute(
            "SELECT mood FROM moods WHERE time BETWEEN ? AND ? ORDER BY time",
            (chunks[0].start, chunks[-1].end),
        )
        felt = [steps.words.say("distill_mood", mood=mood) for (mood,) in moods]
    room = min(steps.room("distill_tastes"), steps.room("distill_manner"))
    day = steps.condense(merged, room)
    material = {"distill_tastes": day, "distill_manner": steps.condense([day, *felt], room)}
    observers = [partial(steps.prose, step, fence(text)) for step, text in material.items()]
    if steps.pause:
        return [observer() for observer in observers]
    reports = [in_background(observer) for observer in observers]
    wait(reports)  # if one fails, the other's reply is still stored
    return [report.result() for report in reports]
