"""Reads how the residents stand: from the daemon, or from the config when it is down."""

from msgspec.structs import replace

from nezuban.config.load import load_config
from nezuban.config.model import Config, ResidentConfig
from nezuban.control.client import DaemonClient, NoDaemonError
from nezuban.control.status import ResidentStatus, Status
from nezuban.home import Home
from nezuban.memory import choose_resident


def live_status(home: Home, name: str | None = None) -> Status:
    """Ask the daemon about every resident, or only the named one. Raises if it is down."""
    status = DaemonClient(home).status()
    if not name:
        return status
    choose_resident([resident.name for resident in status.residents], name)
    return replace(status, residents=tuple(r for r in status.residents if r.name == name))


def known_status(home: Home, config: Config | None = None) -> Status:
    """The daemon's status, or with the daemon down what the config tells, with `daemon_pid` 0.

    Given a `config`, it lists exactly that config's residents, even if the daemon holds another.
    """
    try:
        status = DaemonClient(home).status()
    except NoDaemonError:
        status = Status(residents=(), daemon_pid=0)
        config = config or load_config(home, thorough=False)
    if config is None:
        return status
    told = {resident.name: resident for resident in status.residents}
    residents = (told.get(name) or _unseen(name, each) for name, each in config.residents.items())
    return replace(status, residents=tuple(residents))


def _unseen(name: str, settings: ResidentConfig) -> ResidentStatus:
    """Agents outlive the daemon, and only it can read them."""
    state = "unknown" if settings.has_pane else "stopped"
    return ResidentStatus(name=name, agent=settings.agent, dir=None, state=state)
