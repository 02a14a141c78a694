"""Plays two nights, and checks each claim that it makes about them."""

import secrets
from collections.abc import Callable
from pathlib import Path
from typing import Protocol

from msgspec import Struct

from nezuban.app.rollovers import follow
from nezuban.control.client import DaemonClient
from nezuban.control.scratch import scratch_daemon
from nezuban.control.status import ResidentStatus
from nezuban.home import Home
from nezuban.state.journal import Record
from nezuban.tmux_host import tmux_server
from nezuban.wording import REASONS, STEPS
from nezuban_supervisor.polling import poll
from nezuban_supervisor.rollover.state import Order, Outcome
from nezuban_supervisor.tmux.pane import Pane

NAME = "demo"
_CONFIG = f'[residents.{NAME}]\nagent = "demo"\ndir = "/"\nschedule = "off"\n'
_COLOURS = ("amber", "indigo", "crimson", "silver", "emerald", "violet")
_DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday")


class Say(Protocol):
    """Prints one paragraph."""

    def __call__(self, text: str, *, indent: int = 0, colour: str | None = None) -> None: ...


class Played(Struct, frozen=True):
    """What happened."""

    ok: bool
    rollovers: tuple[Record, ...]
    agent: str = "stand-in"


class _Stage:
    def __init__(self, home: Home, say: Say) -> None:
        self._home = home
        self._daemon = DaemonClient(home)
        self._say = say

    def status(self) -> ResidentStatus:
        return self._daemon.status().residents[0]

    def send(self, text: str, *, command: bool = False) -> None:
        self._daemon.send(NAME, text, command=command, queue=False)
        poll(lambda: self.status().state == "idle", 10)

    def talk(self, text: str) -> str:
        self._say(f"you: {text}", indent=2)
        self.send(text)
        place = self.status().tmux
        screen = Pane(tmux_server(self._home), (place and place.pane) or "").history(0)
        reply = screen.rpartition(f"you: {text}\n")[2].partition("\n─")[0]
        self._say(f"agent: {reply}", indent=2, colour="cyan")
        return reply

    def night(self, *, force: bool) -> Record:
        before = self.status().pid
        record = follow(self._home, self._daemon.roll_over(NAME, Order(force=force, timeout=15)))
        for step in dict.fromkeys(step.step for step in record.steps if step.step in STEPS):
            self._say(f"- {STEPS[step]}", indent=2)
        why = f", as {REASONS[record.reason]}" if record.reason else ""
        self._say(f"Outcome: {record.outcome}{why}.", indent=2, colour="yellow" if why else "green")
        if record.stratum:
            self._say(f"Stratum: {Path(record.stratum).name}", indent=2)
        self._say(f"The agent's pid went from {before} to {self.status().pid}.", indent=2)
        return record


def play(say: Say, then: Callable[[Home], None] = lambda _: None) -> Played:
    """`then` gets the throwaway home while it still stands, if all went well."""
    say(
        "The daemon and tmux are real, in a throwaway home. "
        "The agent is a stand-in: a small script with no model behind it."
    )
    colour, day = secrets.choice(_COLOURS), secrets.choice(_DAYS)
    with scratch_daemon(_CONFIG) as home:
        stage = _Stage(home, say)
        say("\nFirst night: the agent saves.")
        stage.talk(f"An idea: paint the lighthouse {colour}.")
        first = stage.night(force=False)
        knows = colour in stage.talk("What about the lighthouse?")
        say("\nSecond night: its flush fails.")
        stage.talk(f"Also, the ferry leaves on {day}.")
        stage.send("/fail", command=True)
        second = stage.night(force=True)
        knows_too = day in stage.talk("When does the ferry go?")
        ok = (first.outcome, second.outcome) == (Outcome.SAVED, Outcome.UNCONFIRMED) and all(
            (first.briefed, knows, second.rescued, second.briefed, knows_too)
        )
        if ok:
            say(
                "\nNothing was lost on either night. With your own agent: nezuban up DIR",
                colour="green",
            )
            then(home)
        else:
            say("\nThe demo did not go as it should. Run `nezuban doctor`.", colour="red")
    return Played(ok, (first, second))
