"""A resident with a real home and database, a clock that the test sets, and no tmux."""

from datetime import UTC, datetime

import pytest
import tomlkit

from nezuban.activity.account import Activity
from nezuban.alerts.notices import Notices
from nezuban.config.load import load_config
from nezuban.daemon.logs import open_log
from nezuban.home import Home
from nezuban.resident.resident import Household, Resident
from nezuban.state.run import Run
from nezuban.state.store import open_or_replace
from nezuban.tmux_host import TmuxHost
from nezuban_supervisor.drivers.signals import Signals


class Clock:
    def __init__(self):
        self.now = datetime(2026, 3, 1, tzinfo=UTC).timestamp()

    def __call__(self):
        return self.now

    def advance(self, seconds):
        self.now += seconds


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def make_resident(tmp_path, clock):
    """Its agent has just come up, at midnight UTC. A second call is a new daemon."""
    home = Home(tmp_path / "nz")
    home.create()
    store, log = open_or_replace(home.state)[0], open_log(home.log)

    def make(**settings):
        main = {"agent": "demo", "dir": str(tmp_path), **settings}
        home.config.write_text(tomlkit.dumps({"timezone": "UTC", "residents": {"main": main}}))
        notices = Notices(store, log, clock)
        household = Household(home, store, TmuxHost(home), notices, log, clock, clock)
        resident = Resident(household, "main", load_config(home))
        resident.run = resident.run or Run(
            marker="a-run",
            agent=main["agent"],
            started_at=clock(),
            pane="%1",
            signals=Signals(heard=True),
            activity=Activity(came_up=True, briefed=True),
        )
        home.run_of("main").mkdir(parents=True, exist_ok=True)
        return resident

    return make
