"""Show one turn with all its detail (L3), a stratum, a carried line, or a ledger or diary entry.

Each kind's reader is imported when that kind is asked for, since imports are most of the time.
"""

import itertools
import re
import sqlite3
from collections.abc import Iterable, Iterator
from datetime import datetime, time, timedelta
from pathlib import Path

import msgspec

from nezuban_memory.archive.recall import BUDGET
from nezuban_memory.archive.schema import open_archive
from nezuban_memory.archive.scope import parse_period
from nezuban_memory.archive.turns import find_turn, load_turn, turn_number, unpack
from nezuban_memory.errors import BadInputError
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.strata.files import stratum_files

_LABEL_ROOM = 40
_DAYS_BACK = 366


class Part(msgspec.Struct, frozen=True):
    """An entry, or as much of it as the page holds. `name` is a tool's, or a stratum's title."""

    kind: str
    name: str
    text: str


class Detail(msgspec.Struct, frozen=True):
    """A page of a turn or stratum.

    `more` is the command for the next page. `expired` counts entries whose text was removed, and
    `also` holds the ids of other turns that began in the minute that was asked for.
    """

    id: str
    session: str | None
    time: datetime
    parts: tuple[Part, ...]
    page: int = 1
    pages: int = 1
    more: str | None = None
    expired: int = 0
    also: tuple[str, ...] = ()


def detail(folder: MemoryFolder, reference: str, now: datetime, *, budget: int = BUDGET) -> Detail:
    """Look up a turn's id, a time, a stratum's file name or another id: m3, d3 or c3.

    `t12/2` is the second page of t12.
    """
    paged = re.fullmatch(r"([^/]+|references/.+)/(\d{1,6})", reference.strip())
    name, page = (paged[1], int(paged[2])) if paged else (reference.strip(), 1)
    return _page(folder, *_look_up(folder, name, now), page, budget)


def matching_page(
    folder: MemoryFolder, name: str, now: datetime, query: str, excerpt: str = ""
) -> Detail:
    """The page that holds the `excerpt` of a hit, or else the most of the `query`."""
    from nezuban_memory.controls import without_controls
    from nezuban_memory.lookup.matches import best_text

    head, parts = _look_up(folder, name.strip(), now)
    pages = itertools.groupby(_numbered(parts, BUDGET), key=lambda pair: pair[0])
    texts = [
        " ".join(without_controls(" ".join(part.text for _, part in page)).split())
        for _, page in pages
    ] or [""]
    holding = (place for place, text in enumerate(texts) if excerpt and excerpt in text)
    place = next(holding, None)
    return _page(
        folder, head, parts, 1 + (best_text(texts, query) if place is None else place), BUDGET
    )


def _look_up(folder: MemoryFolder, name: str, now: datetime) -> tuple[Detail, list[Part]]:
    if re.fullmatch(r"m\d+|references/.+", name):
        from nezuban_memory.ledger.texts import ledger_texts

        for text in ledger_texts(folder, now=now):
            if text.id == name:
                return Detail(name, None, text.time, ()), [Part("ledger", text.title, text.body)]
    if re.fullmatch(r"[cC]\d+", name):
        return _carried_line(folder, name)
    if re.fullmatch(r"m\d+", name):
        raise BadInputError(f"cannot show {name}: no confirmed entry has that id. Search again.")
    if re.fullmatch(r"d\d+", name):
        from nezuban_memory.distillation.diary import read_entry

        entry = read_entry(folder, name)
        return Detail(entry.id, None, entry.time, ()), [Part("diary", "", entry.text)]
    for path in stratum_files(folder):
        if name in {path.name, str(path)} or (name == path.stem and turn_number(name) is None):
            return _stratum(folder, path)
    with open_archive(folder, reading=True) as conn:
        if re.search(r"\d[:：]\d", name):
            number, *others = _turns_at(conn, name, now.astimezone(folder.zone))
        else:
            number, others = find_turn(conn, name), []
        turn = load_turn(conn, number, folder.zone, words=False)
        (expired,) = conn.execute(
            "SELECT count(*) FROM entries WHERE turn = ? AND body ISNULL", (number,)
        ).fetchone()
        also = tuple(f"t{other}" for other in others)
        head = Detail(turn.id, turn.session, turn.time, (), expired=expired, also=also)
        return head, list(_parts(conn, number))


