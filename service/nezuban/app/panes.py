"""Finds a resident's pane straight from tmux, so that it works with the daemon busy or down."""

import os
from contextlib import suppress
from dataclasses import dataclass, replace

from nezuban.errors import NezubanError
from nezuban.home import Home
from nezuban.tmux_host import tmux_server
from nezuban_supervisor.errors import NoServerError
from nezuban_supervisor.screen.capture import Screen
from nezuban_supervisor.tmux.habits import Habits, read_habits
from nezuban_supervisor.tmux.pane import Pane, PaneFacts, list_panes
from nezuban_supervisor.tmux.server import TmuxServer


class NoPaneError(NezubanError):
    """The resident has no pane in tmux."""


@dataclass(frozen=True)
class ResidentPane:
    """A pane to look at or attach to. Only the daemon types into it."""

    server: TmuxServer
    facts: PaneFacts

    def screen(self) -> Screen:
        return Pane(self.server, self.facts.id).look()[1]

    def attach_command(self) -> list[str]:
        return self.server.command_line("attach-session", "-t", self.facts.id)


def find_pane(home: Home, name: str) -> ResidentPane:
    server = tmux_server(home)
    with suppress(NoServerError, KeyError):
        return ResidentPane(server, list_panes(server)[name])
    raise NoPaneError(f"{name} has no pane. Run `nezuban up`, or `nezuban start {name}`.").coded(
        "not_running", name=name
    )


def detach_keys(home: Home) -> str:
    """What leaves an agent running after `nezuban attach` from this terminal: "Ctrl-A d"."""
    return _habits(home).detach_keys(nested=bool(os.environ.get("TMUX")))


def bring_habits(home: Home) -> None:
    """Give our server the person's tmux keys. Call from the process that becomes the client."""
    client = os.getpid() if os.environ.get("TMUX") else None
    _habits(home).apply(tmux_server(home), nested_client=client)


def _habits(home: Home) -> Habits:
    habits = read_habits(os.environ)
    inside_ours = os.environ.get("TMUX", "").startswith(f"{home.tmux_socket},")
    return replace(habits, passing=habits.prefix) if inside_ours else habits
