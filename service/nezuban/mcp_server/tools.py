"""The tools that read strata, carried lines and turns.

Each takes the memory first and returns text. A model reads its docstring.
"""

from collections.abc import Callable
from datetime import UTC, datetime
from typing import Literal

from msgspec.structs import replace

from nezuban.errors import UsageError
from nezuban_memory.archive import recall as recalling
from nezuban_memory.archive.scope import parse_scope
from nezuban_memory.briefing.lines import in_briefing_order
from nezuban_memory.budget import one_line
from nezuban_memory.carry.reading import read_carried
from nezuban_memory.carry.records import Line
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.lookup import detail as details
from nezuban_memory.lookup import search as searching
from nezuban_memory.lookup.render import render_detail, render_hits, render_recall
from nezuban_memory.masking import mask
from nezuban_memory.prompts.fence import fence
from nezuban_memory.prompts.templates import load_templates
from nezuban_memory.strata import collation
from nezuban_memory.strata.catalog import Card, scan_cards
from nezuban_memory.strata.records import Kind

_MOST_HITS = 50
_STRATA_A_PAGE = 50


def search(  # noqa: PLR0913 - one argument for each filter
    folder: MemoryFolder,
    query: str,
    *,
    limit: int = 10,
    only: Literal["strata", "carried", "ledger", "diary", "archive"] | None = None,
    tools: bool = False,
    session: str | None = None,
    since: str | None = None,
    until: str | None = None,
) -> str:
    """Search strata, carried lines, the ledger and turns in English or Japanese, best first.

    Each hit starts with an id for `detail`. `tools` also searches tool input and output. `limit`
    is at most 50. `since` and `until` take 2026-07-16, 14:30, yesterday or 3h.
    """
    scope = parse_scope(folder.zone, datetime.now(UTC), session=session, since=since, until=until)
    limit = min(limit, _MOST_HITS)
    hits = searching.search(folder, query, scope, limit=limit, only=only, tools=tools)
    return fence(_without_shell_hint(folder, render_hits(folder, hits)))


def recall(  # noqa: PLR0913 - one argument for each filter
    folder: MemoryFolder,
    *,
    level: Literal["l1", "l2"] = "l1",
    last: int | None = None,
    before: str | None = None,
    session: str | None = None,
    since: str | None = None,
    until: str | None = None,
) -> str:
    """Read the latest turns back: l1 is a line a turn, l2 is word for word.

    `last` is the most turns to give, and `before` a turn's id, for earlier pages. `since` and
    `until` take 2026-07-16, 14:30, yesterday or 3h.
    """
    scope = parse_scope(folder.zone, datetime.now(UTC), session=session, since=since, until=until)
    page = recalling.recall(folder, scope, level=level, last=last, before=before)
    text = render_recall(folder, replace(page, more=None, cut=False))
    lines = [fence(_without_shell_hint(folder, text))]
    if page.cut:
        lines.append(f'Cut to fit. For all of it, call detail with id="{page.turns[0].id}".')
    if page.before:
        lines.append(f'For earlier turns, call recall again with before="{page.before}".')
    return "\n".join(lines)


def detail(folder: MemoryFolder, id: str) -> str:  # noqa: A002 - what the other tools call it
    """Show one turn with its tool input and output, a stratum or a carried line.

    `id` is a turn's id (t12), a time (14:30), a stratum's file name or a line's id (c12). t12/2 is
    the second page of t12.
    """
    page = details.detail(folder, id, datetime.now(UTC))
    text = fence(render_detail(replace(page, more=None)))
    if page.more:
        following = f"{page.id}/{page.page + 1}"
        text += f'\nPage {page.page} of {page.pages}. Next, call detail with id="{following}".'
    return text


def strata(folder: MemoryFolder, *, page: int = 1) -> str:
    """List the strata, newest first: date, title, tags, and a file name for `detail`."""
    if page < 1:
        raise UsageError(f"cannot list page {page}: the first is 1. Raise it.")
    rest = scan_cards(folder)[0][(page - 1) * _STRATA_A_PAGE :]
    listed = "\n".join(map(_stratum_line, rest[:_STRATA_A_PAGE]))
    more = f"\nFor older ones, call strata with page={page + 1}."
    return fence(listed or "No strata.") + more * (len(rest) > _STRATA_A_PAGE)


def collate(folder: MemoryFolder, keywords: str, *, context: int = 1) -> str:
    """Show how the thinking on a subject moved: the lines of all strata that name it, oldest first.

    `keywords` are split at commas, and matched exactly but for case and width. `context` is the
    lines to give around each, 0 to 3.
    """
    passages = collation.collate(folder, keywords, context)
    if not passages:
        return "No stratum holds that."
    oldest, newest = collation.both_ends(passages, recalling.BUDGET)
    left = len(passages) - len(oldest) - len(newest)
    gap = [f"Passages left out here: {left}. Use narrower keywords or context=0."] * (left > 0)
    head = load_templates(folder).say("collated", keywords=collation.named(keywords))
    return "\n\n".join([head, *oldest, *gap, *newest])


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
    room = recalling.BUDGET
    for line in in_briefing_order(read_carried(folder).lines):
        if kind in {None, line.kind} and bool(line.closed) == closed:
            row = _carried_line(line)
            if (room := room - len(row)) < 0 and pages[-1]:
                pages.append([])
                room = recalling.BUDGET - len(row)
            pages[-1].append(row)
    rows = pages[page - 1] if page <= len(pages) else []
    more = f"\nFor more, call carried with page={page + 1}."
    return fence("\n".join(rows) or "No carried lines.") + more * (page < len(pages))


def _carried_line(line: Line) -> str:
    closing = f" (closed {line.closed.date}: {line.closed.why})" if line.closed else ""
    return f"{line.id} {line.date} {line.kind}: {line.text}{closing}"


def _stratum_line(card: Card) -> str:
    line = " ".join([str(card.date), card.title, *(f"#{tag}" for tag in card.tags)])
    return f"{one_line(mask(line), 200)} ({card.name})"


def _without_shell_hint(folder: MemoryFolder, text: str) -> str:
    """A listing ends with a line on running `detail` in a shell, which a client may not have."""
    body, _, last = text.rpartition("\n")
    return body.rstrip() if last.endswith(folder.command_line("detail", "ID")) else text


READING_TOOLS: tuple[Callable[..., str], ...] = (search, recall, detail, strata)
