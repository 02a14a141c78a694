"""The `doctor` command, which prints the findings of every check."""

import itertools

import click

from nezuban.checkup.examination import examine
from nezuban.checkup.findings import Finding, Level
from nezuban.checkup.report import bug_report
from nezuban.cli.common import json_option, print_json, say
from nezuban.home import Home

_COLOURS = {Level.ADVICE: "yellow", Level.FAULT: "red"}


@click.command()
@click.option(
    "--report", is_flag=True, help="Print a masked text, with versions, for a bug report."
)
@json_option
def doctor(*, report: bool, as_json: bool) -> int:
    """Check the whole installation, and name the fix for each fault."""
    home = Home.find()
    findings = examine(home)
    faults = sum(finding.level is Level.FAULT for finding in findings)
    if report and as_json:
        print_json({"ok": not faults, "report": bug_report(home, findings)})
    elif report:
        click.echo(bug_report(home, findings))
    elif as_json:
        print_json({"ok": not faults, "findings": findings})
    else:
        _show(findings, faults)
    return 1 if faults else 0


def _show(findings: list[Finding], faults: int) -> None:
    for check, group in itertools.groupby(findings, lambda finding: finding.check):
        click.secho(check, bold=True)
        for finding in group:
            say(f"{finding.level}: {finding.text}", indent=2, colour=_COLOURS.get(finding.level))
    if faults:
        say(f"\n{faults} {'fault' if faults == 1 else 'faults'} to mend.", colour="red")
    else:
        say("\nNo fault found. `nezuban rehearse` tries a whole night.", colour="green")
