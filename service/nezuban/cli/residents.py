"""Commands that bring residents up and down: `up`, `down`, `add`, `remove` and `start`."""

from collections.abc import Sequence
from pathlib import Path

import click

from nezuban.app import residents
from nezuban.app.residents import Enrolled, Wanted
from nezuban.cli import records
from nezuban.cli.common import json_option, name_argument, print_json, say, when
from nezuban.cli.rollover import force_option, timeout_option
from nezuban.cli.service import tell_started
from nezuban.config.load import load_config
from nezuban.config.model import DEFAULT_SCHEDULE
from nezuban.control.status import ResidentStatus
from nezuban.home import Home
from nezuban_supervisor.rollover.state import Order
from nezuban_supervisor.schedule import parse_schedule

_agent_option = click.option(
    "--agent", help="Default: the first of claude, codex, gemini, opencode on PATH."
)


def _schedule(_context: click.Context, _option: click.Parameter, text: str | None) -> str | None:
    if text is not None:
        parse_schedule(text)
    return text


_schedule_option = click.option(
    "--schedule", callback=_schedule, help=f"HH:MM, cron or off. Default: {DEFAULT_SCHEDULE}."
)


def _tell_enrolled(new: Enrolled) -> None:
    if new.inherits:
        click.echo(f"{new.name} takes up the memory that was kept under its name.", err=True)
    elif new.passed_over:
        click.echo(
            f"{new.name} starts with no memory. To take up that of {' or '.join(new.passed_over)}, "
            "add a resident of that name.",
            err=True,
        )


def _welcome(home: Home, shown: Sequence[ResidentStatus], *, as_json: bool, **more: object) -> int:
    config = load_config(home)
    down = [resident for resident in shown if resident.state in {"backoff", "failed"}]
    if as_json:
        print_json({"residents": shown, **more})
    for resident in () if as_json else shown:
        name = resident.name
        say(f"{name} ({resident.agent}, in {resident.dir}) is {resident.state}.")
        for notice in resident.notices:
            say(notice.text, indent=2, colour="yellow")
        if resident in down:
            continue
        if resident.state == "stopped":
            say(f"Start it: nezuban start {name}", indent=2)
            continue
        for step in residents.first_steps(home, config, name):
            say(f"Once, by hand: {step}", indent=2, colour="yellow")
        if resident.next_rollover:
            say(
                f"On {when(resident.next_rollover)} it is asked to save, then restarted and "
                "given its notes back.",
                indent=2,
            )
        say(f"Talk to it: nezuban attach {name}", indent=2)
        say("Leave it running: Ctrl-B d", indent=2)
        say(f"Try a night now: nezuban flush-now {name}", indent=2)
    for resident in down:
        last = (resident.last_output or "").strip().rpartition("\n")[2]
        click.echo(f"nezuban: {resident.name} did not stay up: {last}", err=True)
    return 1 if down else 0


@click.command()
@click.argument("folder", required=False, metavar="[DIR]", type=click.Path(path_type=Path))
@click.option("--name", help='Default: "main" for the first resident, then the name of DIR.')
@_agent_option
@_schedule_option
@click.option(
    "--language",
    type=click.Choice(["en", "ja"], case_sensitive=False),
    help="Of prompts, alerts and the console. It is kept in config.toml.",
)
@click.option(
    "--no-service", is_flag=True, help="Run a plain background daemon, not launchd or systemd."
)
@json_option
def up(  # noqa: PLR0913 - one for each option
    folder: Path | None,
    name: str | None,
    agent: str | None,
    schedule: str | None,
    *,
    language: str | None,
    no_service: bool,
    as_json: bool,
) -> int:
    """Keep an agent resident in DIR, and start everything.

    Without DIR it starts the residents that you have, or makes the first one here.
    --schedule also changes that of a resident that you have.
    """
    home = Home.find()
    wanted = Wanted(
        folder=folder,
        name=name,
        agent=agent,
        schedule=schedule,
        language=language,
        use_service=not no_service,
    )
    done = residents.up(
        home, wanted, _tell_enrolled, lambda how: None if as_json else tell_started(home, how)
    )
    way = done.started.way if done.started else None
    return _welcome(home, done.residents, as_json=as_json, started=way)


@click.command()
@click.argument("name")
@click.argument("command", nargs=-1)
@click.option(
    "--dir", "folder", default=".", type=click.Path(path_type=Path), help="Default: here."
)
@_agent_option
@_schedule_option
@json_option
def add(  # noqa: PLR0913 - one for each option
    name: str,
    command: tuple[str, ...],
    folder: Path,
    agent: str | None,
    schedule: str | None,
    *,
    as_json: bool,
) -> None:
    """Add a resident. Its own COMMAND may follow `--`."""
    home = Home.find()
    settings = residents.new_settings(folder, agent, command, schedule)
    running = residents.add(home, name, settings, _tell_enrolled)
    if as_json:
        print_json({"name": name, "memory": home.memory_of(name)})
        return
    say(f"Added {name}. Its memory is in {home.memory_of(name)}.")
    if settings.has_pane:
        say(f"Talk to it: nezuban attach {name}" if running else "Start it: nezuban up")


@click.command()
@name_argument
@json_option
def start(name: str | None, *, as_json: bool) -> int:
    """Start a resident that is stopped or has failed."""
    home = Home.find()
    return _welcome(home, residents.start(home, name), as_json=as_json)


@click.command()
@click.argument("name")
@timeout_option
@force_option
@json_option
def remove(name: str, timeout: float | None, *, force: bool, as_json: bool) -> None:
    """Flush, stop and remove a resident. Its memory is kept."""
    home = Home.find()
    order = Order(timeout=timeout, force=force)
    residents.remove(home, name, order, None if as_json else records.StepPrinter().with_outcome)
    if as_json:
        print_json({"name": name, "memory": home.memory_of(name)})
    else:
        say(f"Removed {name}. Its memory stays in {home.memory_of(name)}.")


@click.command()
@timeout_option
@force_option
@json_option
def down(timeout: float | None, *, force: bool, as_json: bool) -> None:
    """Flush and stop every resident, then the daemon."""
    order = Order(timeout=timeout, force=force)
    progress = None if as_json else records.StepPrinter().with_outcome
    ended = residents.down(Home.find(), order, progress)
    if as_json:
        print_json({"rollovers": ended})
    else:
        say("nezuban is down. `nezuban up` brings the residents back, briefed.")
