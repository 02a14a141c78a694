"""`briefing-part`, which an agent's hooks run after a compaction or a cleared session."""

import click

from nezuban.allowance import load_allowance
from nezuban.cli.common import open_memory, printable
from nezuban.home import Home
from nezuban.state.briefing_files import BriefingFiles
from nezuban_memory.briefing.compose import compose_briefing
from nezuban_memory.briefing.parts import most_text, split_briefing
from nezuban_memory.database import waiting_at_most

_LOCK_WAIT = 1.0  # the agent waits for this command


@click.command("briefing-part", hidden=True)
@click.argument("name")
@click.argument("hooks", type=click.IntRange(1))
@click.argument("number", type=click.IntRange(1))
def part(name: str, hooks: int, number: int) -> None:
    """Print one part of a fresh briefing, for an agent that was started with that many hooks."""
    home = Home.find()
    folder = open_memory(home, name)

    def compose() -> tuple[str, list[str]]:
        allowance = load_allowance(home, name)
        limit = min(allowance.limit, most_text(hooks, allowance.budget))
        with waiting_at_most(_LOCK_WAIT):
            text = compose_briefing(folder, budget=allowance.budget, limit=limit)
        return text, split_briefing(folder, text, allowance.budget)

    if number <= hooks:
        text = BriefingFiles(home.run_of(name)).take_fresh(number, hooks, compose)
        click.echo(printable(text), nl=False)
