"""Brings residents up and down, and adds and removes them."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from nezuban.app import enrolment
from nezuban.app.access import named
from nezuban.app.enrolment import Enrolled
from nezuban.app.rollovers import Progress, stop_all
from nezuban.app.service import Started, start_daemon
from nezuban.config.edit import remove_resident, set_keys
from nezuban.config.load import load_config
from nezuban.config.model import DEFAULT_SCHEDULE, Config, ResidentConfig
from nezuban.control.client import DaemonClient
from nezuban.control.lock import daemon_pid
from nezuban.control.status import ResidentStatus
from nezuban.errors import NezubanError
from nezuban.home import Home
from nezuban.memory import choose_resident
from nezuban.resident.placement import prepare
from nezuban.state.journal import Record
from nezuban.tmux_host import live_residents, refuse_unkept
from nezuban.units.installer import switch_off
from nezuban.units.managers import installed_manager
from nezuban_common.paths import real_path, same_path
from nezuban_supervisor.errors import TmuxError
from nezuban_supervisor.polling import poll
from nezuban_supervisor.rollover.state import Order, Trigger
from nezuban_supervisor.screen.rules import known_agents
from nezuban_supervisor.tmux.server import find_tmux

_START_TIMEOUT = 30.0
_END_TIMEOUT = 15.0


class Target(Struct, frozen=True):
    """What the arguments of `up` mean. With no `name`, all the residents that there are.

    `folder` is set if the resident is new. `switchable` names a resident that may have been meant,
    though it has another agent.
    """

    name: str | None = None
    folder: Path | None = None
    switchable: str | None = None


class Wanted(Struct, frozen=True, kw_only=True):
    """What `up` is to start and to set. `resume` is a session for the named resident to open."""

    name: str | None = None
    resume: str | None = None
    schedule: str | None = None
    language: str | None = None
    use_service: bool = True


class Up(Struct, frozen=True):
    """The residents that `up` was asked for. `started` is None if the daemon already ran."""

    residents: tuple[ResidentStatus, ...]
    started: Started | None


def find_target(home: Home, folder: Path | None, name: str | None, agent: str | None) -> Target:
    find_tmux()
    config = load_config(home)
    names = _with_panes(config)
    if folder and not name and str(folder) in names and not folder.exists():
        folder, name = None, str(folder)  # most other commands take a name there
    if names and not (folder or name or agent):
        return Target()
    where = real_path((folder or Path()).expanduser())
    if name in names and not folder:
        there = [name]
    else:
        there = [each for each in names if same_path(config.residents[each].dir or where, where)]
        there = [each for each in there if name in {None, each}]
    for each in there:
        if agent in {None, config.residents[each].agent}:
            return Target(each)
    switchable = there[0] if len(there) == 1 and agent in known_agents(home.agents) else None
    if name in there and not folder:
        return Target(name, switchable=switchable)
    return Target(name or enrolment.free_name(home, config, where), where, switchable)


def up(home: Home, wanted: Wanted, on_started: Callable[[Started], None] = lambda _: None) -> Up:
    """Start the daemon if it is down, and wait for the agents.

    `on_started` tells of the daemon at once, since the agents may take long or fail.
    """
    names = _with_panes(load_config(home))
    if wanted.schedule:
        table = ["residents", wanted.name or choose_resident(names, None)]
        set_keys(home, table, {"schedule": wanted.schedule})
    if wanted.language:
        set_keys(home, [], {"language": wanted.language})
    started = None
    if not daemon_pid(home):
        started = start_daemon(home, use_service=wanted.use_service)
        on_started(started)
    if wanted.resume:
        order = Order(trigger=Trigger.RESUME, resume=wanted.resume)
        DaemonClient(home).roll_over(wanted.name, order)
    elif wanted.name:
        DaemonClient(home).start(wanted.name)
    return Up(_settled(home, [wanted.name] if wanted.name else names), started)


def new_settings(
    folder: Path, agent: str | None, command: tuple[str, ...] = (), schedule: str | None = None
) -> ResidentConfig:
    """A new resident's settings. Without `agent`, it gets the first that is on PATH."""
    return ResidentConfig(
        agent=(agent or enrolment.find_agent()).lower(),
        dir=real_path(folder.expanduser()),
        command=command,
        schedule=schedule or DEFAULT_SCHEDULE,
    )


def add(
    home: Home,
    name: str,
    settings: ResidentConfig,
    on_enrolled: Callable[[Enrolled], None] = lambda _: None,
) -> bool:
    """Add a resident. True if a daemon runs, which then starts it."""
    new = enrolment.describe_memory(home, load_config(home), name)
    enrolment.enrol(home, name, settings)
    on_enrolled(new)
    running = daemon_pid(home) is not None
    if running:
        DaemonClient(home).reload()
    return running


def start(home: Home, name: str | None) -> tuple[ResidentStatus, ...]:
    """Start a resident that is stopped or has failed, and wait for its agent."""
    return _settled(home, [DaemonClient(home).start(named(home, name))])


def first_steps(home: Home, config: Config, name: str) -> list[str]:
    """What the person must do once by hand, before the agent can work unattended."""
    kit, place = prepare(home, config, name)
    return list(kit.driver.first_steps(place))


def remove(home: Home, name: str, order: Order, progress: Progress | None = None) -> None:
    """Flush and stop a resident, and take it out of the config. Its memory is kept."""
    daemon, residents = DaemonClient(home), load_config(home).residents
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
        stop_all(home, [name], order, progress)
        daemon.forget(name)
    remove_resident(home, name)
    if running:
        daemon.reload()


def down(home: Home, order: Order, progress: Progress | None = None) -> dict[str, Record]:
    """Flush and stop every resident, then the daemon. Returns the rollovers by resident."""
    daemon, manager = DaemonClient(home), installed_manager(home)
    ended: dict[str, Record] = {}
    if not daemon_pid(home) and (live := live_residents(home)):  # only a daemon can save them
        refuse_unkept(set(live) - set(_with_panes(load_config(home))))
        start_daemon(home, use_service=manager is not None)
    if daemon_pid(home):
        residents = daemon.status().residents
        with suppress(TmuxError):  # stopping them says what is wrong with tmux
            refuse_unkept(set(live_residents(home)) - {r.name for r in residents if r.tmux})
        names = [r.name for r in residents if r.state != "stopped"]
        ended = stop_all(home, names, order, progress)
        daemon.shut_down(start_next_time=names)
        if not poll(lambda: not daemon_pid(home), _END_TIMEOUT):
            raise NezubanError("the daemon has not ended. See `nezuban logs`.")
    if manager:
        switch_off(home, manager)
    return ended


def _with_panes(config: Config) -> list[str]:
    return [name for name, settings in config.residents.items() if settings.has_pane]


def _settled(home: Home, names: list[str]) -> tuple[ResidentStatus, ...]:
    """The residents' status, once none is still starting."""

    def look() -> tuple[ResidentStatus, ...]:
        return tuple(r for r in DaemonClient(home).status().residents if r.name in names)

    poll(lambda: all(r.state != "starting" for r in look()), _START_TIMEOUT, every=0.2)
    return look()
