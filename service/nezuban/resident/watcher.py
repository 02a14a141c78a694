"""Reads a resident's pane and signals, and hands them to `observe`."""

import copy
from contextlib import suppress
from typing import NamedTuple

from msgspec.structs import replace

from nezuban.activity import transitions
from nezuban.activity.dialogs import Dialog, dialog_of, still_asked
from nezuban.activity.observing import Look, observe, silent_end
from nezuban.activity.turns import running_turn
from nezuban.resident import limits
from nezuban.resident.resident import Resident
from nezuban.state.run import Run
from nezuban_supervisor.drivers.base import MODE, Delivery
from nezuban_supervisor.drivers.wrapped import was_given, wrapped_agent
from nezuban_supervisor.errors import TmuxError, TmuxTimeoutError
from nezuban_supervisor.polling import poll
from nezuban_supervisor.rollover.events import Sight
from nezuban_supervisor.rollover.judgement import STILL_BEFORE_TYPING
from nezuban_supervisor.screen.capture import Screen
from nezuban_supervisor.screen.menu import Menu, read_menu
from nezuban_supervisor.screen.reading import Reading, classify
from nezuban_supervisor.screen.rules import State
from nezuban_supervisor.tmux.pane import PaneFacts

NO_AGENT = Sight(state=State.UNKNOWN, alive=False)
_DEAD_PANE_KEEPS = 0.5  # each step of a crash's rollover looks, and a dead pane does not change


class Seen(NamedTuple):
    """A run as it stands after one look, with that look and its sight."""

    run: Run
    screen: Look
    sight: Sight

    @property
    def dialog(self) -> Dialog | None:
        run, screen, sight = self
        if sight.state is not State.BLOCKED:
            return None
        return dialog_of(run.marker, run.activity, run.signals.asks, screen.menu or Menu())

    @property
    def turn(self) -> str:
        run, screen, sight = self
        return running_turn(run.marker, run.activity, run.signals, screen, sight)


