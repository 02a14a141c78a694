"""The `status` command, which shows each resident and what needs the person."""

import click

from nezuban.app.status import live_status
from nezuban.cli.common import json_option, name_argument, print_json, printable, say, when
from nezuban.cli.records import summary
from nezuban.control.status import ResidentStatus
from nezuban.home import Home

_MOST_RULES = 8
_COLOURS = {"idle": "green", "blocked": "yellow", "error": "red", "failed": "red"}
_NEXT_STEPS = {
    "blocked": "A dialog is open. Answer it with `nezuban attach {name}`.",
    "error": "Its last turn failed. Look with `nezuban screen {name}`.",
    "unknown": "No input box is recognised. Look with `nezuban screen {name}`.",
    "stopped": "Start it with `nezuban start {name}`.",
}


@click.command()
@name_argument
@json_option
def status(name: str | None, *, as_json: bool) -> None:
    """Show each resident, and what needs you."""
    report = live_status(Home.find(), name)
    if as_json:
        print_json(report)
        return
    for notice in report.notices:
        say(f"! {notice.text}", colour="yellow")
    if not report.residents:
        say("There is no resident yet. Add one with `nezuban up DIR`.")
    for resident in report.residents:
        show(resident)


def show(resident: ResidentStatus) -> None:
    if resident.dir is None:
        click.echo(f"{click.style(resident.name, bold=True)}: no pane ({resident.agent})")
    else:
        _show_pane(resident)
    for notice in resident.notices:
        say(f"! {notice.text}", indent=2, colour="yellow")


def _show_pane(resident: ResidentStatus) -> None:
    state = click.style(resident.state, fg=_COLOURS.get(resident.state))
    process = f", pid {resident.pid}" if resident.pid else ""
    click.echo(f"{click.style(resident.name, bold=True)}: {state} ({resident.agent}{process})")
    context, rollover = resident.context, resident.rollover
    upcoming = when(resident.next_rollover) if resident.next_rollover else "none"
    next_routine = f", next {when(resident.next_routine)}" if resident.next_routine else ""
    lines = {
        "Next rollover": upcoming + (" (paused)" if resident.paused else ""),
        "Last rollover": rollover and summary(rollover),
        "Usage limit": resident.limit_resets_at and f"until {when(resident.limit_resets_at)}",
        "Routines": resident.routines and f"{resident.routines}{next_routine}",
        "Context": context
        and f"{context.tokens / context.window:.0%} of {context.window:,} tokens",
        "Remote Control": resident.link or (resident.remote_control and "not connected"),
        "Queued messages": resident.queued,
        "Draft kept in": ", ".join(resident.held_drafts),
        "Next start": resident.retry_at and when(resident.retry_at),
        "Last output": resident.last_output and f"\n{resident.last_output}",
    }
    for label, value in lines.items():
        if value:
            say(f"{label}: {value}", indent=2)
    for change in resident.rule_changes[:_MOST_RULES]:
        why = f" ({change.why})" if change.why else ""
        said = f"Rule {change.action} {change.date:%d %b}: {change.id} {change.text}{why}"
        say(printable(said), indent=2)
    if (more := len(resident.rule_changes) - _MOST_RULES) > 0:
        say(f"{more} more: nezuban carry list -r {resident.name} --kind rule --all", indent=2)
    if resident.state in _NEXT_STEPS and not resident.notices:
        say(_NEXT_STEPS[resident.state].format(name=resident.name), indent=2)
