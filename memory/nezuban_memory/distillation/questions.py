"""Changes that wait for the person, and what each answer does."""

import sqlite3
from collections.abc import Sequence
from datetime import date
from typing import Literal

from msgspec import Struct

from nezuban_memory.database import transaction
from nezuban_memory.distillation.preferences import LONGEST_PREFERENCE, refuse
from nezuban_memory.distillation.schema import find_row, open_profile
from nezuban_memory.errors import BadInputError
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.own_words import own_words
from nezuban_memory.prompts.templates import Templates, load_templates

_CHANGES = """
    SELECT changes.id, question, subject, before, after, state, day
    FROM changes JOIN diaries ON diaries.id = diary
"""


class Change(Struct, frozen=True):
    """`subject` is a layer's name, or "preference". `before` is empty for something new.

    While it waits, `id` answers it alone.
    """

    subject: str
    before: str
    after: str
    state: Literal["waiting", "applied", "dropped"]
    date: date
    id: str | None = None


class Question(Struct, frozen=True):
    """A question, and every change that its answer decides. Only release 0.1.0 bundled several."""

    id: str
    text: str
    changes: tuple[Change, ...]


def waiting_questions(folder: MemoryFolder) -> list[Question]:
    """Oldest first."""
    words = load_templates(folder)
    with open_profile(folder) as conn:
        conn.execute("BEGIN")  # one view, whatever is answered meanwhile
        query = "SELECT DISTINCT question FROM changes WHERE state = 'waiting' ORDER BY 1"
        questions = []
        for (number,) in conn.execute(query).fetchall():
            changes = _changes(conn, "state = 'waiting' AND question = ?", number)
            questions.append(Question(f"q{number}", _text(conn, words, number, changes), changes))
        return questions


def plain_question(words: Templates, subject: str, before: str, after: str) -> str:
    """A question that quotes its change."""
    key = "distill_yes_replaces" if before and subject == "preference" else "distill_yes_keeps"
    return f"{words.say('distill_question')} {words.say(key, before=before, after=after)}"


def recent_changes(folder: MemoryFolder, limit: int = 20) -> tuple[Change, ...]:
    """What distillation changed or proposed, newest first."""
    with open_profile(folder) as conn:
        return _changes(conn, "1 ORDER BY changes.id DESC LIMIT ?", limit)


def agree(folder: MemoryFolder, reference: str) -> None:
    """`reference` is the id of a question, or of one of its changes."""
    with open_profile(folder) as conn, transaction(conn):
        for change in _find(conn, reference)[1]:
            apply_change(conn, change)


def decline(folder: MemoryFolder, reference: str, correction: str | None = None) -> None:
    """Drop the changes. A correction joins the profile, above all that is observed."""
    if correction is not None:
        correction = " ".join(own_words(correction, "correction", LONGEST_PREFERENCE).split())
    with open_profile(folder) as conn, transaction(conn):
        question, changes = _find(conn, reference)
        if correction:
            shown = [each for n in changes for each in _changes(conn, "changes.id = ?", n)]
            asked = conn.execute(
                "INSERT INTO questions SELECT NULL, diary, ? FROM changes WHERE id = ?",
                (_text(conn, load_templates(folder), question, shown), changes[0]),
            )  # a copy in the words that were answered, which the stored ones may not be
            conn.execute(
                "INSERT INTO corrections VALUES (NULL, ?, ?)", (asked.lastrowid, correction)
            )
        for change in changes:
            _drop(conn, change)


def apply_change(conn: sqlite3.Connection, change: int) -> None:
    row = conn.execute(
        "SELECT diary, subject, preference, replaces, after FROM changes WHERE id = ?", (change,)
    ).fetchone()
    if row is None:  # its preference was replaced by an earlier change of the same answer
        return
    diary, subject, preference, replaces, after = row
    conn.execute("UPDATE changes SET state = 'applied' WHERE id = ?", (change,))
    if preference:
        conn.execute("UPDATE preferences SET waiting = 0 WHERE id = ?", (preference,))
        # What the replaced one was itself to replace goes too, or it would come back.
        conn.execute(
            "WITH RECURSIVE ended (id) AS (VALUES (?) UNION SELECT replaces FROM changes"
            " JOIN ended ON preference = ended.id JOIN preferences ON preferences.id = replaces"
            " WHERE state = 'waiting' AND NOT edited) DELETE FROM preferences WHERE id IN ended",
            (replaces,),
        )
    else:
        conn.execute(
            "UPDATE layers SET text = ?, edited = 0, diary = ? WHERE name = ?",
            (after, diary, subject),
        )


def _drop(conn: sqlite3.Connection, change: int) -> None:
    """Its preference goes with it, unless the person edited that or another change holds it."""
    # The row may go with its preference, and the question's words then cover too much.
    conn.execute(
        "UPDATE questions SET text = '' WHERE id = (SELECT question FROM changes WHERE id = ?)",
        (change,),
    )
    conn.execute("UPDATE changes SET state = 'dropped' WHERE id = ?", (change,))
    rows = conn.execute(
        "SELECT id FROM preferences WHERE id = (SELECT preference FROM changes WHERE id = ?)"
        " AND NOT edited AND NOT EXISTS"
        " (SELECT 1 FROM changes WHERE preference = preferences.id AND state != 'dropped')",
        (change,),
    )
    for (preference,) in rows.fetchall():
        refuse(conn, preference)


def _find(conn: sqlite3.Connection, reference: str) -> tuple[int, list[int]]:
    """The question and the waiting changes that an id such as q3 or q3.12 names."""
    whole, dot, part = reference.strip().partition(".")
    question = find_row(conn, "q", whole)
    query = "SELECT id FROM changes WHERE question = ? AND state = 'waiting' ORDER BY id"
    changes = [n for (n,) in conn.execute(query, (question,)) if not dot or str(n) == part]
    if not changes:
        raise BadInputError(
            f'cannot find the waiting change "{reference}". Take its id from `questions list`.'
        ).coded("observed_gone")
    return question, changes


def _text(
    conn: sqlite3.Connection, words: Templates, question: int, changes: Sequence[Change]
) -> str:
    """The stored words, if they were written for just these changes as they now stand."""
    text, fitting, total = conn.execute(
        "SELECT text, total(changes.diary = questions.diary), count(*) FROM questions"
        " JOIN changes ON question = questions.id WHERE questions.id = ?",
        (question,),
    ).fetchone()
    if text and fitting == total == len(changes):
        return str(text)
    if len(changes) > 1:
        return words.say("distill_question")
    return plain_question(words, changes[0].subject, changes[0].before, changes[0].after)


def _changes(conn: sqlite3.Connection, where: str, value: int) -> tuple[Change, ...]:
    rows = conn.execute(f"{_CHANGES} WHERE {where}", (value,))
    return tuple(
        Change(
            subject,
            before,
            after,
            state,
            date.fromisoformat(day),
            f"q{question}.{number}" if state == "waiting" else None,
        )
        for number, question, subject, before, after, state, day in rows
    )
