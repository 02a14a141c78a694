"""Search strata, carried lines, ledger, diary and archive, in English and Japanese."""

import sqlite3
from datetime import datetime, tzinfo
from typing import Literal

import msgspec

from nezuban_memory.archive.schema import open_archive
from nezuban_memory.archive.scope import EVERYTHING, Scope
from nezuban_memory.archive.terms import query_terms
from nezuban_memory.archive.tool_index import refresh_tools
from nezuban_memory.archive.turns import load_turn, moment, unpack
from nezuban_memory.distillation.diary import refresh_diary
from nezuban_memory.errors import BadInputError
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.ledger.texts import refresh_ledger
from nezuban_memory.lookup.indexes import (
    CARRIED_PREFIX,
    refresh_carried,
    refresh_strata,
    split_carried,
)
from nezuban_memory.lookup.postings import (
    CANDIDATES,
    CARRIED,
    DIARY,
    LEDGER,
    STRATA,
    TOOLS,
    TURNS,
    Source,
    count_terms,
    find_postings,
)
from nezuban_memory.lookup.ranking import rank
from nezuban_memory.lookup.snippet import snippet

_MAPPED_BYTES = 1 << 30


class Hit(msgspec.Struct, frozen=True):
    """A find. `id` leads to `detail`; `session` is the agent's own id, and None for a file's.

    `title` is a stratum's or ledger entry's title, a carried line's kind, or a tool's name.
    """

    id: str
    session: str | None
    time: datetime
    text: str
    source: Literal["turn", "stratum", "ledger", "candidate", "diary", "tool", "carried"]
    title: str = ""


def search(  # noqa: PLR0913 - one argument for each option of the command
    folder: MemoryFolder,
    query: str,
    scope: Scope = EVERYTHING,
    *,
    limit: int = 10,
    only: Literal["strata", "archive", "ledger", "diary", "carried"] | None = None,
    tools: bool = False,
    candidates: bool = False,
) -> list[Hit]:
    """The best hits first. The query is text, never syntax.

    `tools` adds tool input and output, and `candidates` what waits in the ledger unconfirmed.
    """
    if limit < 1:
        raise BadInputError(f"cannot search with a limit of {limit}: it is under 1. Raise it.")
    terms = query_terms(query)
    sources: list[Source] = []
    with open_archive(folder, reading=True) as conn:
        if only in {None, "strata"} and scope.session is None:
            refresh_strata(conn, folder)
            sources.append(STRATA)
        if only in {None, "carried"} and scope.session is None and folder.carry:
            refresh_carried(conn, folder)
            sources.append(CARRIED)
        in_ledger = only in {None, "ledger"} and scope.session is None
        if in_ledger and refresh_ledger(conn, folder, candidates=candidates):
            sources += [LEDGER, CANDIDATES] if candidates else [LEDGER]
        if only in {None, "diary"} and scope.session is None and refresh_diary(conn, folder):
            sources.append(DIARY)
        if only in {None, "archive"}:
            sources.append(TURNS)
        if only in {None, "archive"} and tools:
            refresh_tools(conn)
            sources.append(TOOLS)
        conn.execute(f"PRAGMA mmap_size = {_MAPPED_BYTES}")  # scoring reads many scattered pages
        conn.execute("BEGIN")  # one view, whatever is captured or forgotten meanwhile
        ranked = []
        by_index = {source.index: source for source in sources}
        counts = {index: count_terms(conn, source, terms) for index, source in by_index.items()}
        for source in sources:
            postings = find_postings(conn, source, terms, scope, limit, counts=counts[source.index])
            weights = {term: max(rows.values()) for term, rows in postings.scores.items() if rows}
            best = rank(postings, query, folder.zone, limit)
            ranked += [(score, row, source, weights) for score, row in best]
        ranked.sort(key=lambda found: -found[0])
        return [_hit(conn, folder.zone, *found[1:]) for found in ranked[:limit]]


def _hit(
    conn: sqlite3.Connection, zone: tzinfo, row: int, source: Source, weights: dict[str, float]
) -> Hit:
    if source in {STRATA, LEDGER, CANDIDATES, DIARY, CARRIED}:
        kind, name, time, title, body = conn.execute(
            "SELECT kind, name, time, title, body FROM strata WHERE id = -?", (row,)
        ).fetchone()
        if source is CARRIED:
            text, day, why = split_carried(body)
            closing = f"[closed {day}{why and ': '}{why}] " if day else ""
            name, text = name.removeprefix(CARRIED_PREFIX), closing + snippet(text, weights)
            return Hit(name, None, moment(time, zone), text, kind, title)
        return Hit(name, None, moment(time, zone), snippet(body or title, weights), kind, title)
    if source is TOOLS:
        number, name, body = conn.execute(
            "SELECT turn, name, body FROM entries WHERE id = ?", (row,)
        ).fetchone()
        turn = load_turn(conn, number, zone, words=False)
        return Hit(turn.id, turn.session, turn.time, snippet(unpack(body), weights), "tool", name)
    turn = load_turn(conn, row, zone)
    text = "\n".join(message.text for message in turn.messages)
    return Hit(turn.id, turn.session, turn.time, snippet(text, weights), "turn")
