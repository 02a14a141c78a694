"""Following a rollover of the stand-in agent."""

import signal

import pytest

from nezuban.app import rollovers
from nezuban.control.client import NoDaemonError, Ordered
from nezuban.home import HOME_VARIABLE, RESIDENT_VARIABLE, own_command
from nezuban_supervisor.rollover.state import Order, Outcome
from tests.support.site import DEADLINE


@pytest.fixture
def home(site, monkeypatch):
    monkeypatch.setenv(HOME_VARIABLE, str(site.home.root))
    monkeypatch.delenv(RESIDENT_VARIABLE, raising=False)
    site.configure()
    return site.home


def test_a_rollover_is_followed_through_a_restart_of_the_daemon_to_one_outcome(site, home):
    site.start().talk("Paint the lighthouse.")
    outcomes = []

    def restart_at_first_look(_name, record):
        outcomes.append(record.outcome)
        if len(outcomes) == 1:
            site.stop_daemon(signal.SIGKILL)
            site.spawn([*own_command(), "daemon"])

    placed = rollovers.place_order(home, None, Order())
    record = rollovers.follow(home, placed.ordered, restart_at_first_look, patience=DEADLINE)

    assert placed.can_be_followed
    assert outcomes[0] is None
    assert [each for each in outcomes if each] == [record.outcome] == [Outcome.SAVED]


def test_giving_up_returns_the_record_so_far(site, home):
    site.start().talk("Paint the lighthouse.")
    placed = rollovers.place_order(home, None, Order())

    assert rollovers.follow(home, placed.ordered, give_up=lambda: True).outcome is None


def test_a_daemon_that_stays_away_ends_the_wait(home):
    with pytest.raises(NoDaemonError, match="ended during the rollover"):
        rollovers.follow(home, Ordered("main", "any"), patience=0)
