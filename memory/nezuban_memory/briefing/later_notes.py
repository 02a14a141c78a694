"""Bring a start that the person composed up to date with what was saved after it."""

import itertools
import shlex
from contextlib import suppress

from nezuban_memory.briefing.lines import LinesPart, line_row
from nezuban_memory.briefing.next_start import NextStart
from nezuban_memory.briefing.quoting import Quoter, note_text
from nezuban_memory.briefing.work import work_part
from nezuban_memory.budget import one_line, shorten, units
from nezuban_memory.carry.folding import Carried
from nezuban_memory.carry.reading import read_carried
from nezuban_memory.carry.records import STEERING_MARK
from nezuban_memory.errors import MemoryFaultError
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.prompts.templates import Templates, load_templates
from nezuban_memory.strata.catalog import Card, scan_cards

_MOST_NOTES = 3
_LEAST_ROOM = 600  # for a note: its title, its next step and the command that shows the rest
_WORK_SHARE = 0.1
_LEFT_FREE = 0.2  # of the limit, when a start is composed


def room_to_compose(limit: int) -> int:
    """A start that waits for a flush leaves room for that flush's note."""
    return int(limit * (1 - _LEFT_FREE))


def start_text(folder: MemoryFolder, start: NextStart, limit: int) -> str:
    """What the agent is given. A pruned start stays as it is."""
    if not start.pruned:
        with suppress(MemoryFaultError, OSError):  # the start itself must still be given
            words = load_templates(folder)
            work = work_part(folder, words, int(limit * _WORK_SHARE))
            if not work:
                return _updated(folder, start, limit)
            room = limit - units(work) - 2
            text = _within(_updated(folder, start, room), room, words, start)
            return f"{text.rstrip()}\n\n{work}\n"
    return start.text


def _updated(folder: MemoryFolder, start: NextStart, limit: int) -> str:
    cards = list(itertools.takewhile(lambda card: card.saved > start.at, scan_cards(folder)[0]))
    if not cards:
        return start.text
    words, carried = load_templates(folder), read_carried(folder)
    changed = {change.id for change in carried.changes_in(card.name for card in cards)}
    fresh = [line for line in carried.open if line.id in changed]
    stale = tuple(f"{line.id} {line.date} " for line in carried.lines if line.id in changed)
    current = set(map(line_row, fresh))
    rows = start.text.rstrip("\n").split("\n")
    text = "\n".join(row for row in rows if row in current or not row.startswith(stale))
    lines = LinesPart(folder, words, [line for line in fresh if line_row(line) not in rows])
    notes = [card for card in cards if card.mark != STEERING_MARK][:_MOST_NOTES]
    if not (notes or lines.lines):
        return f"{text}\n"
    heading = words.say("since_composed")
    least = units(heading) + units(lines.text) + _LEAST_ROOM * len(notes) + 5
    text = f"{_within(text, limit - least, words, start)}\n\n{heading}"
    spare = limit - units(text) - units(lines.text) - 3
    lines.fill(min(spare * 2 // 3, spare - _LEAST_ROOM * len(notes)))
    room = limit - units(text) - units(lines.text) - 3
    for waiting, card in zip(range(len(notes), 0, -1), notes, strict=True):
        quoted = _quoted(folder, Quoter(folder, words), card, carried, room // waiting - 2)
        text += f"\n\n{quoted}" if quoted else ""
        room -= units(quoted) + 2
    return shorten("\n\n".join(filter(None, [text, lines.text])) + "\n", limit)


def _within(text: str, room: int, words: Templates, start: NextStart) -> str:
    """A start that leaves too little room loses its last sections, and names its file."""
    if units(text) <= room:
        return text
    command = f"cat {shlex.quote(str(start.path))}"
    room = max(room - units(words.say("cut", count=len(text), command=command)) - 2, _LEAST_ROOM)
    kept = text
    while units(kept) > room:
        kept = kept.rpartition("\n\n## ")[0] or shorten(kept, room)
    return f"{kept}\n\n{words.say('cut', count=len(text) - len(kept), command=command)}"


def _quoted(folder: MemoryFolder, quoter: Quoter, card: Card, carried: Carried, room: int) -> str:
    """The note within `room`, its fences included, or nothing if not even they fit."""
    body = note_text(folder, card.name, carried)[0]
    labels = {"date": card.date, "title": one_line(card.title, 100), "mark": card.mark[:20]}
    for text_room in range(room, -100, -100):
        quoted = quoter.quote_note(body, max(text_room, 0), card.name, **labels)
        if units(quoted) <= room:
            return quoted
    return ""
