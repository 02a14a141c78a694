"""Gives a rollover a window that it can read, when an attached phone has made it too small."""

from contextlib import suppress

from nezuban.activity import transitions
from nezuban.resident.resident import Resident
from nezuban.resident.watcher import Watcher
from nezuban_supervisor.errors import TmuxError
from nezuban_supervisor.rollover.events import Sight
from nezuban_supervisor.rollover.state import Rollover


class WindowHold:
    """The phone gets its own size back when the rollover ends, or waits for the person."""

    def __init__(self, resident: Resident, watcher: Watcher) -> None:
        self._resident = resident
        self._watcher = watcher
        self._held = False

    def take_over(self) -> None:
        """A daemon that was killed may have left the size pinned."""
        if self._resident.run and self._resident.run.pane:
            with suppress(TmuxError):
                self._resident.pane.unpin_size()

    def review(self, rollover: Rollover, sight: Sight) -> None:
        resident, facts = self._resident, self._watcher.facts
        if facts is None or not facts.attached or sight.away < rollover.policy.quiet:
            self.release()
        elif facts.small and self._watcher.screen.box_is_cut_off:
            with suppress(TmuxError):
                resident.pane.pin_size()
                self._held = True
                resident.current.apply(transitions.moved_screen, resident.clock())

    def release(self) -> None:
        resident = self._resident
        if self._held and resident.run:
            with suppress(TmuxError):
                resident.pane.unpin_size()
                resident.run.apply(transitions.moved_screen, resident.clock())
        self._held = False
