"""Commands that read memory back: `search`, `recall` and `detail`."""

from collections.abc import Callable
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Literal

import click

from nezuban.cli.common import (
    json_option,
    laid_out,
    memory_option,
    memory_or_all_option,
    print_json,
    scope_options,
)
from nezuban.home import Home
from nezuban_memory.archive import recall as recalling
from nezuban_memory.archive.scope import Scope
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.lookup.render import (
    render_detail,
    render_hits,
    render_hits_of_all,
    render_recall,
)

if TYPE_CHECKING:  # `recall` and `detail` do without it
    from nezuban_memory.lookup.search import Hit

_budget_option = click.option(
    "--budget",
    type=click.IntRange(200),
    default=recalling.BUDGET,
    show_default=True,
    help="Characters on a page.",
)


def _say_lines(text: str) -> None:
    lines = []
    for line in text.split("\n"):
        words = line.lstrip(" ")
        lines.append(laid_out(words, len(line) - len(words)))
    click.echo("\n".join(lines))


@click.command()
@click.argument("query", nargs=-1, required=True)
@memory_or_all_option("Search every resident. Not from inside one.")
@scope_options
@click.option("--limit", type=click.IntRange(1, 10**6), default=10, help="How many. Default: 10.")
@click.option(
    "--only",
    type=click.Choice(["strata", "carried", "ledger", "diary", "archive"]),
    help="Search just that.",
)
@click.option("--candidates", is_flag=True, help="Search unconfirmed candidates too.")
@click.option("--tools", is_flag=True, help="Search tool input and output too.")
@json_option
def search(  # noqa: PLR0913 - one argument for each option
    query: tuple[str, ...],
    *,
    folder: MemoryFolder | None,
    scope: Scope,
    limit: int,
    only: Literal["strata", "carried", "ledger", "diary", "archive"] | None,
    candidates: bool,
    tools: bool,
    as_json: bool,
) -> int:
    """Search strata, carried lines, the ledger and turns, best first.

    The query is plain text. Put -- before one that starts with a hyphen.
    """
    from nezuban_memory.lookup import search as searching

    def find(memory: MemoryFolder) -> list[searching.Hit]:
        return searching.search(
            memory,
            " ".join(query),
            scope,
            limit=limit,
            only=only,
            tools=tools,
            candidates=candidates,
        )

    if folder is None:
        if scope.session is not None:
            raise click.UsageError("cannot use --all with --session. Name its resident with -r.")
        return _search_all(find, limit, as_json=as_json)
    if as_json:
        print_json({"hits": find(folder)})
    else:
        _say_lines(render_hits(folder, find(folder)))
    return 0


def _search_all(find: Callable[[MemoryFolder], list["Hit"]], limit: int, *, as_json: bool) -> int:
    from nezuban.app.searching import search_all

    found = search_all(Home.find(), find, limit)
    if as_json:
        print_json(found)
    else:
        _say_lines(render_hits_of_all([(hit.resident, hit) for hit in found.hits]))
    for name, why in found.skipped.items():
        click.echo(f"nezuban: {name} was not searched: {why}", err=True)
    return 1 if found.skipped else 0


@click.command()
@memory_option
@scope_options
@click.option(
    "--level",
    type=click.Choice(["l1", "l2"], case_sensitive=False),
    default="l1",
    help="l1: a line a turn (default). l2: word for word.",
)
@click.option("--last", type=click.IntRange(1), help="At most this many turns.")
@click.option("--before", metavar="ID", help="Only turns before this one.")
@_budget_option
@json_option
def recall(  # noqa: PLR0913 - one argument for each option
    *,
    folder: MemoryFolder,
    scope: Scope,
    level: recalling.Level,
    last: int | None,
    before: str | None,
    budget: int,
    as_json: bool,
) -> None:
    """Read the latest turns back, a page at a time."""
    page = recalling.recall(folder, scope, level=level, last=last, before=before, budget=budget)
    if as_json:
        print_json(page)
    elif page.level == "l1":
        _say_lines(render_recall(folder, page))
    else:  # word for word, and so not wrapped
        click.echo(render_recall(folder, page))


@click.command()
@click.argument("reference", nargs=-1, required=True)
@memory_option
@_budget_option
@json_option
def detail(reference: tuple[str, ...], *, folder: MemoryFolder, budget: int, as_json: bool) -> None:
    """Show one turn with its tool output, a stratum or a carried line.

    REFERENCE is a turn's id (t12), a time (14:30, yesterday 14:30), a stratum's file name or a
    line's id (c12). t12/2 is the second page of t12.
    """
    from nezuban_memory.lookup import detail as details

    page = details.detail(folder, " ".join(reference), datetime.now(UTC), budget=budget)
    if as_json:
        print_json(page)
    else:
        click.echo(render_detail(page))
