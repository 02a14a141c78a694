"""`up`, `down`, `add`, `remove` and `start`."""

from contextlib import suppress
from pathlib import Path

import click

from nezuban.app import enrolment
from nezuban.cli import records
from nezuban.cli.common import json_option, name_argument, named, print_json, say, when
from nezuban.cli.rollover import force_option, timeout_option
from nezuban.cli.service import start_daemon
from nezuban.config.edit import remove_resident, set_keys
from nezuban.config.load import load_config
from nezuban.config.model import DEFAULT_SCHEDULE, ResidentConfig
from nezuban.control.client import call, order_rollover
from nezuban.control.lock import daemon_pid
from nezuban.control.status import ResidentStatus, Status
from nezuban.errors import NezubanError, RefusedError
from nezuban.home import Home
from nezuban.memory import choose_resident, own_resident
from nezuban.resident.placement import prepare
from nezuban.state.journal import Record
from nezuban.tmux_host import live_residents, refuse_unkept
from nezuban.units.finding import installed_manager
from nezuban.units.installer import switch_off
from nezuban_supervisor.errors import TmuxError
from nezuban_supervisor.polling import poll
from nezuban_supervisor.rollover.state import Order, Trigger
from nezuban_supervisor.schedule import parse_schedule
from nezuban_supervisor.tmux.server import find_tmux

_START_TIMEOUT = 30.0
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


def _enrol(home: Home, name: str, settings: ResidentConfig) -> None:
    config = load_config(home)
    left = enrolment.unclaimed(home, config)
    enrolment.enrol(home, name, settings)
    if name in left:
        click.echo(f"{name} takes up the memory that was kept under its name.", err=True)
    elif left and not config.residents:
        click.echo(
            f"{name} starts with no memory. To take up that of {' or '.join(left)}, "
            "add a resident of that name.",
            err=True,
        )


def _settled(home: Home, names: list[str]) -> list[ResidentStatus]:
    """The residents' status, once none is still starting."""

    def look() -> list[ResidentStatus]:
        return [r for r in call(home, "status", Status).residents if r.name in names]

    poll(lambda: all(r.state != "starting" for r in look()), _START_TIMEOUT, every=0.2)
    return look()


def _welcome(home: Home, residents: list[ResidentStatus], *, as_json: bool, **more: object) -> int:
    config = load_config(home)
    down = [resident for resident in residents if resident.state in {"backoff", "failed"}]
    if as_json:
        print_json({"residents": residents, **more})
    for resident in () if as_json else residents:
        name = resident.name
        say(f"{name} ({resident.agent}, in {resident.dir}) is {resident.state}.")
        for notice in resident.notices:
            say(notice.text, indent=2, colour="yellow")
        if resident in down:
            continue
        if resident.state == "stopped":
            say(f"Start it: nezuban start {name}", indent=2)
            continue
        kit, place = prepare(home, config, name)
        for step in kit.driver.first_steps(place):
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
    find_tmux()
    config = load_config(home)
    names = [name for name, settings in config.residents.items() if settings.has_pane]
    chosen = None
    if folder and not name and str(folder) in names and not folder.exists():
        folder, name = None, str(folder)  # most other commands take a name there
    if folder or name or agent or not names:
        where = (folder or Path()).expanduser().resolve()
        there = [n for n in names if (config.residents[n].dir or where).resolve() == where]
        there = [
            n for n in there if name in {None, n} and agent in {None, config.residents[n].agent}
        ]
        chosen = name if name in names and not folder else next(iter(there), None)
        if chosen is None:
            chosen = name or enrolment.free_name(home, config, where)
            agent = (agent or enrolment.find_agent()).lower()
            _enrol(home, chosen, ResidentConfig(agent=agent, dir=where))
    if schedule:
        table = ["residents", chosen or choose_resident(names, None)]
        set_keys(home, table, {"schedule": schedule})
    if language:
        set_keys(home, [], {"language": language})
    started = None
    if not daemon_pid(home):
        started = start_daemon(home, use_service=not no_service, quiet=as_json)
    if chosen:
        call(home, "start", str, name=chosen)
    residents = _settled(home, [chosen] if chosen else names)
    return _welcome(home, residents, as_json=as_json, started=started)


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
    settings = ResidentConfig(
        agent=(agent or enrolment.find_agent()).lower(),
        dir=folder.expanduser().resolve(),
        command=command,
        schedule=schedule or DEFAULT_SCHEDULE,
    )
    _enrol(home, name, settings)
    running = daemon_pid(home) is not None
    if running:
        call(home, "reload", type(None))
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
    name = call(home, "start", str, name=named(home, name))
    return _welcome(home, _settled(home, [name]), as_json=as_json)


