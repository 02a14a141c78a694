"""The tool that lists the carried lines."""

from nezuban.errors import UsageError
from nezuban_memory.archive.recall import BUDGET
from nezuban_memory.briefing.lines import in_briefing_order
from nezuban_memory.carry.reading import read_carried
from nezuban_memory.carry.records import Line
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.prompts.fence import fence
from nezuban_memory.strata.records import Kind


def carried(
    folder: MemoryFolder, *, kind: Kind | None = None, closed: bool = False, page: int = 1
) -> str:
    """List the carried lines: rules, to-dos, open questions and decisions, each newest first.

    They are your own record, and the ledger wins over them. `closed` lists those that no longer
    hold, with the reason. To add or close one, use your next handover.
    """
    if page < 1:
        raise UsageError(f"cannot list page {page}: the first is 1. Raise it.")
    pages: list[list[str]] = [[]]
    room = BUDGET
    for line in in_briefing_order(read_carried(folder).lines):
        if kind in {None, line.kind} and bool(line.closed) == closed:
            row = _row(line)
            if (room := room - len(row)) < 0 and pages[-1]:
                pages.append([])
                room = BUDGET - len(row)
            pages[-1].append(row)
    rows = pages[page - 1] if page <= len(pages) else []
    more = f"\nFor more, call carried with page={page + 1}."
    return fence("\n".join(rows) or "No carried lines.") + more * (page < len(pages))


def _row(line: Line) -> str:
    closing = f" (closed {line.closed.date}: {line.closed.why})" if line.closed else ""
    return f"{line.id} {line.date} {line.kind}: {line.text}{closing}"
