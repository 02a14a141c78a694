"""Strata that a person adds: written from the template, or brought in as they are."""

import os
import re
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from nezuban_memory.carry.editing import keep_ids
from nezuban_memory.carry.numbering import number_note
from nezuban_memory.carry.reading import readable_carried
from nezuban_memory.errors import BadInputError, MemoryFaultError
from nezuban_memory.files import numbered_names, read_bytes, write_new
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.limits import STRATUM
from nezuban_memory.prompts.templates import load_templates
from nezuban_memory.strata.catalog import scan_cards
from nezuban_memory.strata.files import is_stratum_name, strata_lock, summaries_in
from nezuban_memory.strata.front_matter import (
    header_lines,
    other_lines,
    parse_header,
    split_header,
    without_carry_fields,
)
from nezuban_memory.strata.reading import template_hints
from nezuban_memory.strata.sections import HEADINGS, has_words


class Imported(msgspec.Struct, frozen=True):
    """The paths of new strata, how many were there already, and why any file was passed over."""

    added: list[str]
    known: int
    problems: list[str]


def template(folder: MemoryFolder, now: datetime, title: str = "", body: str | None = None) -> str:
    """Front matter, and `body` or else the four headings with their hints."""
    words = load_templates(folder)
    if body is None:
        body = "\n".join(
            f"## {names[folder.language]}\n※ {words.say(f'hint_{key}')}\n\n"
            for key, names in HEADINGS.items()
        )
    fields = header_lines({"title": title, "tags": []})
    return f"---\ndate: {now.astimezone(folder.zone).date()}\n{fields}---\n\n{body}"


def add_stratum(folder: MemoryFolder, text: str, now: datetime, title: str = "") -> Path:
    """Save the person's text under a new name. Without front matter it gains some."""
    header, body = split_header(text)
    if not (has_words(body, template_hints(folder)) or other_lines(header)):
        raise BadInputError(
            "nothing was written, so no stratum was made. Write under a heading."
        ).coded("stratum_empty")
    if not header:
        text = template(folder, now, title, body)
    elif title:
        rest = re.sub(r"(?im)^title[ \t]*[:：].*\n", "", header)
        text = f"---\n{header_lines({'title': title})}{rest}---\n{body}"
    STRATUM.check(len(text.encode(errors="replace")), "save the text")
    parse_header(split_header(text)[0])  # refuses what could not be read again
    with strata_lock(folder):
        header, body = split_header(text)
        body, carrying = number_note(folder, body, now, by_person=True)
        # With its time in it, a later edit of the file does not make it the newest.
        local = now.astimezone(folder.zone)
        ours = header_lines({"saved": local.isoformat(timespec="milliseconds"), **carrying})
        theirs = re.sub(r"(?im)^saved[ \t]*[:：].*\n", "", without_carry_fields(header))
        text = f"---\n{theirs}{ours}---\n{body}"
        return write_new(folder.strata, f"{local:%Y%m%d-%H%M%S}", ".md", text)


def import_strata(folder: MemoryFolder, sources: list[Path]) -> Imported:
    """Copy files, or the notes of folders, byte for byte. What is there already is not repeated."""
    paths = [path for source in sources for path in _notes_in(source)]
    added, problems = [], []
    with strata_lock(folder):
        before = readable_carried(folder)
        for path in paths:
            try:
                added += [str(copy) for copy in [_copy(folder, path)] if copy]
            except MemoryFaultError as error:
                problems.append(str(error))
        keep_ids(folder, before, [Path(path).name for path in added], datetime.now(UTC))
    scan_cards(folder)  # now, rather than when an agent is waiting for its briefing
    known = len(paths) - len(added) - len(problems)
    return Imported(added, known, problems + _left_behind(sources))


def _left_behind(sources: list[Path]) -> list[str]:
    """The folders within a source that hold notes too, which the person would think imported."""
    named = {summaries_in(source).resolve() for source in sources if source.is_dir()}
    found = (
        path.parent
        for place in named
        for path in place.glob("*/**/*")
        if is_stratum_name(path.name) and "/." not in f"/{path.relative_to(place)}"
    )
    return [
        f"did not import {inner}: a folder within a folder is not entered. Name it too."
        for inner in sorted(set(found) - named)
    ]


def _notes_in(source: Path) -> list[Path]:
    if source.is_dir():
        if paths := sorted(p for p in summaries_in(source).iterdir() if is_stratum_name(p.name)):
            return paths
        raise BadInputError(f"cannot import {source}: it holds no .md file. Name their folder.")
    if not source.exists():
        raise BadInputError(f"cannot import {source}: it does not exist. Check the path.")
    if not is_stratum_name(source.name):
        raise BadInputError(f"cannot import {source}: a stratum is a .md file. Rename it.")
    return [source]


def _copy(folder: MemoryFolder, path: Path) -> Path | None:
    if not path.is_file():
        raise MemoryFaultError(f"cannot read {path}: it is no file. Remove it or mend the link.")
    data = read_bytes(path, STRATUM)
    for name in numbered_names(folder.strata, path.stem, path.suffix):
        if not os.path.lexists(name):
            break
        if name.is_file() and name.stat().st_size == len(data) and read_bytes(name) == data:
            return None
    copy = write_new(folder.strata, path.stem, path.suffix, data)
    status = path.stat()
    os.utime(copy, ns=(status.st_atime_ns, status.st_mtime_ns))  # an undated note has only this
    return copy
