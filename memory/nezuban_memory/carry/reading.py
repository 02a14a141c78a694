"""Read the carried lines of a memory folder."""

import re
import unicodedata
from contextlib import suppress

from nezuban_memory.carry.folding import Carried
from nezuban_memory.carry.records import Line
from nezuban_memory.errors import BadInputError, MemoryFaultError
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.strata.catalog import scan_sources


def read_carried(folder: MemoryFolder) -> Carried:
    """The lines as the strata now have them. With carrying off there are none."""
    return Carried(*scan_sources(folder)) if folder.carry else Carried()


def readable_carried(folder: MemoryFolder) -> Carried:
    """The same for a report, which must not fail because the strata cannot be listed."""
    with suppress(MemoryFaultError):
        return read_carried(folder)
    return Carried()


def find_line(folder: MemoryFolder, carried: Carried, reference: str) -> Line:
    """The line that a person means by c12, C12 or 12."""
    found = re.fullmatch(
        r"[c#]?(\d{1,9})", unicodedata.normalize("NFKC", reference).strip().lower()
    )
    if line := carried.get(f"c{int(found[1])}") if found else None:
        return line
    raise BadInputError(
        f'cannot find the carried line "{reference}": none has that id. Take one such as c12 '
        f"from `nezuban carry list -r {folder.name} --all`."
    ).coded("line_unknown", id=reference)
