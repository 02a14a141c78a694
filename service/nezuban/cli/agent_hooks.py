"""The hidden commands that a resident's hooks run: `briefing-part` and `prompt-background`."""

import json
import sys
from contextlib import suppress

import click

from nezuban.app.access import choose_memory, open_memory
from nezuban.cli.common import printable
from nezuban.home import Home
from nezuban_memory.limits import HOOK_PAYLOAD


@click.command("briefing-part", hidden=True)
@click.argument("name")
@click.argument("hooks", type=click.IntRange(1))
@click.argument("number", type=click.IntRange(1))
def part(name: str, hooks: int, number: int) -> None:
    """Print one part of a fresh briefing, for an agent that was started with that many hooks."""
    from nezuban.app.briefings import fresh_part

    home = Home.find()
    folder = open_memory(home, name)
    if number <= hooks:
        click.echo(printable(fresh_part(home, folder, number, hooks)), nl=False)


# The prompt hook of an agent that 0.1.0 started still runs this.
@click.command("prompt-background", hidden=True)
@click.option("-r", "--resident", "names", multiple=True)
def background(names: tuple[str, ...]) -> None:
    """Print the preferences that match the prompt in the hook's payload on standard input."""
    from nezuban_memory.distillation.prompt_background import prompt_background

    with suppress(Exception):  # a failing hook could block the person's prompt
        prompt = json.loads(HOOK_PAYLOAD.read(sys.stdin.buffer, "standard input"))["prompt"]
        if text := prompt_background(choose_memory(Home.find(), names), prompt):
            click.echo(text)
