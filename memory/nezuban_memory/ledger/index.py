"""MEMORY_INDEX.md, of which nezuban keeps one marked part current, and a first AGENTS.md."""

import re
from collections.abc import Sequence

from nezuban_memory.budget import one_line
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.ledger.entries import Entry
from nezuban_memory.ledger.guarded_file import GuardedFile
from nezuban_memory.ledger.references import Reference, scan_references
from nezuban_memory.ledger.vocabulary import CONFIRMABLE
from nezuban_memory.prompts.templates import load_templates

_BEGIN = "<!-- nezuban: this list is generated; write above or below it -->"
_END = "<!-- nezuban: end of the list -->"
_OURS = re.compile(
    rf"^{_BEGIN}\n(?:(?!^{_BEGIN}$).)*?^{_END}$",
    re.DOTALL | re.MULTILINE,
)
_ROW = re.compile(r"- \[\d+\] |- \S.* \(as of [\d?-]+\)$|### (?:memory/confirmed_|references/)|$")


def entry_line(entry: Entry) -> str:
    until = f" (expires: {one_line(entry.expires, 30)})" if entry.expires else ""
    return f"{one_line(entry.title, 60)}{until}"


def reference_line(reference: Reference) -> str:
    name = " ".join(reference.name.split())
    return f"{name}: {one_line(reference.title, 60)} (as of {reference.as_of or '?'})"


def refresh_index(folder: MemoryFolder, confirmed: Sequence[Entry], *, create: bool) -> None:
    """Without `create`, an index that nezuban has never written to is left alone."""
    file = GuardedFile.read(folder.root / "MEMORY_INDEX.md")
    text = file.text
    found = _OURS.search(text)
    if not (found or create):
        return
    rows = []
    for category in CONFIRMABLE:
        rows.append(f"### memory/confirmed_{category}.md")
        rows += [f"- [{e.id}] {entry_line(e)}" for e in confirmed if e.category == category]
    rows += [
        "### references/",
        *(f"- {reference_line(r)}" for r in scan_references(folder, None)[0]),
    ]
    ours = "\n".join([_BEGIN, *rows, _END])
    if found:
        theirs = [line for line in found[0].split("\n")[1:-1] if not _ROW.match(line)]
        new = text[: found.start()] + "\n".join([ours, *theirs]) + text[found.end() :]
    else:
        new = f"{text.rstrip() or load_templates(folder).say('ledger_index_title')}\n\n{ours}\n"
    if new != text:
        file.write(new)


def create_rules(folder: MemoryFolder) -> None:
    file = GuardedFile.read(folder.root / "AGENTS.md")
    if file.data is None:
        file.write(load_templates(folder).say("ledger_agents_file") + "\n")
