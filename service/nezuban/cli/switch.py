"""The `switch` command, and the offer of it that `up` makes."""

import json
import shlex

import click

from nezuban.app import residents, switching
from nezuban.app.access import find_resident
from nezuban.app.residents import Target
from nezuban.app.switching import Switched
from nezuban.cli import records
from nezuban.cli.common import json_option, print_json, say
from nezuban.cli.rollover import force_option, timeout_option
from nezuban.cli.welcome import agrees, tell, welcome
from nezuban.config.load import load_config
from nezuban.control.lock import daemon_pid
from nezuban.errors import UsageError
from nezuban.home import Home
from nezuban_memory.masking import mask
from nezuban_supervisor.rollover.state import Order


@click.command()
@click.argument("words", nargs=-1, required=True, metavar="[NAME] AGENT")
@click.option("--command", metavar="LINE", help='How to run it, such as "codex --model o3".')
@timeout_option
@force_option
@json_option
def switch(
    words: tuple[str, ...],
    command: str | None,
    timeout: float | None,
    *,
    force: bool,
    as_json: bool,
) -> int:
    """Flush a resident, then give it another agent. Its memory is kept."""
    if len(words) > 2:
        raise UsageError("give one agent, after the resident's name. Its flags go in --command.")
    home, agent = Home.find(), words[-1].lower()
    name = find_resident(home, words[0] if len(words) == 2 else None).name
    order = Order(timeout=timeout, force=force)
    progress = None if as_json else records.StepPrinter().with_outcome
    done = switching.switch(home, name, agent, _split(command), order=order, progress=progress)
    facts = {"name": name, "agent": agent, "was": done.was, "warnings": done.warnings}
    _tell(name, agent, done)
    if done.was_running:
        return welcome(home, residents.start(home, name), as_json=as_json, **facts)
    if as_json:
        print_json({"residents": [], **facts})
    else:
        say(f"Start it: nezuban {'start' if daemon_pid(home) else 'up'} {name}")
    return 0


def offer_switch(home: Home, target: Target, name: str, agent: str, *, as_json: bool) -> Target:
    """`up` was given another agent than that of `name`. Returns what it is then to start."""
    has = load_config(home).residents[name].agent
    question = f"{name} has {has}. Switch it to {agent}, and keep its memory?"
    if not as_json and agrees(question):
        progress = records.StepPrinter().with_outcome
        _tell(
            name, agent, switching.switch(home, name, agent, (), order=Order(), progress=progress)
        )
        return Target(name)
    command = f"`nezuban switch {name} {agent}`"
    if target.name == name and target.folder:
        raise UsageError(f"{name} has {has}, not {agent}. To change that, run {command}.")
    if target.name == name:
        tell(f"{name} keeps {has}. To give it {agent}, run {command}.", "yellow")
        return target
    tell(
        f"{name} stays in this folder with {has}. {target.name} is a second resident, and has none "
        f"of its memory. To keep the memory, run `nezuban remove {target.name}`, then {command}.",
        "yellow",
    )
    return target


def _split(command: str | None) -> tuple[str, ...]:
    try:
        return tuple(shlex.split(command or ""))
    except ValueError as error:
        raise UsageError(f"cannot read --command: {error}. Check its quotes.") from error


def _tell(name: str, agent: str, done: Switched) -> None:
    tell(f"{name} now has {agent}, and keeps its memory.")
    for key, value in done.removed.items():
        setting = mask(f"{key} = {json.dumps(value, ensure_ascii=False)}")
        tell(f"This was for {done.was}, and is taken out of config.toml: {setting}", "yellow")
    for warning in done.warnings:
        tell(warning, "yellow")
