"""The `briefing` command, which prints or composes what the next agent is given."""

from datetime import UTC, datetime
from pathlib import Path

import click
import msgspec

from nezuban.app import briefings
from nezuban.app.access import open_memory
from nezuban.cli.common import json_option, name_argument, print_json, printable
from nezuban.errors import UsageError
from nezuban.home import Home
from nezuban_memory.briefing.compose import Choices
from nezuban_memory.briefing.start import Ranked, Start, rank_strata
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.strata.collation import MOST_CONTEXT

save_option = click.option("--save", is_flag=True, help="Keep it in restarts/.")
next_option = click.option(
    "--next", "as_next", is_flag=True, help="Give it to the resident at its next start."
)


def aside(text: str) -> None:
    """For the person, while standard output holds only the prompt."""
    click.echo(printable(text), err=True)


def tell_kept(folder: MemoryFolder, path: Path | None, *, as_next: bool) -> None:
    if path:
        aside(f"Saved: {path}")
    if as_next:
        aside(f"{folder.name} gets this at its next start.")
        aside(f"Undo: nezuban briefing {folder.name} --cancel")


@click.command()
@name_argument
@click.option("--agenda", default="", metavar="TEXT", help="What the next session is for.")
@click.option("--stratum", "strata", multiple=True, metavar="FILE", help="Bring this one in too.")
@click.option("--collate", "keywords", default="", metavar="WORDS", help="Add their collation.")
@click.option(
    "--context",
    type=click.IntRange(0, MOST_CONTEXT),
    default=1,
    help="Lines around each collated one. Default: 1.",
)
@click.option("--chat", is_flag=True, help="For pasting into a chat that runs no commands.")
@click.option("--budget", type=click.IntRange(1), help="Characters. Default: the resident's limit.")
@save_option
@next_option
@click.option("--cancel", is_flag=True, help="Take back a start that was set.")
@click.option("--for-prompt", "prompt", metavar="TEXT", help="Print that prompt's hints instead.")
@click.option(
    "--usual", is_flag=True, hidden=True
)  # for the one hook of an agent that 0.1.0 started
@json_option
def briefing(  # noqa: PLR0913 - one argument for each option
    name: str | None,
    *,
    agenda: str,
    strata: tuple[str, ...],
    keywords: str,
    context: int,
    chat: bool,
    budget: int | None,
    save: bool,
    as_next: bool,
    cancel: bool,
    prompt: str | None,
    usual: bool,
    as_json: bool,
) -> None:
    """Print what the next agent would be given, or compose it."""
    home = Home.find()
    folder = open_memory(home, name)
    choices = Choices(agenda=agenda, strata=strata, keywords=keywords, context=context, chat=chat)
    composing = bool(choices != Choices() or budget or save or as_next)
    if prompt is not None and (save or as_next or cancel):
        raise UsageError("cannot print hints and keep a start at once. Give --for-prompt alone.")
    if cancel:
        if composing:
            raise UsageError("cannot cancel and compose at once. Give --cancel alone.")
        _cancel(folder, as_json=as_json)
        return
    if composing or usual:
        start = briefings.compose(
            home, folder, choices, budget=budget, for_next=as_next, stretch=not usual
        )
        made = _kept(home, folder, start, save=save, as_next=as_next)
    else:
        made = briefings.upcoming(home, folder)
    if prompt is not None:
        text = briefings.hints_for(home, folder, made, prompt)
        if as_json:
            print_json({"hints": text})
        elif text:
            click.echo(printable(text))
        return
    ranking = rank_strata(folder, agenda)
    if as_json:
        fields = {"ranking": ranking, "path": made.path, "next": made.is_next}
        print_json(msgspec.structs.asdict(made.start) | fields)
        return
    click.echo(printable(made.start.briefing).rstrip("\n"))
    if composing:
        _report(made.start, ranking)
    tell_kept(folder, made.path, as_next=made.is_next)


def _kept(
    home: Home, folder: MemoryFolder, start: Start, *, save: bool, as_next: bool
) -> briefings.Briefing:
    now = datetime.now(UTC)
    if as_next:
        return briefings.set_next(home, folder, start, now)
    return briefings.Briefing(start, briefings.save(folder, start, now) if save else None)


def _cancel(folder: MemoryFolder, *, as_json: bool) -> None:
    was_set = briefings.cancel_next(folder)
    if as_json:
        print_json({"cancelled": was_set})
    else:
        click.echo("The usual briefing applies again." if was_set else "No start was set.")


def _report(start: Start, ranking: list[Ranked]) -> None:
    if ranking:
        aside("\nStrata for this agenda, best first.\n* is in; add others with --stratum FILE.")
    for each in ranking:
        aside(
            f"{'*' if each.name in start.strata else ' '} {each.name}\n    {each.date} {each.title}"
        )
    aside(f"\nSize: {start.size:,} of {start.budget:,} characters.")
    for name in start.cut:
        aside(f"Cut to fit: {name}")