class Watcher:
    """`look` brings the run up to date, and `peek` a copy of it."""

    def __init__(self, resident: Resident) -> None:
        self._resident = resident
        self.facts: PaneFacts | None = None
        self.screen = Look(reading=Reading(State.UNKNOWN, "not_seen"))
        self.dialog: Dialog | None = None
        self.turn = ""  # the id of the one that runs
        self.seen_alive_at = 0.0
        self._captured_at = 0.0

    @property
    def reading(self) -> Reading:
        return self.screen.reading

    @property
    def fault(self) -> str | None:
        return self.screen.fault

    def look(self, *, flushing: bool = False) -> Sight:
        """While `flushing`, whatever the agent prints is taken for its answer to us."""
        run = self._resident.run
        if run is None or run.pane is None:
            self.dialog, self.turn = None, ""
            return NO_AGENT
        screen, facts, now = self.screen, self.facts, self._resident.uptime()
        dead = facts is not None and facts.dead and facts.run == run.marker and not screen.running
        if not dead or now - self._captured_at > _DEAD_PANE_KEEPS:
            self._captured_at = now
            self.facts, screen = self._capture(run)
        seen = self._observe(run, screen, flushing=flushing)
        self.screen, sight, self.dialog, self.turn = seen.screen, seen.sight, seen.dialog, seen.turn
        limits.follow(self._resident, sight, screen.reading)
        sight = replace(sight, limited_for=self._resident.marks.limited_for(self._resident.clock()))
        if sight.alive:
            self.seen_alive_at = self._resident.clock()
            if self.facts and run.came_up and self.screen.box_is_cut_off:
                self._undo_small_window(run, self.facts)
        return sight

    def peek(self, *, flushing: bool = False) -> Seen | None:
        """What a look would find now. It changes nothing, and raises if tmux fails."""
        run = self._resident.run
        if run is None or run.pane is None:
            return None
        running = _is_running(run)
        screen = self._read(*self._resident.pane.look(), running=running)
        scratch = replace(run, signals=copy.deepcopy(run.signals))
        return self._observe(scratch, screen, flushing=flushing)

    def finds_motion(self) -> bool:
        """Call before typing. Two looks far apart can catch a spinner on the same frame.

        So if tmux has had output since the last change that was seen, watch the screen closely.
        """
        run, output_at = self._resident.current, self.screen.output_at
        before = run.activity
        recent = self._resident.clock() - output_at < STILL_BEFORE_TYPING + 1  # whole seconds
        if run.signals.heard or output_at <= before.still_since or not recent:
            return False

        def has_moved() -> bool:
            return not self.look().alive or run.activity.steady != before.steady

        return bool(poll(has_moved, STILL_BEFORE_TYPING, every=0.1))

    def note_typing(self) -> None:
        self._resident.current.apply(transitions.ended_paste, self._resident.clock())

    def _observe(self, run: Run, screen: Look, *, flushing: bool) -> Seen:
        resident, process, signals = self._resident, run.process, run.signals
        driver = resident.kit.driver
        if driver.ladders and not signals.granted:  # an earlier release started it
            signals.granted = driver.stated_permissions(resident.place)
        driver.listen(resident.place, signals, process.pid if process else 0)
        if screen.reading.mode:
            signals.permitted(MODE, screen.reading.mode)
        if signals.tools and (process is None or (run.inner or process).is_suspended()):
            screen = replace(screen, suspended=True)
        now = resident.clock()
        run.rewind(now)
        was_up = run.came_up
        run.activity, sight = observe(run.activity, screen, signals, now, flushing=flushing)
        if run.came_up and not was_up and process and screen.running:
            self._examine_start(run, process.pid)
            sight = replace(sight, briefed=run.briefed)
        if outcome := silent_end(signals, sight.state):
            signals.ended(outcome, at=run.activity.still_since)
        seen = Seen(run, screen, replace(sight, briefed=False) if run.owes_plan else sight)
        if signals.asks and sight.state is not State.UNKNOWN:  # that may be a half-drawn frame
            shown = self.dialog.ask if self.dialog else None
            signals.asks = still_asked(signals.asks, shown, seen.dialog, now)
        return seen

    def _examine_start(self, run: Run, pid: int) -> None:
        """Find the agent under any wrapper, and check that the briefing got through to it."""
        driver, place = self._resident.kit.driver, self._resident.place
        run.inner = wrapped_agent(pid, driver.program)
        if run.carrier:
            run.lost_arguments = not was_given(pid, driver.program, run.carrier)
            arrived = not run.lost_arguments and driver.reads_briefing(place)
            if run.activity.delivery is Delivery.ARGUMENT and not arrived:
                run.apply(transitions.missed_briefing)

    def _undo_small_window(self, run: Run, facts: PaneFacts) -> None:
        """A phone that has left may have left too little room to read the box."""
        with suppress(TmuxError):
            if self._resident.pane.regain_size(facts):
                run.apply(transitions.moved_screen, self._resident.clock())

    def _capture(self, run: Run) -> tuple[PaneFacts | None, Look]:
        tmux, running, fault = self._resident.household.tmux, _is_running(run), None
        try:
            for _ in range(2):
                try:
                    facts, screen = self._resident.pane.look()
                except TmuxTimeoutError:
                    raise
                except TmuxError:
                    tmux.panes()  # mends a deleted socket
                else:
                    return facts, self._read(facts, screen, running=running)
            listed = tmux.panes().get(self._resident.name)
            if listed and listed.run == run.marker:
                fault = "cannot read the pane, though tmux lists it. See `nezuban doctor`."
        except TmuxError as error:
            fault = str(error)
        return None, Look(running=running, fault=fault)

    def _read(self, facts: PaneFacts, screen: Screen, *, running: bool) -> Look:
        rules = self._resident.kit.rules
        reading = classify(rules, screen)
        has_menu = reading.state in {State.BLOCKED, State.UNKNOWN}  # a signal may say "blocked"
        return Look(
            reading=reading,
            menu=read_menu(rules, screen, has_box=bool(reading.box)) if has_menu else None,
            text=screen.text,
            steady=rules.steady(screen),
            output_at=facts.output_at,
            keys_at=facts.keys_at,
            running=running,
        )


def _is_running(run: Run) -> bool:
    """A wrapper may outlive its agent, as `claude; exec bash` does."""
    lives = run.process is not None and run.process.is_alive()
    return lives and not run.ending and (run.inner is None or run.inner.is_alive())