def _stratum(folder: MemoryFolder, path: Path) -> tuple[Detail, list[Part]]:
    from nezuban_memory.masking import mask
    from nezuban_memory.strata.reading import read_stratum

    stratum = read_stratum(folder, path)
    parts = [Part("stratum", mask(stratum.title), mask(stratum.body))]
    return Detail(path.name, None, stratum.saved, ()), parts


def _carried_line(folder: MemoryFolder, name: str) -> tuple[Detail, list[Part]]:
    """Its text, its closing if it has one, and the strata that have touched it."""
    from nezuban_memory.carry.reading import find_line, read_carried

    carried = read_carried(folder)
    line = find_line(folder, carried, name)
    parts = [Part("carried", line.kind, line.text)]
    if line.closed:
        parts.append(Part("closed", str(line.closed.date), line.closed.why or "(no reason given)"))
    history = (f"{c.date} {c.action}: {c.stratum}" for c in carried.changes if c.id == line.id)
    parts.append(Part("history", "", "\n".join(history)))
    return Detail(line.id, None, datetime.combine(line.date, time(), folder.zone), ()), parts


def _turns_at(conn: sqlite3.Connection, written: str, now: datetime) -> list[int]:
    """The turns that began in that minute, or the one that was running, on the latest such day."""
    start, end = parse_period(written, now)
    undated = re.match(r"\d\d?[:：]", written)
    for days in range(_DAYS_BACK if undated else 1):
        span = [(edge - timedelta(days)).timestamp() for edge in (start, end)]
        rows = (
            conn.execute(
                "SELECT id FROM turns WHERE spoken AND time >= ? AND time < ? ORDER BY time, id",
                span,
            ).fetchall()
            or conn.execute(
                "SELECT turn FROM entries WHERE time >= ?1 AND kind != 'system' AND turn ="
                " (SELECT id FROM turns WHERE spoken AND time < ?1 ORDER BY time DESC) LIMIT 1",
                span[:1],
            ).fetchall()
        )
        if rows:
            return [number for (number,) in rows]
    raise BadInputError(
        f'cannot find a turn at "{written}": none began or was running then. '
        "Take a time or an id from recall."
    )


def _parts(conn: sqlite3.Connection, turn: int) -> Iterator[Part]:
    for kind, name, body in conn.execute(
        # System text last: a session's first turn has pages of it.
        "SELECT kind, name, body FROM entries WHERE turn = ? AND body NOTNULL"
        " ORDER BY kind = 'system', id",
        (turn,),
    ):
        text = unpack(body)
        if kind == "image" and text.startswith("data:"):
            text = f"({text[5:60].partition(';')[0]}, {len(text) * 3 // 4} bytes; export has it)"
        yield Part(kind, name, text)


def _page(
    folder: MemoryFolder, head: Detail, parts: Iterable[Part], wanted: int, budget: int
) -> Detail:
    pages = 1
    shown = []
    for pages, part in _numbered(parts, max(budget, _LABEL_ROOM * 4)):
        if pages == wanted:
            shown.append(part)
    if not 1 <= wanted <= pages:
        raise BadInputError(
            f"cannot show page {wanted} of {head.id}: it has {pages}. Ask for {head.id}/{pages}."
        ).coded("detail_page", pages=pages)
    more = folder.command_line("detail", f"{head.id}/{wanted + 1}") if wanted < pages else None
    return msgspec.structs.replace(head, parts=tuple(shown), page=wanted, pages=pages, more=more)


def _numbered(parts: Iterable[Part], budget: int) -> Iterator[tuple[int, Part]]:
    """Each part with its page. A long one is split, at the end of a line or word if one is near."""
    page, room = 1, budget
    for part in parts:
        start = 0
        while start < len(part.text):
            if room < _LABEL_ROOM * 2:
                page, room = page + 1, budget
            end = start + room - _LABEL_ROOM
            if end < len(part.text):
                near = max(start, end - 500)
                end = (
                    part.text.rfind("\n", near, end) + 1
                    or part.text.rfind(" ", near, end) + 1
                    or end
                )
            piece = part.text[start:end]
            yield page, Part(part.kind, part.name, piece)
            room = 0 if end < len(part.text) else room - len(piece) - _LABEL_ROOM
            start = end