def _stop_all(
    home: Home, names: list[str], *, quiet: bool, timeout: float | None, force: bool
) -> dict[str, Record]:
    """Flush and stop them side by side. Raises if one is left running."""
    if own_resident(home) in names:
        raise RefusedError("cannot do that from inside the resident. Run it in another terminal.")
    order = Order(trigger=Trigger.STOP, timeout=timeout, force=force)
    orders = [order_rollover(home, name, order) for name in names]
    ended = {}
    for name, identifier in orders:
        if identifier:
            ended[name] = records.follow(home, name, identifier, live=not quiet)
            if not quiet:
                records.tell(name, ended[name])
    for name, record in ended.items():
        if record.error and not record.stopped:
            raise NezubanError(f"{name} was not stopped: {record.error}")
    if left := [f"{name} ({r.reason or r.outcome})" for name, r in ended.items() if not r.stopped]:
        raise RefusedError(
            f"cannot stop {', '.join(left)}: the save is not confirmed. "
            "Add --force to rescue the conversation and stop."
        )
    return ended


@click.command()
@click.argument("name")
@timeout_option
@force_option
@json_option
def remove(name: str, timeout: float | None, *, force: bool, as_json: bool) -> None:
    """Flush, stop and remove a resident. Its memory is kept."""
    home = Home.find()
    residents = load_config(home).residents
    choose_resident(list(residents), name)
    running = daemon_pid(home) is not None
    if not residents[name].has_pane:  # it may have had an agent until the config was edited
        refuse_unkept({name} & set(live_residents(home)))
    if not running and name in live_residents(home):
        raise NezubanError(
            f"cannot remove {name}: its agent runs, and no daemon is there to save it. "
            "Run `nezuban up` first."
        )
    if running and residents[name].has_pane:
        _stop_all(home, [name], quiet=as_json, timeout=timeout, force=force)
        call(home, "forget", type(None), name=name)
    remove_resident(home, name)
    if running:
        call(home, "reload", type(None))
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
    home = Home.find()
    manager = installed_manager(home)
    ended: dict[str, Record] = {}
    if not daemon_pid(home) and (live := live_residents(home)):  # only a daemon can save them
        kept = {name for name, settings in load_config(home).residents.items() if settings.has_pane}
        refuse_unkept(set(live) - kept)
        start_daemon(home, use_service=manager is not None, quiet=True)
    if daemon_pid(home):
        residents = call(home, "status", Status).residents
        with suppress(TmuxError):  # stopping them says what is wrong with tmux
            refuse_unkept(set(live_residents(home)) - {r.name for r in residents if r.tmux})
        names = [r.name for r in residents if r.state != "stopped"]
        ended = _stop_all(home, names, quiet=as_json, timeout=timeout, force=force)
        call(home, "shut_down", type(None), start_next_time=names)
        if not poll(lambda: not daemon_pid(home), 15):
            raise NezubanError("the daemon has not ended. See `nezuban logs`.")
    if manager:
        switch_off(home, manager)
    if as_json:
        print_json({"rollovers": ended})
    else:
        say("nezuban is down. `nezuban up` brings the residents back, briefed.")
