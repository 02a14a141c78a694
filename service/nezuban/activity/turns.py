"""Says which turn is running, so that an order to stop it cannot reach another."""

from nezuban.activity.account import Activity
from nezuban.activity.dialogs import token
from nezuban.activity.observing import Look
from nezuban_supervisor.drivers.signals import Signals
from nezuban_supervisor.rollover.events import READY, Sight
from nezuban_supervisor.screen.rules import State


def running_turn(run: str, activity: Activity, signals: Signals, look: Look, sight: Sight) -> str:
    """An id that holds however the screen changes. Empty unless the agent is at work."""
    shown = look.reading.state
    # The signals hold a stopped turn open for a moment, and a draft can hide a running one.
    at_work = shown is State.BUSY or signals.status is State.BUSY
    hidden = shown is State.DRAFT and signals.status is None
    if sight.state is not State.BUSY or not (at_work or hidden or shown not in READY):
        return ""
    ended = [turn.began_at for turn in activity.history if turn.ended_at is not None]
    return token(run, signals.prompts, ended[-1:])
