"""Days of talk, and a distiller that has the scripted engine."""

from contextlib import closing
from datetime import timedelta

import msgspec

from nezuban_memory.archive.terms import index_text
from nezuban_memory.database import open_database
from nezuban_memory.distillation.preferences import add_preference, list_preferences
from nezuban_memory.distillation.profile import read_profile
from nezuban_memory.distillation.run import Distiller
from nezuban_memory.distillation.schema import MIGRATIONS, open_profile, profile_path
from nezuban_memory.distillation.settings import DistillSettings
from nezuban_memory.engines.kinds import make_engine
from nezuban_memory.engines.settings import EngineSettings
from tests.memory.talk import NOW, START

LATER = NOW + timedelta(days=10)


def scripted(model, name="local", **settings):
    return make_engine(name, msgspec.convert(model.table(**settings), EngineSettings))


def distiller(folder, model, *, engine=None, clock=lambda: LATER, **settings):
    engines = [engine or scripted(model)]
    return Distiller(folder, engines, DistillSettings(**settings), clock=clock)


def day(folder, talk, number, *chunks):
    """Each text is a chunk, ten minutes after the last. Day 9 is the day of START."""
    talk.time = START + timedelta(days=number - 9)
    for text in chunks:
        talk.time += timedelta(minutes=10)
        talk.turn(text)
    talk.into(folder)


def tastes(folder):
    return {each.text: (each.seen, each.intensity) for each in list_preferences(folder)}


def layers(folder):
    return {layer.name: layer.text for layer in read_profile(folder).layers}


def know(folder, *texts, kind="taste"):
    with open_profile(folder, create=True) as conn:
        for text in texts:
            add_preference(conn, text, "life", waiting=False, kind=kind)


def first_format(folder, known=(), bundled=()):
    """A profile.db in the format of 0.1.0, where q1 decides all the `bundled` preferences."""
    with closing(open_database(profile_path(folder), MIGRATIONS[:1])) as conn:
        conn.execute("INSERT INTO diaries VALUES (1, '2026-12-01', 0, 'A day.', 'medium', '')")
        conn.execute("INSERT INTO chunks VALUES (1, 1, 0, 'A note.')")
        conn.execute("INSERT INTO questions VALUES (1, 1, 'Do you like tea?')")
        for number, text in enumerate([*known, *bundled], 1):
            row = number, text, text in bundled
            conn.execute("INSERT INTO preferences VALUES (?, ?, 'work', ?, 0)", row)
            conn.execute("INSERT INTO evidence VALUES (?, 1, ?)", (number, "Wants" in text))
            row = number, index_text(text)
            conn.execute("INSERT INTO preference_index (rowid, words) VALUES (?, ?)", row)
            if text in bundled:
                conn.execute(
                    "INSERT INTO changes VALUES (NULL, 1, 1, 'preference', ?, NULL, '', ?, ?)",
                    (number, text, "waiting"),
                )
