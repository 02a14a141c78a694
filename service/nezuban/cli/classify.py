"""The `classify` command, which says how a saved screen is read."""

import sys
from pathlib import Path

import click

from nezuban.cli.common import json_option, print_json, say
from nezuban.config.load import load_config
from nezuban.errors import UsageError
from nezuban.home import Home
from nezuban.memory import choose_resident
from nezuban_memory.files import as_text, read_text
from nezuban_memory.limits import SCREEN
from nezuban_supervisor.screen import reading
from nezuban_supervisor.screen.capture import Screen
from nezuban_supervisor.screen.rules import load_rules


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, allow_dash=True))
@click.option("--agent", help="Use this agent's rules.")
@click.option("-r", "--resident", help="Use this resident's rules, with its screen table.")
@click.option("--title", default="", help="The pane's title.")
@json_option
def classify(
    file: str, agent: str | None, resident: str | None, title: str, *, as_json: bool
) -> None:
    """Say how a saved screen is read, and by which rule.

    Save one with `nezuban screen --raw`. A FILE of - is standard input.
    """
    home = Home.find()
    if agent and not resident:
        rules = load_rules(agent, folder=home.agents)
    elif resident:
        residents = load_config(home).residents
        settings = residents[choose_resident(list(residents), resident)]
        rules = load_rules(
            settings.rules or settings.agent, folder=home.agents, inline=settings.screen
        )
    else:
        raise UsageError("say whose rules to use, with --agent or --resident.")
    if file == "-":
        text = as_text(SCREEN.read(sys.stdin.buffer, "standard input"))
    else:
        text = read_text(Path(file), SCREEN)
    found = reading.classify(rules, Screen(text, title))
    if as_json:
        draft = found.box.text if found.box else None
        print_json({"state": found.state, "rule": found.rule, "cause": found.cause, "box": draft})
    else:
        say(f"{found.state} (rule: {found.rule})")
        if found.detail:
            say(found.detail, indent=2)
