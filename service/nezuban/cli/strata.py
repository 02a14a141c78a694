"""The `strata` commands, which list, show, collate, write and import strata."""

import sys
from datetime import UTC, datetime
from pathlib import Path

import click

from nezuban.cli.common import counted, json_option, memory_option, print_json, printable, say
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.strata import collation
from nezuban_memory.strata.catalog import scan_cards
from nezuban_memory.strata.reading import get_stratum, why_unreadable


@click.group()
def strata() -> None:
    """List, write, import and collate strata."""


@strata.command("list")
@memory_option
@click.option("--limit", type=click.IntRange(1), help="How many. Default: 50, or all with --json.")
@json_option
def list_(*, folder: MemoryFolder, limit: int | None, as_json: bool) -> None:
    """List the strata, newest first."""
    cards, unreadable = scan_cards(folder)
    shown = cards[: limit or (None if as_json else 50)]
    if as_json:
        place = str(folder.strata)
        rows = [
            {
                "date": card.date,
                "title": card.title,
                "tags": card.tags,
                "path": f"{place}/{card.name}",
                "mark": card.mark,
            }
            for card in shown
        ]
        print_json({"strata": rows, "unreadable": unreadable})
        return
    for card in shown:
        say(printable(f"{card.date} {card.title}"))
        say(printable(" ".join([card.name, *(f"#{tag}" for tag in card.tags)])), indent=2)
    if len(cards) > len(shown):
        say(f"{len(cards) - len(shown):,} more. Raise --limit.")
    if not (cards or unreadable):
        say("No strata yet. Each night saves one; `nezuban strata new` writes your own.")
    for name in unreadable:
        say(printable(f"! {why_unreadable(folder, name)}"), colour="yellow")


@strata.command()
@click.argument("file")
@memory_option
@json_option
def show(file: str, *, folder: MemoryFolder, as_json: bool) -> None:
    """Show a stratum, by its file's name or the start of that."""
    stratum = get_stratum(folder, file)
    if as_json:
        print_json(stratum)
    else:
        head = " ".join([str(stratum.date), stratum.title, *(f"#{tag}" for tag in stratum.tags)])
        click.echo(printable(f"{head}\n\n{stratum.body}"))


@strata.command()
@click.argument("keywords", nargs=-1, required=True)
@memory_option
@click.option(
    "--context",
    type=click.IntRange(0, collation.MOST_CONTEXT),
    default=1,
    help="Lines around each hit. Default: 1.",
)
@click.option("--prompt", is_flag=True, help="Print a prompt that asks how the view changed.")
@json_option
def collate(
    keywords: tuple[str, ...], *, folder: MemoryFolder, context: int, prompt: bool, as_json: bool
) -> None:
    """Show how the thinking on a subject moved, oldest first.

    KEYWORDS are split at commas, and matched exactly but for case and width.
    """
    words = ",".join(keywords)
    hits = collation.collate(folder, words, context)
    text = collation.collation_prompt(folder, words, hits) if prompt else None
    if as_json:
        print_json({"hits": hits} | ({"prompt": text} if text else {}))
    else:
        parts = (f"{hit.date} {hit.title} [{hit.keyword}]\n{hit.text}" for hit in hits)
        text = text or "\n\n".join(part.replace("\n", "\n  ") for part in parts)
        click.echo(printable(text).rstrip() or "No stratum holds that.")


@strata.command()
@memory_option
@click.option("--title", default="", help="The stratum's title.")
@json_option
def new(*, folder: MemoryFolder, title: str, as_json: bool) -> None:
    """Write a stratum in your editor, or from standard input."""
    from nezuban.cli.editor import edited
    from nezuban_memory.files import as_text
    from nezuban_memory.limits import STRATUM
    from nezuban_memory.saving.adding import add_stratum, template

    now = datetime.now(UTC)
    piped = "" if sys.stdin.isatty() else as_text(STRATUM.read(sys.stdin.buffer, "standard input"))
    if piped.strip():
        path = add_stratum(folder, piped, now, title)
    else:
        with edited(folder, template(folder, now, title)) as text:
            path = add_stratum(folder, text, now)
    if as_json:
        print_json({"path": path})
    else:
        say(f"Saved: {path}")


@strata.command("import")
@click.argument("sources", nargs=-1, required=True, type=click.Path(path_type=Path))
@memory_option
@json_option
def import_(sources: tuple[Path, ...], *, folder: MemoryFolder, as_json: bool) -> int:
    """Copy in notes, or a Sumitsugi folder, as they are."""
    from nezuban_memory.saving.adding import import_strata

    imported = import_strata(folder, list(sources))
    if as_json:
        print_json(imported)
    else:
        say(f"Added {counted(len(imported.added), 'note')}; {imported.known:,} already here.")
        for problem in imported.problems:
            say(printable(problem), colour="yellow")
    return 1 if imported.problems else 0
