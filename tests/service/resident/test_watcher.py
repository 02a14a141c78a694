"""Two looks that are alike do not show that nothing moved between them."""

import itertools

import pytest

from nezuban.activity.observing import Look
from nezuban.resident.watcher import Watcher
from nezuban_supervisor.rollover.judgement import obstacle_to_typing
from nezuban_supervisor.screen.reading import Box, Reading
from nezuban_supervisor.screen.rules import State

READY = Reading(State.IDLE, "empty_box", box=Box("", ("",), whole=True, maybe_wrapped=False))


@pytest.mark.parametrize(("frames", "moves"), [("◢◢◣◤◥", True), ("◢", False)])
def test_a_spinner_that_was_twice_on_one_frame_is_told_from_a_redrawn_screen(
    make_resident, clock, monkeypatch, frames, moves
):
    resident, shown = make_resident(), itertools.cycle(frames)
    resident.run.signals.heard = False
    watcher = Watcher(resident)

    def capture(_run):
        return None, Look(reading=READY, steady=next(shown), output_at=int(clock()), running=True)

    monkeypatch.setattr(watcher, "_capture", capture)
    watcher.look()
    clock.advance(3)
    assert obstacle_to_typing(watcher.look()) is None

    assert watcher.finds_motion() is moves
