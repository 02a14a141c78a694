"""Commands that bring residents up and down: `up`, `down`, `add`, `remove` and `start`."""

from pathlib import Path

import click
from msgspec.structs import asdict

from nezuban.app import residents
from nezuban.app.residents import Wanted
from nezuban.cli import records
from nezuban.cli.common import json_option, name_argument, print_json, say
from nezuban.cli.moving_in import Arrival, move_in, tell_enrolled
from nezuban.cli.rollover import force_option, timeout_option
from nezuban.cli.service import tell_started
from nezuban.cli.switch import offer_switch
from nezuban.cli.welcome import welcome
from nezuban.config.model import DEFAULT_SCHEDULE
from nezuban.home import Home
from nezuban_supervisor.rollover.state import Order
from nezuban_supervisor.schedule import parse_schedule


def _schedule(_context: click.Context, _option: click.Parameter, text: str | None) -> str | None:
    if text is not None:
        parse_schedule(text)
    return text


_schedule_option = click.option(
    "--schedule", callback=_schedule, help=f"HH:MM, cron or off. Default: {DEFAULT_SCHEDULE}."
)


@click.command()
@click.argument("folder", required=False, metavar="[DIR]", type=click.Path(path_type=Path))
@click.option("--name", help='Default: "main" for the first resident, then the name of DIR.')
@click.option(
    "--agent",
    help="Default: the one that was last used in DIR, or else the first of claude, codex, gemini, "
    "opencode on PATH.",
)
@_schedule_option
@click.option(
    "--language",
    type=click.Choice(["en", "ja"], case_sensitive=False),
    help="Of prompts, alerts and the console. It is kept in config.toml.",
)
@click.option("--fresh", is_flag=True, help="Take over no earlier or running session of DIR.")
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
    fresh: bool,
    no_service: bool,
    as_json: bool,
) -> int:
    """Keep an agent resident in DIR, and start everything.

    A new resident is given the earlier sessions of DIR, and can resume one that is running there.
    Without DIR it starts the residents that you have, or makes the first one here.
    --schedule also changes that of a resident that you have.
    """
    home, agent, arrival = Home.find(), agent and agent.lower(), Arrival()
    target = residents.find_target(home, folder, name, agent)
    if agent and target.switchable:
        target = offer_switch(home, target, target.switchable, agent, as_json=as_json)
    if target.name and target.folder:
        arrival = move_in(home, target.name, target.folder, agent, fresh=fresh, as_json=as_json)
    wanted = Wanted(
        name=target.name,
        resume=arrival.resumed,
        schedule=schedule,
        language=language,
        use_service=not no_service,
    )
    done = residents.up(home, wanted, lambda how: None if as_json else tell_started(home, how))
    way = done.started.way if done.started else None
    return welcome(home, done.residents, as_json=as_json, started=way, **asdict(arrival))


@click.command()
@click.argument("name")
@click.argument("command", nargs=-1)
@click.option(
    "--dir", "folder", default=".", type=click.Path(path_type=Path), help="Default: here."
)
@click.option("--agent", help="Default: the first of claude, codex, gemini, opencode on PATH.")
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
    running = residents.add(home, name, settings, tell_enrolled)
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
    return welcome(home, residents.start(home, name), as_json=as_json)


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
