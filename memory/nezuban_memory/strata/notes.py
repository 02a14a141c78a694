"""Judge the note that an agent left in the inbox, and turn it into a stratum."""

import itertools
import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from enum import Enum
from pathlib import Path
from typing import Literal

from nezuban_memory.budget import one_line
from nezuban_memory.carry.bullets import without_labels, without_lines
from nezuban_memory.carry.numbering import number_note
from nezuban_memory.dates import parse_date
from nezuban_memory.errors import MemoryFaultError
from nezuban_memory.files import locked, numbered_names, read_text, sync, write_new
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.limits import NOTE
from nezuban_memory.masking import mask
from nezuban_memory.strata.front_matter import (
    Fields,
    header_lines,
    other_lines,
    parse_header,
    split_header,
    text_field,
    without_carry_fields,
)
from nezuban_memory.strata.sections import first_heading, rows_of, without_hints

_DATE = re.compile(r"^date[ \t]*[:：].*\n(?![ \t-])", re.MULTILINE | re.IGNORECASE)
_OUR_FIELDS = re.compile(r"^(?=(?:date|saved|mark)[ \t]*[:：])", re.MULTILINE | re.IGNORECASE)
_TITLE_LENGTH = 60
_LONGEST_HEADING = 200
_LONGEST_DATE = len("2026-07-16T04:00:00+09:00")


class NoteKind(Enum):
    """What the inbox holds. An empty file is ABSENT: it does not say that nothing is unsaved."""

    ABSENT = "absent"
    NOTHING = "nothing"
    TEXT = "text"


def says_nothing(reply: str) -> bool:
    """Whether the text is just NOTHING or 不要, give or take case, emphasis and a full stop."""
    bare = unicodedata.normalize("NFKC", reply).strip(" \t\r\n\ufeff*_`#>-\"'“”「」.。!")
    return bare.casefold() in {"nothing", "不要"}


def inspect_note(note: Path) -> NoteKind:
    return _kind(_text(note))


def store_note(
    folder: MemoryFolder,
    note: Path,
    now: datetime,
    mark: Literal["partial", "late"] | None = None,
) -> Path | None:
    """Move a note into the strata, and return the stratum, or None if it had nothing to keep.

    The stratum is on disk before the note is removed, and is found again by its name, so a call
    that was killed at any point can be repeated.
    """
    with strata_lock(folder):
        while note.is_file():
            text = _text(note)
            stratum = None
            if _kind(text) is NoteKind.TEXT:
                stratum = _keep(folder, note.stem, mask(text), now.astimezone(folder.zone), mark)
            if _text(note) == text:  # otherwise the agent wrote on meanwhile
                _remove(note)
                return stratum
        return next(reversed(_stored(folder, note.stem)), None)


@contextmanager
def strata_lock(folder: MemoryFolder) -> Iterator[None]:
    """Keep other threads and processes from adding a stratum."""
    folder.create()
    with locked(folder.strata):
        yield


def _text(note: Path) -> str:
    text = read_text(note, NOTE) if note.is_file() else ""
    parse_header(split_header(mask(text))[0], note)  # a stratum must be within YAML's limits
    return text


def _kind(text: str) -> NoteKind:
    if not text.strip():
        return NoteKind.ABSENT
    header, body = split_header(text)
    return NoteKind.NOTHING if says_nothing(body) and not other_lines(header) else NoteKind.TEXT


def _remove(note: Path) -> None:
    try:
        note.unlink(missing_ok=True)
        sync(note.parent)
    except OSError as error:
        raise MemoryFaultError(
            f"cannot remove {note}: {error.strerror}. Check the inbox's permissions."
        ) from error


def _stored(folder: MemoryFolder, stem: str) -> list[Path]:
    return list(itertools.takewhile(Path.is_file, numbered_names(folder.strata, stem, ".md")))


def _keep(folder: MemoryFolder, stem: str, text: str, now: datetime, mark: str | None) -> Path:
    header, body = split_header(text)
    fields = parse_header(header)
    added: Fields = {}
    if "title" not in fields:
        added["title"] = one_line(first_heading(body), _LONGEST_HEADING) or _opening(body) or stem
    if "tags" not in fields:
        added["tags"] = []
    theirs = header_lines(added) if added else ""
    theirs += _OUR_FIELDS.sub("stated_", _DATE.sub("", without_carry_fields(header), count=1))
    body = without_labels(body).strip()
    for path in _stored(folder, stem):
        if without_labels(read_text(path)).endswith(f"{theirs}---\n\n{body}\n"):
            return path
    # A model often does not know the date, so ours counts and its own is kept beside it.
    ours: Fields = {"saved": now.isoformat(timespec="milliseconds")}
    stated = text_field(fields, "date")
    if stated and (parse_date(stated) != now.date() or len(stated) > _LONGEST_DATE):
        ours["stated_date"] = stated
    if mark:
        ours["mark"] = mark
    body, carrying = number_note(folder, body, now)
    text = f"---\ndate: {now.date()}\n{header_lines(ours | carrying)}{theirs}---\n\n{body}\n"
    return write_new(folder.strata, stem, ".md", text)


def _opening(body: str) -> str:
    """Never a carried line, which would be briefed as a title after it was closed."""
    rows = rows_of(without_lines(without_hints(body)))
    lines = (row.text.strip(" \t-*>") for row in rows if not row.opens)
    line = next((line for line in lines if line and not line.startswith(("#", "```"))), "")
    return line if len(line) <= _TITLE_LENGTH else line[: _TITLE_LENGTH - 1] + "…"
