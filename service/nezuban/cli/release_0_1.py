"""Functions that 0.1.0's command line offered, in their old form.

They are reached through `moved.py`. nezuban itself uses none of them.
"""

from nezuban.app import rollovers, service
from nezuban.cli.records import StepPrinter
from nezuban.cli.service import tell_started
from nezuban.control.client import Ordered
from nezuban.home import Home
from nezuban.state.journal import Record


def follow(home: Home, name: str, identifier: str, *, live: bool) -> Record:
    return rollovers.follow(home, Ordered(name, identifier), StepPrinter() if live else None)


def start_daemon(home: Home, *, use_service: bool, quiet: bool) -> str:
    started = service.start_daemon(home, use_service=use_service)
    if not quiet:
        tell_started(home, started)
    return started.way
