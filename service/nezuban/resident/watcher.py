"""Looks at a resident's pane and signals, and says what they amount to."""

import math
from contextlib import suppress

from nezuban.resident.resident import Resident
from nezuban.state.run import Run
from nezuban_memory.masking import mask
from nezuban_memory.prompts.marks import is_ours
from nezuban_supervisor.drivers.base import Delivery
from nezuban_supervisor.drivers.signals import Signals
from nezuban_supervisor.errors import TmuxError, TmuxTimeoutError
from nezuban_supervisor.rollover.events import READY, Sight, Turn
from nezuban_supervisor.rollover.judgement import SETTLE_IN_DOUBT, STILL_BEFORE_TYPING
from nezuban_supervisor.screen.capture import Screen
from nezuban_supervisor.screen.matching import is_drawn_faithfully, squeeze
from nezuban_supervisor.screen.reading import Box, Reading, classify
from nezuban_supervisor.screen.rules import State
from nezuban_supervisor.tmux.pane import PaneFacts
from nezuban_supervisor.tmux.pastes import is_paste_of

_SILENT_END_AFTER = 3.0  # an open turn whose screen has been idle this long was interrupted
_OWN_ECHO = 1.5  # our own prompt's echo is no progress


class Watcher:
    """Keeps the run's account of who did what up to date."""

    def __init__(self, resident: Resident) -> None:
        self._resident = resident
        self.facts: PaneFacts | None = None
        self.reading = Reading(State.UNKNOWN, "not_seen")
        self.fault: str | None = None  # why tmux could not be asked
        self.seen_alive_at = 0.0
        self.left_in_box = False  # the box holds a paste of ours, and nothing else
        self._steady: str | None = None
        self._still_since = 0.0
        self._resting = True

    def look(self, *, flushing: bool = False) -> Sight:
        """While `flushing`, whatever the agent prints is taken for its answer to us."""
        resident, run = self._resident, self._resident.run
        if run is None or run.pane is None:
            return Sight(state=State.UNKNOWN, alive=False)
        alive = run.process is not None and run.process.is_alive() and not run.ending
        screen = self._capture(run)
        resident.kit.driver.listen(
            resident.place, run.signals, run.process.pid if run.process else 0
        )
        now = resident.clock()
        run.rewind(now)
        self._still_since = min(self._still_since, now)
        self.left_in_box = False
        if screen is None or self.facts is None:
            self.reading = Reading(State.UNKNOWN, "no_pane")
            alive = alive and self.fault is not None
        else:
            self.reading = classify(resident.kit.rules, screen)
            run.modal = run.modal or self.reading.inserting
            self._note_output(run, screen, self.facts, now)
            self._note_person(run, self.facts, now)
            if alive and run.came_up:
                self._undo_small_window(run, self.facts)
        if alive:
            self.seen_alive_at = now
        still = now - self._still_since
        state = self._state(run.signals, still) if alive and screen else State.UNKNOWN
        self._note_rest(run, state, still, flushing=flushing)
        return self._sight(run, state, now, alive=alive)

    def note_typing(self) -> None:
        """The screen has moved, though it may now look as before: opencode's does, at first."""
        self._still_since = self._resident.clock()

    def note_message(self) -> None:
        """A message has gone. From here on, what the screen does is the person's doing."""
        run = self._resident.current
        run.own_since, self._resting = None, False
        run.spoke_at = run.changed_at = self._resident.clock()

    @property
    def box_is_cut_off(self) -> bool:
        box = self.reading.box
        return not box.whole if box else self.reading.state is State.UNKNOWN

    def _undo_small_window(self, run: Run, facts: PaneFacts) -> None:
        """A phone that has left may have left too little room to read the box."""
        with suppress(TmuxError):
            if self.box_is_cut_off and self._resident.pane.regain_size(facts):
                run.own_since = self._resident.clock()

    def _capture(self, run: Run) -> Screen | None:
        self.facts = self.fault = None
        try:
            for _ in range(2):
                try:
                    self.facts, screen = self._resident.pane.look()
                except TmuxTimeoutError:
                    raise
                except TmuxError:
                    self._resident.household.tmux.panes()  # mends a deleted socket
                else:
                    return screen
            listed = self._resident.household.tmux.panes().get(self._resident.name)
            if listed and listed.run == run.marker:
                self.fault = "cannot read the pane, though tmux lists it. See `nezuban doctor`."
        except TmuxError as error:
            self.fault = str(error)
        return None

    def _note_output(self, run: Run, screen: Screen, facts: PaneFacts, now: float) -> None:
        steady = self._resident.kit.rules.steady(screen)
        if steady == self._steady:
            return
        self._steady, self._still_since = steady, min(now, facts.output_at + 1)
        fingerprint = Screen(steady).fingerprint
        if fingerprint == run.fingerprint:
            return
        run.fingerprint = fingerprint
        run.last_screen = "" if run.signals.heard else screen.text
        if run.own_since is None or now - run.own_since > _OWN_ECHO:
            run.changed_at = self._still_since
        if run.own_since is None and not run.signals.heard:
            run.spoke_at = self._still_since
            run.changes += self._resting
        self._resting = False

    def _note_person(self, run: Run, facts: PaneFacts, now: float) -> None:
        before = (run.keys_seen, run.spoke_at)
        box = self.reading.box
        touched = facts.keys_at != run.keys_seen
        if touched:
            run.keys_seen, run.keys_at = facts.keys_at, max(run.keys_at, min(facts.keys_at, now))
        if box is not None:
            self._note_own_paste(run, box, touched=touched)
            # After a restart of the daemon, the draft that it knows is masked.
            same = squeeze(box.text) in {squeeze(run.draft), ""} or mask(box.text) == run.draft
            if not (same or self.left_in_box):
                run.spoke_at = self._still_since
            run.draft = box.text
        elif touched:
            run.stranded = ""
        if box is None and run.signals.spoke_at > run.spoke_at:
            run.draft = ""
        meanwhile = run.own_since is not None and before != (run.keys_seen, run.spoke_at)
        if meanwhile and run.came_up and not run.signals.heard:
            run.changes += 1  # their words may be among what we take for our own

    def _note_own_paste(self, run: Run, box: Box, *, touched: bool) -> None:
        """Any chip looks like ours, so one counts only until someone has touched the box."""
        if touched or squeeze(box.text) != squeeze(run.stranded):
            run.stranded = ""
        cut_short, run.pasting = run.pasting, False
        if cut_short and not touched and is_paste_of(box, run.typed):
            run.stranded = box.text
        if run.typed and box.text.strip():
            self.left_in_box = bool(run.stranded) or (box.whole and is_paste_of(box, run.typed))
        elif touched and run.own_since is None and not is_ours(run.typed):
            run.typed = ""  # the same words would now be the person's own

    def _state(self, signals: Signals, still: float) -> State:
        shown = self.reading.state
        if shown is State.BLOCKED or signals.status is State.BLOCKED:
            return State.BLOCKED
        if signals.status is State.BUSY:
            return State.BUSY
        if shown not in READY:
            return shown
        if signals.turn is Turn.RUNNING:
            hidden = shown is State.DRAFT and signals.status is None
            silent = min(still, self._resident.clock() - signals.turn_at)
            if silent < (SETTLE_IN_DOUBT if hidden else _SILENT_END_AFTER):
                return State.BUSY
            signals.ended(Turn.API_ERROR if shown is State.ERROR else Turn.INTERRUPTED)
        return State.ERROR if shown is State.IDLE and signals.turn is Turn.API_ERROR else shown

    def _note_rest(self, run: Run, state: State, still: float, *, flushing: bool) -> None:
        heard = run.signals.heard
        now = self._resident.clock()
        if run.own_since is not None:
            still = min(still, now - run.own_since)
        # Codex draws an ordinary box for a moment before its login dialog.
        if state in READY and (heard or still >= STILL_BEFORE_TYPING):
            run.came_up = self._resting = True
            if not flushing:
                run.own_since = None
        run.came_up = run.came_up or run.signals.prompts > 0
        taken = run.signals.briefings > 0 if run.delivery is Delivery.HOOK else run.came_up
        run.briefed = run.briefed or (run.delivery is not Delivery.PROMPT and taken)

    def _sight(self, run: Run, state: State, now: float, *, alive: bool) -> Sight:
        signals, box = run.signals, self.reading.box
        spoke_at = max(run.spoke_at, signals.spoke_at)
        still = now - self._still_since
        if signals.heard:
            still = now - run.spoke_at if state is State.DRAFT else math.inf
        unreadable = not (box.whole and is_drawn_faithfully(box.text)) if box else bool(run.draft)
        return Sight(
            state=state,
            cause=self.reading.cause or (signals.cause if signals.turn is Turn.API_ERROR else None),
            alive=alive,
            reachable=self.fault is None,
            came_up=run.came_up,
            briefed=run.briefed,
            draft_unreadable=unreadable and not (run.stranded or self.left_in_box),
            has_news=run.turns > run.briefed_turns,
            spoke_at=spoke_at,
            away=max(0, now - max(spoke_at, run.keys_at)),
            stalled=self._stalled(run, state, now, still),
            still=still,
        )

    def _stalled(self, run: Run, state: State, now: float, still: float) -> float:
        signals = run.signals
        if not signals.heard:
            moving = state is not State.BLOCKED and (
                state not in READY or still < STILL_BEFORE_TYPING
            )
            return now - run.changed_at if moving else math.inf
        moved_at = signals.background_at
        if state is State.BUSY or (state is State.UNKNOWN and signals.turn is Turn.RUNNING):
            moved_at = max(moved_at, signals.moved_at)
            if signals.tools and run.process and not run.process.is_suspended():
                moved_at = now
        return max(0, now - moved_at) if moved_at else math.inf
