"""The `engines` commands, which list and try the engines and show their use."""

import click

from nezuban.cli.common import counted, json_option, memory_option, print_json, say, when
from nezuban.cli.observed import report, show
from nezuban.config.load import load_config
from nezuban.home import Home
from nezuban_memory.folder import MemoryFolder


@click.group()
def engines() -> None:
    """List and try the models that nezuban calls."""


@engines.command("list")
@json_option
def list_(*, as_json: bool) -> None:
    """List the engines of the config."""
    tables = load_config(Home.find(), thorough=False).engines
    if as_json:
        rows = [
            {"name": name, "kind": table.kind, "model": table.model, "context": table.window}
            for name, table in tables.items()
        ]
        print_json({"engines": rows})
        return
    lines = (f"{name}: {table.kind} {table.model}".strip() for name, table in tables.items())
    say("\n".join(lines) or "No engine is set. docs/engines.md shows how to add one.")


@engines.command()
@click.argument("name")
@json_option
def test(name: str, *, as_json: bool) -> None:
    """Make one small call, with nothing from memory."""
    from nezuban.app.engine_trial import try_engine

    trial = try_engine(load_config(Home.find(), thorough=False), name)
    report(trial, f"{name} answered in {trial.seconds:g} s: {trial.reply}", as_json=as_json)


@engines.command()
@memory_option
@json_option
def usage(*, folder: MemoryFolder, as_json: bool) -> None:
    """Show a resident's calls, tokens and latest failures."""
    from nezuban_memory.distillation import calls

    used, failures = calls.usage(folder), calls.failures(folder)
    if as_json:
        print_json({"usage": used, "failures": failures})
        return
    for row in used:
        say(f"{row.engine}, {row.purpose}: {counted(row.calls, 'call')}, {row.failures} failed")
        show(f"Tokens: {row.input_tokens:,} in, {row.output_tokens:,} out")
    for failure in failures:
        say(f"! {when(failure.time)} {failure.engine}, {failure.purpose}", colour="yellow")
        show(failure.error)
    if not used:
        say("No engine has been called.")
