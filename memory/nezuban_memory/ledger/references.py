"""The files in references/: outside material, true as of a date."""

import datetime as dt
import re
from pathlib import Path

import msgspec

from nezuban_memory.dates import parse_date
from nezuban_memory.errors import MemoryFaultError
from nezuban_memory.files import read_text
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.ledger.entries import STALE_AFTER
from nezuban_memory.limits import LEDGER_FILE
from nezuban_memory.masking import mask

_AS_OF = re.compile(r"as[ _-]of|時点|基準日|確認日|更新日|^\W*date\W*[:：]", re.IGNORECASE)
_OPENING_LINES = 20


class Reference(msgspec.Struct, frozen=True):
    """`name` is its path within references/. One with no as-of date counts as stale."""

    name: str
    title: str
    as_of: dt.date | None
    stale: bool
    text: str


def scan_references(
    folder: MemoryFolder, today: dt.date | None
) -> tuple[list[Reference], list[str]]:
    """The references by name, and why any could not be read."""
    references, problems = [], []
    for path in sorted(folder.references.rglob("*")):
        name = path.relative_to(folder.references).as_posix()
        if path.suffix.lower() in {".md", ".markdown", ".txt"} and "/." not in f"/{name}":
            try:
                references += [_read(path, name, today)] if path.is_file() else []
            except MemoryFaultError as error:
                problems.append(str(error))
    return references, problems


def _read(path: Path, name: str, today: dt.date | None) -> Reference:
    # Every search of a ledger imports this module, and these are slow to import.
    from nezuban_memory.strata.front_matter import parse_header, split_header, text_field
    from nezuban_memory.strata.sections import first_heading

    text = mask(read_text(path, LEDGER_FILE))
    header, body = split_header(text)
    lines = [*filter(_AS_OF.search, text.split("\n")[:_OPENING_LINES]), path.stem]
    as_of = next(filter(None, map(parse_date, lines)), None)
    name = name.encode(errors="replace").decode()
    title = (
        text_field(parse_header(header, path), "title") or first_heading(body) or Path(name).stem
    )
    stale = bool(today and (as_of is None or today - as_of > STALE_AFTER))
    return Reference(name, title, as_of, stale, body.strip())
