"""The `monitor` command, which shows every session and its context use."""

import sys

import click

from nezuban.cli.common import json_option, print_json
from nezuban.home import Home


@click.command()
@click.option("--once", is_flag=True, help="Print the view one time, as it does into a pipe.")
@json_option
def monitor(*, once: bool, as_json: bool) -> None:
    """Watch every resident and hooked session, and its context use."""
    from nezuban.monitor.survey import survey

    home = Home.find()
    if as_json:
        print_json(survey(home))
    elif once or not (sys.stdin.isatty() and sys.stdout.isatty()):
        from rich.console import Console

        from nezuban.monitor.view import render

        console = Console()
        console.print(render(survey(home), console.width))
    else:
        from nezuban.monitor.live import watch

        watch(home)
