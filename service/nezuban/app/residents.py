"""Brings residents up and down, and adds and removes them."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from nezuban.app import enrolment
from nezuban.app.access import named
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
from nezuban_supervisor.errors import TmuxError
from nezuban_supervisor.polling import poll
from nezuban_supervisor.rollover.state import Order
from nezuban_supervisor.tmux.server import find_tmux

_START_TIMEOUT = 30.0
_END_TIMEOUT = 15.0


class Wanted(Struct, frozen=True, kw_only=True):
    """What `up` is asked for. With nothing set, it starts the residents that there are."""

    folder: Path | None = None
    name: str | None = None
    agent: str | None = None
    schedule: str | None = None
    language: str | None = None
    use_service: bool = True


class Enrolled(Struct, frozen=True):
    """A resident that has just been written into the config.

    It `inherits` if memory was kept under its name. If it is the first resident and does not,
    `passed_over` names the memory folders that it might have been meant to have.
    """

    name: str
    inherits: bool
    passed_over: tuple[str, ...]


class Up(Struct, frozen=True):
    """The residents that `up` was asked for. `started` is None if the daemon already ran."""

    residents: tuple[ResidentStatus, ...]
    started: Started | None


def up(
    home: Home,
    wanted: Wanted,
    on_enrolled: Callable[[Enrolled], None] = lambda _: None,
    on_started: Callable[[Started], None] = lambda _: None,
) -> Up:
    """Add the wanted resident if it is new, start the daemon if it is down, and wait for agents.

    The callbacks tell of each step when it is done, since a later one may take long or fail.
    """
    find_tmux()
    config = load_config(home)
    names = _with_panes(config)
    chosen = _choose_or_enrol(home, config, wanted, on_enrolled)
    if wanted.schedule:
        table = ["residents", chosen or choose_resident(names, None)]
        set_keys(home, table, {"schedule": wanted.schedule})
    if wanted.language:
        set_keys(home, [], {"language": wanted.language})
    started = None
    if not daemon_pid(home):
        started = start_daemon(home, use_service=wanted.use_service)
        on_started(started)
    if chosen:
        DaemonClient(home).start(chosen)
    return Up(_settled(home, [chosen] if chosen else names), started)


def new_settings(
    folder: Path, agent: str | None, command: tuple[str, ...] = (), schedule: str | None = None
) -> ResidentConfig:
    """A new resident's settings. Without `agent`, it gets the first that is on PATH."""
    return ResidentConfig(
        agent=(agent or enrolment.find_agent()).lower(),
        dir=folder.expanduser().resolve(),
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
    on_enrolled(_enrol(home, name, settings))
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


def _choose_or_enrol(
    home: Home, config: Config, wanted: Wanted, on_enrolled: Callable[[Enrolled], None]
) -> str | None:
    """The one resident that is wanted, enrolled first if it is new. None stands for all."""
    folder, name, agent, names = wanted.folder, wanted.name, wanted.agent, _with_panes(config)
    if folder and not name and str(folder) in names and not folder.exists():
        folder, name = None, str(folder)  # most other commands take a name there
    if names and not (folder or name or agent):
        return None
    where = (folder or Path()).expanduser().resolve()
    if name in names and not folder:
        return name
    for each in names:
        settings = config.residents[each]
        is_there = (settings.dir or where).resolve() == where
        if is_there and name in {None, each} and agent in {None, settings.agent}:
            return each
    name = name or enrolment.free_name(home, config, where)
    on_enrolled(_enrol(home, name, new_settings(where, agent)))
    return name


def _enrol(home: Home, name: str, settings: ResidentConfig) -> Enrolled:
    config = load_config(home)
    left = enrolment.unclaimed(home, config)
    enrolment.enrol(home, name, settings)
    inherits = name in left
    return Enrolled(name, inherits, () if inherits or config.residents else tuple(left))


def _settled(home: Home, names: list[str]) -> tuple[ResidentStatus, ...]:
    """The residents' status, once none is still starting."""

    def look() -> tuple[ResidentStatus, ...]:
        return tuple(r for r in DaemonClient(home).status().residents if r.name in names)

    poll(lambda: all(r.state != "starting" for r in look()), _START_TIMEOUT, every=0.2)
    return look()
