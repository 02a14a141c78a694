"""The `traces` commands, which show and clear the record of engine calls."""

import click

from nezuban.cli.common import counted, json_option, memory_option, print_json, say
from nezuban.cli.observed import limit_option, report, show
from nezuban_memory.distillation.traces import clear_traces, list_traces, read_trace
from nezuban_memory.folder import MemoryFolder


@click.group()
def traces() -> None:
    """See what each engine call was given and gave."""


@traces.command("list")
@memory_option
@click.option("--step", help="Only this step, such as chat, profile or apply.")
@limit_option
@json_option
def list_(*, folder: MemoryFolder, step: str | None, limit: int, as_json: bool) -> None:
    """List traces, newest first."""
    found = list_traces(folder, limit, step and step.lower())
    if as_json:
        print_json({"traces": found})
        return
    lines = (f"{t.id} {t.time:%Y-%m-%d %H:%M} {t.step} {t.engine}".strip() for t in found)
    say("\n".join(lines) or "No traces.")


@traces.command("show")
@click.argument("reference", metavar="ID")
@memory_option
@json_option
def show_(reference: str, *, folder: MemoryFolder, as_json: bool) -> None:
    """Show one trace whole, with its before and after."""
    trace = read_trace(folder, reference)
    parts = ("input", "output", "before", "after")
    told = (f"--- {part}\n{text}" for part in parts if (text := getattr(trace, part)))
    if as_json:
        print_json(trace)
    else:
        show("\n".join([f"{trace.id} {trace.step} {trace.engine}".strip(), *told]), 0)


@traces.command()
@memory_option
@json_option
def clear(*, folder: MemoryFolder, as_json: bool) -> None:
    """Delete all traces."""
    count = clear_traces(folder)
    report({"traces": count}, f"Deleted {counted(count, 'trace')}.", as_json=as_json)
