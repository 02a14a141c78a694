"""Judge the note that an agent left in the inbox, and turn it into a stratum."""

import itertools
import re
import unicodedata
from datetime import UTC, datetime
from enum import Enum
from pathlib import Path
from typing import Literal

from nezuban_memory.budget import one_line
from nezuban_memory.carry.numbering import number_note
from nezuban_memory.dates import parse_date
from nezuban_memory.errors import MemoryFaultError
from nezuban_memory.files import (
    as_text,
    numbered_names,
    read_bytes,
    read_text,
    sync,
    write_new,
)
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.limits import NOTE
from nezuban_memory.masking import mask
from nezuban_memory.prompts.templates import FLUSH_KEYS, LANGUAGES, built_in, load_templates
from nezuban_memory.saving.substance import (
    bare_phrase,
    body_of,
    is_binary,
    is_placeholder,
    worded_lines,
)
from nezuban_memory.strata.bullets import without_labels, without_lines
from nezuban_memory.strata.files import strata_lock
from nezuban_memory.strata.front_matter import (
    Fields,
    header_lines,
    other_lines,
    parse_header,
    split_header,
    text_field,
    without_carry_fields,
)
from nezuban_memory.strata.sections import (
    HEADINGS,
    first_heading,
    has_words,
    rows_of,
    without_hints,
)

_DATE = re.compile(r"^date[ \t]*[:：].*\n(?![ \t-])", re.MULTILINE | re.IGNORECASE)
_OUR_FIELDS = re.compile(r"^(?=(?:date|saved|mark)[ \t]*[:：])", re.MULTILINE | re.IGNORECASE)
_QUOTED = re.compile(r'"([^"]*)"|“([^”]*)”|「([^」]*)」|[(（]([^)）]*)[)）]')
_TITLE_LENGTH = 60
_LONGEST_HEADING = 200
_LONGEST_DATE = len("2026-07-16T04:00:00+09:00")


class NoteKind(Enum):
    """What the inbox holds.

    A file that is empty, binary, or only headings and placeholders is ABSENT: it saves nothing,
    and does not say that nothing is unsaved.
    """

    ABSENT = "absent"
    NOTHING = "nothing"
    TEXT = "text"


def says_nothing(reply: str) -> bool:
    """Whether the text is just NOTHING or 不要, give or take case, emphasis and a full stop."""
    bare = unicodedata.normalize("NFKC", reply).strip(" \t\r\n\ufeff*_`#>-\"'“”「」.。!")
    return bare.casefold() in {"nothing", "不要"}


def inspect_note(note: Path) -> NoteKind:
    folder = MemoryFolder(note.parent.parent, "", zone=UTC)  # only to find its prompts.toml
    return _kind(folder, _text(_data(note), note))


def store_note(
    folder: MemoryFolder,
    note: Path,
    now: datetime,
    mark: Literal["partial", "late"] | None = None,
) -> Path | None:
    """Move a note into the strata, and return the stratum, or None if it had nothing to keep.

    The stratum is on disk before the note is removed, and is found again by its name, so a call
    that was killed at any point can be repeated. A note without content is moved to restarts/.
    """
    with strata_lock(folder):
        while note.is_file():
            data = _data(note)
            text = _text(data, note)
            kind, stratum = _kind(folder, text), None
            if kind is NoteKind.TEXT or _has_own_fields(folder, text):
                stratum = _keep(folder, note.stem, mask(text), now.astimezone(folder.zone), mark)
            elif not says_nothing(text):
                _set_aside(folder, note.stem, data)
            if _data(note) == data:  # otherwise the agent wrote on meanwhile
                _remove(note)
                return stratum
        return next(reversed(_stored(folder, note.stem)), None)


def _data(note: Path) -> bytes:
    return read_bytes(note, NOTE) if note.is_file() else b""


def _text(data: bytes, note: Path) -> str:
    """Binary bytes have no text."""
    text = as_text(data)
    if is_binary(text):
        return ""
    parse_header(split_header(mask(text))[0], note)  # a stratum must be within YAML's limits
    return text


def _kind(folder: MemoryFolder, text: str) -> NoteKind:
    body = body_of(text)
    prompted = _prompted(folder) if body else set()
    lines = []
    for line in worded_lines(body):
        if bare_phrase(line) not in prompted:
            if not (says_nothing(line) or is_placeholder(line)):
                return NoteKind.TEXT
            lines.append(line)
    # With no other line, the word may stand as a heading.
    nothing = all(map(says_nothing, lines)) if lines else any(map(says_nothing, body.split("\n")))
    return NoteKind.NOTHING if nothing else NoteKind.ABSENT


def _prompted(folder: MemoryFolder) -> set[str]:
    """The headings, asides and hints of the prompts, which a model may copy and not fill in."""
    phrases = []
    for texts in (load_templates(folder).texts, *map(built_in, LANGUAGES)):
        phrases += [texts[f"hint_{key}"] for key in HEADINGS]
        phrases += ["".join(found) for key in FLUSH_KEYS for found in _QUOTED.findall(texts[key])]
    return {bare_phrase(phrase) for phrase in phrases if not says_nothing(phrase)}


def _has_own_fields(folder: MemoryFolder, text: str) -> bool:
    """Front matter alone is no save, but a field such as `summary` is still worth a stratum."""
    return _kind(folder, other_lines(split_header(text)[0])) is NoteKind.TEXT


def _set_aside(folder: MemoryFolder, stem: str, data: bytes) -> None:
    """A title or a comment may still tell something. The format's own headings do not."""
    text = as_text(data)
    if not has_words(text):
        return
    masked = mask(text)
    kept, stem = data if masked == text else masked.encode(errors="replace"), f"{stem}-hollow"
    earlier = itertools.takewhile(Path.is_file, numbered_names(folder.restarts, stem, ".md"))
    if kept not in map(read_bytes, earlier):
        write_new(folder.restarts, stem, ".md", kept)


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
