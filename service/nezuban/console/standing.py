"""How the residents stand, by the daemon's word or, with the daemon down, by the config's."""

from nezuban.console.visit import Visit
from nezuban.control.client import NoDaemonError, call
from nezuban.control.status import ResidentStatus, Status


def status_of(visit: Visit) -> Status:
    """`daemon_pid` is 0 where no daemon runs."""
    try:
        status = call(visit.home, "status", Status)
    except NoDaemonError:
        status = Status(residents=(), daemon_pid=0)
    known = {resident.name: resident for resident in status.residents}
    residents = tuple(
        known.get(name) or ResidentStatus(name=name, agent=each.agent, dir=None, state="unknown")
        for name, each in visit.config.residents.items()
    )
    return Status(residents=residents, daemon_pid=status.daemon_pid, notices=status.notices)
