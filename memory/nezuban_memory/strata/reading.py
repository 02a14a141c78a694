"""Read strata from their files, which are the truth."""

import datetime as dt
import re
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec.structs import replace

from nezuban_memory.dates import parse_date
from nezuban_memory.errors import MemoryFaultError
from nezuban_memory.files import read_text
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.limits import STRATUM
from nezuban_memory.masking import mask
from nezuban_memory.prompts.templates import load_templates
from nezuban_memory.strata.bullets import without_labels
from nezuban_memory.strata.files import find_name, stratum_files
from nezuban_memory.strata.front_matter import (
    Fields,
    other_lines,
    parse_header,
    parse_tags,
    split_header,
    text_field,
)
from nezuban_memory.strata.sections import HEADINGS, first_heading, without_hints


class Stratum(msgspec.Struct, frozen=True):
    """One note. `saved` orders a day's notes; `mark` says what is unusual about it.

    That is "partial", "late" or "rescue", or "carry" for a person's change to the carried lines.
    """

    date: dt.date
    title: str
    tags: tuple[str, ...]
    path: Path
    body: str
    saved: dt.datetime
    mark: str


def get_stratum(folder: MemoryFolder, name: str) -> Stratum:
    """One stratum by `find_name`, with its secrets masked."""
    name = find_name([path.name for path in stratum_files(folder)], name)
    stratum = read_stratum(folder, folder.strata / name)
    tags = tuple(map(mask, stratum.tags))
    return replace(stratum, title=mask(stratum.title), tags=tags, body=mask(stratum.body))


def read_stratum(folder: MemoryFolder, path: Path) -> Stratum:
    return read_parts(folder, path)[0]


def read_parts(folder: MemoryFolder, path: Path) -> tuple[Stratum, Fields, str]:
    """The stratum, its header's fields, and its body with the labels of its carried lines."""
    if not path.is_file():
        raise MemoryFaultError(
            f"cannot read {path}: it is no file. Remove it or mend the link."
        ).coded("stratum_unreadable", file=path.name)
    header, body = split_header(read_text(path, STRATUM))
    fields = parse_header(header, path)
    modified = dt.datetime.fromtimestamp(path.stat().st_mtime, folder.zone)
    day = parse_date(text_field(fields, "date")) or parse_date(path.stem) or modified.date()
    if "※" in body:
        stored = "saved" in fields or "carry_order" in fields
        body = without_hints(body, template_hints(folder), foreign=not stored)
    stratum = Stratum(
        date=day,
        title=text_field(fields, "title") or first_heading(body) or path.stem,
        tags=parse_tags(fields.get("tags", "")),
        path=path,
        body=without_labels(f"{other_lines(header)}\n{body}").strip(),
        saved=_moment(day, text_field(fields, "saved") or _named_time(path, folder.zone), modified),
        mark=text_field(fields, "mark"),
    )
    return stratum, fields, body


def template_hints(folder: MemoryFolder) -> list[str]:
    """The hints under the template's headings, as this resident words them."""
    words = load_templates(folder)
    return [words.say(f"hint_{key}") for key in HEADINGS]


def why_unreadable(folder: MemoryFolder, name: str) -> str:
    """The cause and the next step, for a file that a scan has named."""
    path = folder.strata / name
    if "\ufffd" in name:
        return f"cannot read {path}: its name is not UTF-8. Rename it."
    try:
        read_stratum(folder, path)
    except MemoryFaultError as error:
        return str(error)
    except OSError as error:
        return f"cannot read {path}: {error.strerror}. Check its permissions."
    return f"cannot read {path}: it was being changed. Try again."


def _named_time(path: Path, zone: dt.tzinfo) -> str:
    """Release 0.1.0 kept the time of a stratum that a person wrote only in its name."""
    with suppress(ValueError):
        if found := re.fullmatch(r"(\d{8}-\d{6})(?:-\d+)?", path.stem):
            return dt.datetime.strptime(found[1], "%Y%m%d-%H%M%S").replace(tzinfo=zone).isoformat()
    return ""


def _moment(day: dt.date, stamp: str, modified: dt.datetime) -> dt.datetime:
    """The best known time within the stratum's day."""
    with suppress(ValueError):
        saved = dt.datetime.fromisoformat(stamp)
        if saved.tzinfo and saved.date() == day:
            return saved
    if modified.date() == day:
        return modified
    return dt.datetime.combine(day, dt.time(), modified.tzinfo)
