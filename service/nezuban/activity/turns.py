"""Says which turn is running, so that an order to stop it reaches no other, and why one failed."""

from itertools import takewhile

from nezuban.activity.account import Activity
from nezuban.activity.dialogs import token
from nezuban.activity.observing import Look
from nezuban_supervisor.drivers.signals import Signals
from nezuban_supervisor.rollover.events import READY, Sight
from nezuban_supervisor.screen.rules import State

_WAITS_FOR_SUBAGENTS = "background_agent"


def running_turn(run: str, activity: Activity, signals: Signals, look: Look, sight: Sight) -> str:
    """An id that holds however the screen changes. Empty unless the agent is at work."""
    shown = look.reading.state
    # The signals hold a stopped turn open for a moment, and a draft can hide a running one.
    at_work = shown is State.BUSY or signals.status is State.BUSY
    hidden = shown is State.DRAFT and signals.status is None
    if sight.state is not State.BUSY or not (at_work or hidden or shown not in READY):
        return ""
    if look.reading.rule == _WAITS_FOR_SUBAGENTS or not (activity.open_turn or shown is State.BUSY):
        return ""  # Esc does not reach work in the background
    ended = [turn.began_at for turn in activity.history if turn.ended_at is not None]
    return token(run, signals.prompts, ended[-1:])


def failure_words(look: Look) -> str:
    """The row that the rules found, with those that it wraps onto."""
    rows, first = (
        [" ".join(row.strip(" │┃").split()) for row in look.text.split("\n")],
        look.reading.detail,
    )
    start = max((at for at, row in enumerate(rows) if first and row == first), default=None)
    if start is None:
        return first
    wrapped = takewhile(lambda row: row and not row.startswith(("─", "✻")), rows[start:])
    return " ".join(wrapped).lstrip("⎿∷■✕ ")
