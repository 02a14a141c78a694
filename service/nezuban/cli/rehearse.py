"""The `rehearse` command, which plays a night on a twin and prints each step."""

import re

import click

from nezuban.app import rollovers
from nezuban.cli.common import duration, json_option, name_argument, print_json, say
from nezuban.control.rehearsal import Rehearsal, Step
from nezuban.home import Home


@click.command()
@name_argument
@click.option(
    "--timeout",
    callback=duration,
    metavar="TIME",
    default="3m",
    help="How long each step may take. Default: 3m.",
)
@json_option
def rehearse(name: str | None, timeout: float, *, as_json: bool) -> int:
    """Will tonight work? Play a night on a disposable twin.

    The live session is not touched. The twin takes three short turns of the model.
    """
    report = rollovers.rehearse(Home.find(), name, timeout, None if as_json else _tell)
    if as_json:
        print_json(report)
    else:
        _conclude(report)
    return 0 if report.ok else 1


def _tell(step: Step) -> None:
    say(f"{'ok' if step.ok else 'FAILED'}: {step.text}", colour=None if step.ok else "red")


def _conclude(report: Rehearsal) -> None:
    if report.screen:
        say("\nThe twin's screen ended with:")
        say(re.sub("─{30,}", "─" * 30, report.screen), indent=2)
    if not report.ok:
        say("\nThe rehearsal failed.", colour="red")
    elif report.warnings:
        say("\nThe twin's night went well, but:", colour="yellow")
    else:
        say("\nTonight should work.", colour="green")
    for warning in report.warnings:
        say(f"! {warning}", colour="yellow")
