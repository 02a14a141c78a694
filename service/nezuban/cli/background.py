"""`prompt-background`, which the prompt hook of an agent that 0.1.0 started still runs."""

import json
import sys
from contextlib import suppress

import click

from nezuban.cli.common import choose_memory
from nezuban.home import Home
from nezuban_memory.distillation.prompt_background import prompt_background
from nezuban_memory.limits import HOOK_PAYLOAD


@click.command("prompt-background", hidden=True)
@click.option("-r", "--resident", "names", multiple=True)
def background(names: tuple[str, ...]) -> None:
    """Print the preferences that match the prompt in the hook's payload on standard input."""
    with suppress(Exception):  # a failing hook could block the person's prompt
        prompt = json.loads(HOOK_PAYLOAD.read(sys.stdin.buffer, "standard input"))["prompt"]
        if text := prompt_background(choose_memory(Home.find(), names), prompt):
            click.echo(text)
