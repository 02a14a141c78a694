"""The profile: three layers that a model has observed, and the person's corrections."""

import sqlite3

from msgspec import Struct

from nezuban_memory.budget import one_line
from nezuban_memory.database import transaction
from nezuban_memory.distillation.schema import find_row, open_profile
from nezuban_memory.errors import BadInputError
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.own_words import own_words
from nezuban_memory.prompts.templates import Templates

LAYERS = ("style", "personality", "background")
LONGEST_LAYER = 800
_CORRECTIONS_TOLD = 8


class Layer(Struct, frozen=True):
    """One that the person has `edited` changes only if they agree."""

    name: str
    text: str
    edited: bool


class Correction(Struct, frozen=True):
    """The person's own answer to a question. `question` is empty if that was forgotten."""

    id: str
    question: str
    text: str


class Profile(Struct, frozen=True):
    """Corrections come newest first."""

    layers: tuple[Layer, ...]
    corrections: tuple[Correction, ...]


def read_profile(folder: MemoryFolder) -> Profile:
    with open_profile(folder, reading=True) as conn:
        return load_profile(conn)


def load_profile(conn: sqlite3.Connection, *, draft: bool = False) -> Profile:
    """With `draft`, as it would be if every waiting change were agreed to."""
    query = "SELECT subject, after FROM changes WHERE state = 'waiting'"
    waiting = dict(conn.execute(query)) if draft else {}
    layers = conn.execute("SELECT name, text, edited FROM layers ORDER BY rowid").fetchall()
    corrections = conn.execute(
        "SELECT corrections.id, coalesce(questions.text, ''), corrections.text FROM corrections"
        " LEFT JOIN questions ON questions.id = question ORDER BY 1 DESC"
    )
    return Profile(
        tuple(Layer(name, waiting.get(name, text), bool(edited)) for name, text, edited in layers),
        tuple(Correction(f"c{number}", *rest) for number, *rest in corrections),
    )


def profile_text(profile: Profile, words: Templates) -> str:
    """For a prompt, and empty if nothing is known. Corrections lead, so a cut spares them."""
    lines = [
        words.say("profile_correction", question=one_line(each.question, 120), answer=each.text)
        for each in profile.corrections[:_CORRECTIONS_TOLD]
    ]
    lines += [
        words.say(f"profile_{layer.name}", text=layer.text)
        for layer in profile.layers
        if layer.text
    ]
    return "\n".join(lines)


def edit_layer(folder: MemoryFolder, name: str, text: str) -> Profile:
    """The person's words stand, and a change to that layer that was waiting is dropped."""
    return _set(folder, name, own_words(text, "layer", LONGEST_LAYER))


def clear_layer(folder: MemoryFolder, name: str) -> Profile:
    return _set(folder, name, "")


def delete_correction(folder: MemoryFolder, reference: str) -> Profile:
    with open_profile(folder) as conn:
        conn.execute("DELETE FROM corrections WHERE id = ?", (find_row(conn, "c", reference),))
        return load_profile(conn)


def _set(folder: MemoryFolder, name: str, text: str) -> Profile:
    if (layer := name.strip().lower()) not in LAYERS:
        raise BadInputError(f'cannot find the layer "{name}". Choose from: {", ".join(LAYERS)}.')
    with open_profile(folder, create=True) as conn, transaction(conn):
        conn.execute(
            "UPDATE layers SET text = ?, edited = ? WHERE name = ?", (text, bool(text), layer)
        )
        conn.execute(
            "UPDATE changes SET state = 'dropped' WHERE subject = ? AND state = 'waiting'", (layer,)
        )
        return load_profile(conn)
