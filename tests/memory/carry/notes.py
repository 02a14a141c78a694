"""Stores notes as an agent would, a day apart."""

from datetime import timedelta

from nezuban_memory.carry.reading import read_carried
from nezuban_memory.saving.notes import store_note
from tests.memory.talk import NOW


def night(folder, text, day=None):
    day = len(list(folder.strata.iterdir())) if day is None else day
    note = folder.inbox / f"{folder.root.name}-{day:03}.md"
    note.write_text(text, encoding="utf-8")
    return store_note(folder, note, NOW + timedelta(days=day))


def held(folder):
    return {line.id: line.text for line in read_carried(folder).open}
