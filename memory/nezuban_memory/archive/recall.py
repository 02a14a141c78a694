"""Read the latest turns back, as summaries (L1) or word for word (L2)."""

import sqlite3
from collections.abc import Iterator
from typing import Literal

import msgspec
from msgspec.structs import replace

from nezuban_memory.archive.schema import open_archive
from nezuban_memory.archive.scope import EVERYTHING, Scope, scope_sql
from nezuban_memory.archive.turns import IS_AUTOMATIC, Message, Turn, find_turn, load_turn
from nezuban_memory.budget import shorten, units
from nezuban_memory.errors import BadInputError
from nezuban_memory.folder import MemoryFolder

Level = Literal["l1", "l2"]

BUDGET = 20_000  # under the 30,000 characters that Claude Code keeps of a command's output
_LABEL_ROOM = 40
MOST_AUTOMATIC = 3  # a task that ticks each minute would crowd the person out
_IS_AUTOMATIC = f"SELECT {IS_AUTOMATIC} FROM turns WHERE id = ?"  # noqa: S608


class Recalled(msgspec.Struct, frozen=True):
    """A page of turns, oldest first.

    `more` is the command for the page before it, and `before` the id to pass for that. `cut` says
    that one turn alone was over the budget, and has lost the middle of its messages.
    """

    level: Level
    turns: tuple[Turn, ...]
    before: str | None = None
    more: str | None = None
    cut: bool = False


def recent_turns(folder: MemoryFolder, count: int, session: str | None = None) -> list[Turn]:
    """The latest turns, whole and newest first: of all sessions, or of one and its predecessors.

    Of the automatic ones, only the last few are among them.
    """
    if not folder.archive.exists():
        return []
    with open_archive(folder, reading=True) as conn:
        scopes = [EVERYTHING] if session is None else map(Scope, _lineage(conn, session))
        numbers = [number for scope in scopes for number in _recent(conn, scope, count)]
        return [load_turn(conn, number, folder.zone) for number in numbers[:count]]


def recall(  # noqa: PLR0913 - one argument for each option of the command
    folder: MemoryFolder,
    scope: Scope = EVERYTHING,
    *,
    level: Level = "l1",
    last: int | None = None,
    before: str | None = None,
    budget: int = BUDGET,
) -> Recalled:
    """The newest turns in scope that fit the budget: at most `last`, and earlier than `before`."""
    if budget < 1 or (last is not None and last < 1):
        raise BadInputError("cannot recall: the count or the budget is under 1. Raise it.")
    turns: list[Turn] = []
    room = budget
    more = False
    with open_archive(folder, reading=True) as conn:
        for number in _newest(conn, scope, before):
            turn = load_turn(conn, number, folder.zone, words=level == "l2")
            texts = [message.text for message in turn.messages] or [turn.summary]
            cost = sum(units(text) + _LABEL_ROOM for text in texts)
            cost += (units(turn.session) + _LABEL_ROOM) * (
                not turns or turns[-1].session != turn.session
            )
            if turns and (cost > room or len(turns) == last):
                more = True
                break
            turns.append(turn)
            room -= cost
    cut = room < 0 and level == "l2"
    if cut:
        turns = [_shortened(turns[0], budget)]
    oldest = turns[-1].id if more else None
    command = _command(folder, scope, level, last, oldest) if oldest else None
    return Recalled(level, tuple(reversed(turns)), oldest, command, cut)


def _lineage(conn: sqlite3.Connection, session: str) -> list[str]:
    predecessors = dict(conn.execute("SELECT name, predecessor FROM sessions"))
    names = []
    while session in predecessors:
        names.append(session)
        session = predecessors.pop(session)
    return names


def _recent(conn: sqlite3.Connection, scope: Scope, count: int) -> Iterator[int]:
    automatic = 0
    for number in _newest(conn, scope, None):
        (is_automatic,) = conn.execute(_IS_AUTOMATIC, (number,)).fetchone()
        automatic += is_automatic
        if not is_automatic or automatic <= MOST_AUTOMATIC:
            yield number
            if not (count := count - 1):
                return


def _newest(conn: sqlite3.Connection, scope: Scope, before: str | None) -> Iterator[int]:
    where, values = scope_sql(conn, scope)
    if scope.session is None:
        where += " AND NOT (SELECT subagent FROM sessions WHERE sessions.id = turns.session)"
    if before is not None:
        where += " AND (position, id) < (SELECT position, id FROM turns WHERE id = ?)"
        values.append(find_turn(conn, before))
    rows = conn.execute(
        f"SELECT id FROM turns WHERE spoken AND {where} ORDER BY position DESC, id DESC",  # noqa: S608
        values,
    )
    return (number for (number,) in rows)


def _shortened(turn: Turn, budget: int) -> Turn:
    messages = turn.messages
    if len(messages) * _LABEL_ROOM * 4 > budget:
        messages = messages[:1] + messages[1:][-1:]
    room = budget // len(messages) - _LABEL_ROOM
    return replace(turn, messages=tuple(Message(m.role, shorten(m.text, room)) for m in messages))


def _command(folder: MemoryFolder, scope: Scope, level: str, last: int | None, before: str) -> str:
    # No --until: the turn in --before already lies within it.
    options = {
        "--level": level,
        "--session": scope.session,
        "--since": scope.since and scope.since.isoformat(),
        "--last": last,
        "--before": before,
    }
    words = [str(word) for pair in options.items() if pair[1] for word in pair]
    return folder.command_line("recall", *words)
