"""`briefing`."""

from datetime import UTC, datetime
from pathlib import Path

import click
import msgspec

from nezuban.allowance import load_allowance
from nezuban.cli.common import json_option, name_argument, open_memory, print_json, printable
from nezuban.config.load import load_config
from nezuban.errors import UsageError
from nezuban.home import Home
from nezuban_memory.briefing import next_start
from nezuban_memory.briefing.compose import Choices
from nezuban_memory.briefing.later_notes import room_to_compose, start_text
from nezuban_memory.briefing.start import Ranked, Start, compose_start, rank_strata
from nezuban_memory.budget import units
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.strata.collation import MOST_CONTEXT

save_option = click.option("--save", is_flag=True, help="Keep it in restarts/.")
next_option = click.option(
    "--next", "as_next", is_flag=True, help="Give it to the resident at its next start."
)


def agent_budget(home: Home, name: str) -> int:
    """The longest start that the resident's agent takes in one piece."""
    return load_allowance(home, name).budget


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
    allowance = load_allowance(home, folder.name)
    limit = room_to_compose(allowance.limit) if as_next else allowance.limit
    pending = None if composing or usual else next_start.pending_start(folder)
    path: Path | None
    if pending:
        text, path = start_text(folder, pending, limit), pending.path
        start = Start(text, units(text), allowance.budget if pending.pruned else limit, [], [])
    else:
        usually = budget or min(allowance.budget, limit)
        start = compose_start(
            folder, choices, budget=usually, limit=None if budget or usual else limit
        )
        within = allowance.limit if as_next else None
        path = _keep(folder, start.briefing, within) if save or as_next else None
    if prompt is not None:
        text = "" if pending and pending.pruned else _hints(home, folder, prompt, start.briefing)
        if as_json:
            print_json({"hints": text})
        elif text:
            click.echo(printable(text))
        return
    ranking = rank_strata(folder, agenda)
    is_next = bool(as_next or pending)
    if as_json:
        fields = {"ranking": ranking, "path": path, "next": is_next}
        print_json(msgspec.structs.asdict(start) | fields)
        return
    click.echo(printable(start.briefing).rstrip("\n"))
    if composing:
        _report(start, ranking)
    tell_kept(folder, path, as_next=is_next)


def _hints(home: Home, folder: MemoryFolder, prompt: str, briefing: str) -> str:
    """What an agent that has only this briefing would be given with the prompt."""
    from nezuban.resident.hints import background_for
    from nezuban.state.run import RunFile
    from nezuban_memory.hints.lookup import Context

    run = RunFile(home.run_of(folder.name) / "run.json").read()
    if run and run.pruned:
        return ""
    hints = load_config(home, thorough=False).residents[folder.name].hints
    return background_for(folder, prompt, Context(briefing=briefing), hints=hints).text


def _keep(folder: MemoryFolder, text: str, next_within: int | None) -> Path:
    now = datetime.now(UTC)
    if next_within is None:
        return next_start.save_prompt(folder, text, now, "briefing")
    return next_start.set_next_start(folder, text, now, budget=next_within).path


def _cancel(folder: MemoryFolder, *, as_json: bool) -> None:
    was_set = next_start.pending_start(folder) is not None
    next_start.clear_next_start(folder)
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
