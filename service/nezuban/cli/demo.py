"""The `demo` command, which shows two nights with a stand-in agent."""

import click

from nezuban.cli.common import json_option, print_json, say
from nezuban.demo.nights import play
from nezuban.errors import UsageError


@click.command()
@click.option("--console", is_flag=True, help="Then open the web console on it, until Ctrl-C.")
@json_option
def demo(*, console: bool, as_json: bool) -> int:
    """Watch two nights with a stand-in agent. Needs no account."""
    if console and as_json:
        raise UsageError("cannot give --console with --json: it runs until Ctrl-C. Give one.")
    if console:
        from nezuban.demo.console import show_console

        result = play(say, lambda home: show_console(home, say))
    else:
        result = play((lambda *_, **__: None) if as_json else say)
    if as_json:
        print_json(result)
    return 0 if result.ok else 1
