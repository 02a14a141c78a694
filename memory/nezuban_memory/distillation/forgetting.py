"""Erase what was derived from turns that are being forgotten, and name what must stay."""

import sqlite3
from collections.abc import Sequence

from msgspec import Struct

from nezuban_memory.distillation.schema import open_profile, profile_path
from nezuban_memory.folder import MemoryFolder


class KnownTurn(Struct, frozen=True):
    """A turn as distillation knows it: by its id, and the hash of its opening."""

    id: int
    opening: int
    time: float


class Derived(Struct, frozen=True):
    """`diaries` and `preferences` are erased. The `kept_` ones stay, and may still tell of it."""

    diaries: tuple[str, ...] = ()
    preferences: tuple[str, ...] = ()
    kept_preferences: tuple[str, ...] = ()
    kept_layers: tuple[str, ...] = ()


def forget_derived(folder: MemoryFolder, turns: Sequence[KnownTurn], *, dry_run: bool) -> Derived:
    """The rest of each turn's day is distilled again."""
    if not profile_path(folder).exists():
        return Derived()
    with open_profile(folder) as conn:
        conn.execute("BEGIN IMMEDIATE")
        derived = _erase_days(conn, turns)
        since = min(turn.time for turn in turns)
        conn.execute("DELETE FROM steps")
        conn.execute("DELETE FROM traces WHERE time >= ?", (since,))
        conn.execute("DELETE FROM moods WHERE time >= ?", (since,))
        conn.execute("UPDATE rolling_summary SET text = '' WHERE through >= ?", (since,))
        if not dry_run:  # else closing takes it all back
            # A delete only masks a row's terms. Merging the index removes them.
            conn.execute("INSERT INTO preference_index (preference_index) VALUES ('optimize')")
            conn.commit()
            conn.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    return derived


def _erase_days(conn: sqlite3.Connection, turns: Sequence[KnownTurn]) -> Derived:
    query = "SELECT diary FROM chunk_turns JOIN chunks ON id = chunk WHERE turn = ? AND opening = ?"
    rows = (row for turn in turns for row in conn.execute(query, (turn.id, turn.opening)))
    diaries = sorted({diary for (diary,) in rows})
    if not diaries:
        return Derived()
    query = "SELECT preference FROM evidence JOIN chunks ON id = chunk WHERE diary = ?"
    touched = sorted({number for diary in diaries for (number,) in conn.execute(query, (diary,))})
    # Each text of a layer grew out of the one before, so all later ones go from its history.
    conn.execute("DELETE FROM changes WHERE preference ISNULL AND diary >= ?", diaries[:1])
    # Without its question, a reversal would stand beside the preference that it ends.
    conn.executemany(
        "DELETE FROM preferences WHERE NOT edited AND id IN (SELECT preference FROM changes"
        " WHERE diary = ? AND state = 'waiting')",
        [(diary,) for diary in diaries],
    )
    conn.executemany("DELETE FROM diaries WHERE id = ?", [(diary,) for diary in diaries])
    conn.execute(
        "DELETE FROM preferences WHERE NOT edited AND id NOT IN (SELECT preference FROM evidence)"
        " OR waiting AND id NOT IN (SELECT preference FROM changes WHERE preference NOTNULL)"
    )
    kept = {n for n in touched if conn.execute(_EXISTS, (n,)).fetchone()}
    layers = conn.execute("SELECT name FROM layers WHERE text != '' AND diary >= ?", diaries[:1])
    return Derived(
        tuple(f"d{diary}" for diary in diaries),
        tuple(f"p{number}" for number in touched if number not in kept),
        tuple(f"p{number}" for number in touched if number in kept),
        tuple(name for (name,) in layers),
    )


_EXISTS = "SELECT 1 FROM preferences WHERE id = ?"
