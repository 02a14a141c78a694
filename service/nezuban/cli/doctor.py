"""The `doctor` command, which prints the findings of every check."""

import itertools

import click

from nezuban.checkup.examination import examine
from nezuban.checkup.findings import Level
from nezuban.cli.common import json_option, print_json, say
from nezuban.home import Home

_COLOURS = {Level.ADVICE: "yellow", Level.FAULT: "red"}


@click.command()
@json_option
def doctor(*, as_json: bool) -> int:
    """Check the whole installation, and name the fix for each fault."""
    findings = examine(Home.find())
    faults = sum(finding.level is Level.FAULT for finding in findings)
    if as_json:
        print_json({"ok": not faults, "findings": findings})
        return 1 if faults else 0
    for check, group in itertools.groupby(findings, lambda finding: finding.check):
        click.secho(check, bold=True)
        for finding in group:
            say(f"{finding.level}: {finding.text}", indent=2, colour=_COLOURS.get(finding.level))
    if faults:
        say(f"\n{faults} {'fault' if faults == 1 else 'faults'} to mend.", colour="red")
    else:
        say("\nNo fault found. `nezuban rehearse` tries a whole night.", colour="green")
    return 1 if faults else 0
