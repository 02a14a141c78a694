import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import pytest

from nezuban_supervisor.polling import poll
from nezuban_supervisor.screen.rules import State, load_rules
from nezuban_supervisor.tmux.pane import Pane, list_panes, spawn
from nezuban_supervisor.tmux.server import CONFIGURATION, TmuxServer
from nezuban_supervisor.tmux.typist import Typed, Typist

RULES = load_rules("demo")


@pytest.fixture
def pane(tmp_path):
    (tmp_path / "tmux.conf").write_text(CONFIGURATION)
    environment = {"HOME": str(tmp_path), "LANG": "C.UTF-8"}
    with tempfile.TemporaryDirectory(prefix="nz", dir="/tmp") as folder:  # a short socket path
        server = TmuxServer(Path(folder, "tmux"), tmp_path / "tmux.conf", environment)
        server.start()
        try:
            spawn(
                server, "main", "run", [sys.executable, "-m", "nezuban_supervisor.stand_in"], None
            )
            pane = Pane(server, list_panes(server)["main"].id)
            assert poll(lambda: Typist(pane, RULES).read().state is State.IDLE, 30)
            yield pane
        finally:
            server.run("kill-server")


def test_text_that_leaves_the_box_at_its_enter_is_submitted(pane):
    assert Typist(pane, RULES).submit("a heron", lambda: False) is Typed.SUBMITTED
    assert "you: a heron" in pane.history(0)


def test_text_that_a_dialog_displaces_before_any_enter_is_not_submitted(pane):
    class Overtaken(Typist):
        """The person opens a dialog just as the paste has been seen in the box."""

        def read(self):
            reading = super().read()
            if reading.box and reading.box.text == "a heron":
                for key in ("C-u", *"/ask", "Enter"):
                    pane.press(key)
                assert poll(lambda: Typist(pane, RULES).read().state is State.BLOCKED, 30)
            return reading

    assert Overtaken(pane, RULES).submit("a heron", lambda: False) is Typed.STUCK
    assert "a heron" not in pane.history(0)
    assert Typist(pane, RULES).read().state is State.BLOCKED


@pytest.mark.parametrize(
    ("drawn", "result"),
    [
        ("Slash commands cannot be queued", Typed.SUBMITTED),
        ("? for shortcuts", Typed.SUBMITTED),
        ("› /model  choose what model to use", Typed.STUCK),
    ],
)
def test_a_command_that_stays_in_the_box_gets_another_enter_unless_a_menu_is_open(
    pane, monkeypatch, drawn, result
):
    press, enters = Pane.press, []

    def lose_the_first(self, key):
        enters.append(key)
        return len(enters) == 1 or press(self, key)

    class Redrawn(Typist):
        def read(self):
            reading = super().read()
            return replace(reading, above=f"{reading.above}\n{drawn}") if enters else reading

    monkeypatch.setattr(Pane, "press", lose_the_first)

    assert Redrawn(pane, RULES).submit("/clear", lambda: False) is result
    assert len(enters) == (2 if result is Typed.SUBMITTED else 1)
