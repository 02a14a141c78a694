"""Erase turns for good, and let old detail expire.

An erased entry keeps the hash of its identity, so reading its transcript again adds nothing.
"""

import bisect
import json
import os
import sqlite3
import time
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import msgspec

from nezuban_memory.archive.erasures import add_erasures, erasure_of
from nezuban_memory.archive.schema import open_archive
from nezuban_memory.archive.scope import EVERYTHING, Scope, scope_sql
from nezuban_memory.archive.text_index import drop_diary
from nezuban_memory.archive.tool_index import drop_tools
from nezuban_memory.archive.turns import find_turn, load_messages
from nezuban_memory.carry.reading import read_carried
from nezuban_memory.database import transaction
from nezuban_memory.distillation.forgetting import Derived, KnownTurn, forget_derived
from nezuban_memory.distillation.lock import sole_run
from nezuban_memory.errors import BadInputError
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.forgetting.copies import Phrases, agents_copies
from nezuban_memory.forgetting.quotes import quoting_changes
from nezuban_memory.lookup.indexes import refresh_strata
from nezuban_memory.transcripts.attached import attached_names, replace_references

_CHOSEN = "(SELECT value FROM json_each(?1))"


class Forgotten(msgspec.Struct, frozen=True):
    """How many turns were erased, and the paths that may still hold their text.

    `files` are saved briefings, drafts and notes; `transcripts` are the agents' own. `carried`
    holds the ids of carried lines, open or closed, that quote them. `attachments` are the photos
    and files that were sent in them, and are deleted with them.
    """

    turns: int
    strata: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    backups: tuple[str, ...] = ()
    transcripts: tuple[str, ...] = ()
    derived: Derived = Derived()
    carried: tuple[str, ...] = ()
    attachments: tuple[str, ...] = ()


def forget(
    folder: MemoryFolder,
    scope: Scope = EVERYTHING,
    *,
    turns: Sequence[str] = (),
    dry_run: bool = False,
    elsewhere: Sequence[Path] = (),
) -> Forgotten:
    """Erase the named turns, or all turns of a session or span. `dry_run` only reports.

    `elsewhere` are files outside the folder to look through for copies.
    """
    if bool(turns) == (scope != EVERYTHING):
        raise BadInputError(
            "cannot forget: it is not clear what. Name turns, or else a session or a span."
        )
    with sole_run(folder, "forget"), open_archive(folder) as conn:
        refresh_strata(conn, folder)
        with transaction(conn):
            where, values = scope_sql(conn, scope)
            numbers = [find_turn(conn, turn) for turn in turns] or [
                number
                for (number,) in conn.execute(
                    f"SELECT id FROM turns WHERE NOT forgotten AND {where}",  # noqa: S608
                    values,
                )
            ]
            if not numbers:
                return Forgotten(0)
            rows = conn.execute(
                f"SELECT id, opening, time FROM turns WHERE id IN {_CHOSEN}",  # noqa: S608
                (json.dumps(numbers),),
            )
            known = [KnownTurn(*row) for row in rows]
            report = _report(conn, folder, numbers, elsewhere)
            # First, so that a kill leaves turns to be distilled again, and never their traces.
            derived = forget_derived(folder, known, dry_run=dry_run)
            report = msgspec.structs.replace(report, derived=derived)
            if dry_run:
                return report
            [(newest,)] = conn.execute("SELECT max(time) FROM entries")  # the clock may be set back
            add_erasures(folder, [erasure_of(conn, numbers, max(newest or 0, time.time()))])
            for path in report.attachments:
                Path(path).unlink(missing_ok=True)
            _erase(conn, numbers)
            folder.work_state.unlink(missing_ok=True)  # or the next briefing could quote a turn
        conn.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    return report


def expire_detail(folder: MemoryFolder, before: datetime) -> int:
    """Erase the detail (L3) that is older than `before`, and count it. The words stay."""
    with open_archive(folder) as conn, transaction(conn):
        count = conn.execute(
            "UPDATE entries SET body = NULL WHERE layer = 3 AND time < ? AND body NOTNULL",
            (before.timestamp(),),
        ).rowcount
        if count:
            drop_tools(conn)
    return count


def _erase(conn: sqlite3.Connection, numbers: list[int]) -> None:
    for statement in (
        # Later briefings and recalled text may quote it. They are copies, so they all go.
        (
            "UPDATE entries SET body = NULL WHERE ours"
            " AND time >= (SELECT min(time) FROM turns WHERE id IN {})"
        ),
        "UPDATE entries SET body = NULL, name = '' WHERE turn IN {}",
        "UPDATE turns SET forgotten = 1, spoken = 0, tools = 0, summary = '' WHERE id IN {}",
        "DELETE FROM word_index WHERE rowid IN {}",
    ):
        conn.execute(statement.format(_CHOSEN), (json.dumps(numbers),))
    drop_diary(conn)
    # A delete only masks a row's terms. Merging the index removes them.
    conn.execute("INSERT INTO word_index (word_index) VALUES ('optimize')")
    drop_tools(conn)


def _report(
    conn: sqlite3.Connection, folder: MemoryFolder, numbers: list[int], elsewhere: Sequence[Path]
) -> Forgotten:
    rows = conn.execute(
        "SELECT time, spoken, transcript FROM turns JOIN sessions ON sessions.id = session"  # noqa: S608
        f" WHERE turns.id IN {_CHOSEN}",
        (json.dumps(numbers),),
    ).fetchall()
    messages = [message for number in numbers for message in load_messages(conn, number)]
    sent = [name for m in messages if m.role == "person" for name in attached_names(m.text)]
    # By its name alone, since the path of every attachment begins alike.
    said = [replace_references(message.text, str) for message in messages]
    phrases, times = Phrases(said), [row[0] for row in rows]
    saved = (
        path for place in (folder.restarts, folder.drafts, folder.inbox) for path in place.glob("*")
    )
    backups = conn.execute("SELECT path FROM backups WHERE last_turn >= ?", (min(numbers),))
    quoting = quoting_changes(read_carried(replace(folder, carry=True)), said)
    strata = _strata(conn, times, phrases) | {each.stratum for each in quoting}
    return Forgotten(
        turns=sum(spoken for _, spoken, _ in rows),
        strata=_existing([folder.strata / name for name in strata]),
        carried=tuple(dict.fromkeys(change.id for change in quoting)),
        attachments=_existing([path for name in sent for path in folder.attachment_copies(name)]),
        files=_existing(list(phrases.files_among([*saved, *elsewhere]))),
        backups=_existing([Path(os.fsdecode(path)) for (path,) in backups]),
        transcripts=_existing(agents_copies(conn, (row[2] for row in rows), phrases, min(times))),
    )


def _strata(conn: sqlite3.Connection, times: list[float], phrases: Phrases) -> set[str]:
    """Those that quote a line, and the first after each turn, which may tell it in other words."""
    strata = conn.execute(
        "SELECT time, name, body FROM strata WHERE kind = 'stratum' ORDER BY time"
    ).fetchall()
    saved = [at for at, _, _ in strata]
    following = {bisect.bisect_left(saved, at) for at in times}
    return {
        name
        for place, (_, name, body) in enumerate(strata)
        if place in following or phrases.are_in(body)
    }


def _existing(paths: list[Path]) -> tuple[str, ...]:
    return tuple(sorted(str(path) for path in set(paths) if path.exists()))
