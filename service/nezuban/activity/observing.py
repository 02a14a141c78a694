"""`observe`: what one look at the pane and the agent's signals amount to.

Invariants:
- Output counts as the person's turn only while no signal has been heard and `own_since` is unset.
- In doubt, a turn is counted: a needless save costs less than a lost one.
- A paste of ours in the box is never taken for the person's draft, nor theirs for ours.
"""

import math

from msgspec import Struct
from msgspec.structs import replace

from nezuban.activity.account import Activity, TurnRecord
from nezuban.activity.transitions import rewound
from nezuban_memory.masking import mask
from nezuban_memory.prompts.marks import is_automatic, is_ours
from nezuban_supervisor.drivers.base import Delivery
from nezuban_supervisor.drivers.signals import Origin, Signals
from nezuban_supervisor.rollover.events import READY, Sight, Turn
from nezuban_supervisor.rollover.judgement import SETTLE_IN_DOUBT, STILL_BEFORE_TYPING
from nezuban_supervisor.screen.capture import Screen
from nezuban_supervisor.screen.matching import is_drawn_faithfully, squeeze
from nezuban_supervisor.screen.menu import Menu
from nezuban_supervisor.screen.reading import Box, Reading
from nezuban_supervisor.screen.rules import State
from nezuban_supervisor.tmux.pastes import is_paste_of

_SILENT_END_AFTER = 3.0  # an open turn whose screen has been idle this long was interrupted
_OWN_ECHO = 1.5  # our own prompt's echo is no progress


class Look(Struct, frozen=True, kw_only=True):
    """One look at a pane and its process. The defaults are those of a pane that is gone."""

    reading: Reading = Reading(State.UNKNOWN, "no_pane")
    text: str = ""
    menu: Menu | None = None  # if it shows a dialog
    steady: str | None = None  # the text, less what moves by itself
    output_at: int = 0  # whole seconds, as tmux gives them
    keys_at: int = 0
    running: bool = False  # the process lives, and is not being stopped
    suspended: bool = False
    fault: str | None = None  # why tmux could not be asked

    @property
    def box_is_cut_off(self) -> bool:
        box = self.reading.box
        return not box.whole if box else self.reading.state is State.UNKNOWN


def observe(
    activity: Activity, screen: Look, signals: Signals, now: float, *, flushing: bool = False
) -> tuple[Activity, Sight]:
    """While `flushing`, whatever the agent prints is taken for its answer to us."""
    activity = replace(rewound(activity, now), left_in_box=False)
    state, alive = State.UNKNOWN, screen.running and screen.fault is not None
    if screen.steady is not None:
        alive = screen.running
        activity = replace(activity, modal=activity.modal or screen.reading.inserting)
        activity = _after_output(activity, screen, now, heard=signals.heard)
        activity = _after_person(activity, screen, signals, now)
        if alive:
            state = _state(screen.reading.state, signals, now - activity.still_since, now)
    rested = _has_rested(activity, state, now, heard=signals.heard)
    if signals.heard:
        activity = replace(activity, history=_signalled_turns(signals, state, activity.still_since))
    else:
        activity = _after_pane_turn(activity, screen.reading, state, rested=rested)
    if rested:
        own_since = activity.own_since if flushing else None
        activity = replace(activity, came_up=True, resting=True, own_since=own_since)
    activity = _after_dialog(_after_start(activity, signals), state)
    return activity, replace(_sight(activity, screen, signals, state, now), alive=alive)


def silent_end(signals: Signals, state: State) -> Turn | None:
    """How a turn ended that the signals still hold open. Esc, for one, fires no hook."""
    if signals.turn is not Turn.RUNNING or state not in READY:
        return None
    return Turn.API_ERROR if state is State.ERROR else Turn.INTERRUPTED


def _after_output(activity: Activity, screen: Look, now: float, *, heard: bool) -> Activity:
    if screen.steady is None or screen.steady == activity.steady:
        return activity
    at = min(now, screen.output_at + 1)
    activity = replace(activity, steady=screen.steady, still_since=at)
    fingerprint = Screen(screen.steady).fingerprint
    if fingerprint == activity.fingerprint:
        return activity
    if activity.own_since is None or now - activity.own_since > _OWN_ECHO:
        activity = replace(activity, changed_at=at)
    if activity.own_since is None and not heard:
        activity = replace(activity, spoke_at=at, changes=activity.changes + activity.resting)
    last_screen = "" if heard else screen.text
    return replace(activity, fingerprint=fingerprint, last_screen=last_screen, resting=False)


def _after_person(before: Activity, screen: Look, signals: Signals, now: float) -> Activity:
    activity, box = before, screen.reading.box
    touched = screen.keys_at != activity.keys_seen
    if touched:
        keys_at = max(activity.keys_at, min(screen.keys_at, now))
        activity = replace(activity, keys_seen=screen.keys_at, keys_at=keys_at)
    if box is not None:
        activity = _after_draft(_after_own_paste(activity, box, touched=touched), box)
    elif touched:
        activity = replace(activity, stranded="")
    if box is None and signals.spoke_at > activity.spoke_at:
        activity = replace(activity, draft="")
    meanwhile = activity.own_since is not None and (touched or activity.spoke_at != before.spoke_at)
    if meanwhile and activity.came_up and not signals.heard:
        # Their words may be among what we take for our own.
        activity = replace(activity, changes=activity.changes + 1)
    return activity


def _after_own_paste(activity: Activity, box: Box, *, touched: bool) -> Activity:
    """Any chip looks like ours, so one counts only until someone has touched the box."""
    typed, stranded, left = activity.typed, activity.stranded, False
    if touched or squeeze(box.text) != squeeze(stranded):
        stranded = ""
    if activity.pasting and not touched and is_paste_of(box, typed):
        stranded = box.text
    if typed and box.text.strip():
        left = bool(stranded) or (box.whole and is_paste_of(box, typed))
    elif touched and activity.own_since is None and not (is_ours(typed) or is_automatic(typed)):
        typed = ""  # the same words would now be the person's own
    return replace(activity, typed=typed, stranded=stranded, pasting=False, left_in_box=left)


def _after_draft(activity: Activity, box: Box) -> Activity:
    # After a restart of the daemon, the draft that it knows is masked.
    same = squeeze(box.text) in {squeeze(activity.draft), ""} or mask(box.text) == activity.draft
    spoke_at = activity.spoke_at if same or activity.left_in_box else activity.still_since
    return replace(activity, draft=box.text, spoke_at=spoke_at)


def _state(shown: State, signals: Signals, still: float, now: float) -> State:
    if shown is State.BLOCKED or signals.status is State.BLOCKED:
        return State.BLOCKED
    if signals.status is State.BUSY:
        return State.BUSY
    if shown in READY and signals.turn is Turn.RUNNING:
        hidden = shown is State.DRAFT and signals.status is None
        if min(still, now - signals.turn_at) < (SETTLE_IN_DOUBT if hidden else _SILENT_END_AFTER):
            return State.BUSY
    return State.ERROR if shown is State.IDLE and signals.turn is Turn.API_ERROR else shown


def _has_rested(activity: Activity, state: State, now: float, *, heard: bool) -> bool:
    """Codex draws an ordinary box for a moment before its login dialog."""
    still = now - max(activity.still_since, activity.own_since or 0)
    return state in READY and (heard or still >= STILL_BEFORE_TYPING)


def _signalled_turns(signals: Signals, state: State, still_since: float) -> tuple[TurnRecord, ...]:
    silent = silent_end(signals, state)
    return tuple(
        TurnRecord(prompt.origin, prompt.at, max(prompt.at, still_since), silent)
        if silent and prompt.ended_at is None
        else TurnRecord(prompt.origin, prompt.at, prompt.ended_at, prompt.outcome)
        for prompt in signals.receipts
        if not prompt.rejected
    )


def _after_pane_turn(
    activity: Activity, reading: Reading, state: State, *, rested: bool
) -> Activity:
    """A turn that we did not type is known only if a look finds the agent busy with it."""
    if state is not State.UNKNOWN:
        activity = replace(activity, seemed_ready=state in READY)
    turn = activity.open_turn
    if turn and rested:
        outcome = Turn.INTERRUPTED if reading.rule == "interrupted" else Turn.DONE
        outcome = Turn.API_ERROR if state is State.ERROR else outcome
        ended_at = max(turn.began_at, activity.still_since)
        return activity.with_turn(replace(turn, ended_at=ended_at, outcome=outcome))
    if not turn and state is State.BUSY and activity.came_up and activity.own_since is None:
        return activity.with_turn(TurnRecord(Origin.PERSON, activity.still_since))
    return activity


def _after_dialog(activity: Activity, state: State) -> Activity:
    blocked = state is State.BLOCKED
    if state is State.UNKNOWN or blocked == activity.blocked:
        return activity
    return replace(activity, blocked=blocked, dialogs=activity.dialogs + activity.blocked)


def _after_start(activity: Activity, signals: Signals) -> Activity:
    came_up = activity.came_up or signals.prompts > 0
    taken = signals.briefings > 0 if activity.delivery is Delivery.HOOK else came_up
    briefed = activity.briefed or (activity.delivery is not Delivery.PROMPT and taken)
    return replace(activity, came_up=came_up, briefed=briefed)


def _sight(activity: Activity, screen: Look, signals: Signals, state: State, now: float) -> Sight:
    box = screen.reading.box
    spoke_at = max(activity.spoke_at, signals.spoke_at)
    if signals.heard:
        still = now - activity.spoke_at if state is State.DRAFT else math.inf
        stalled = _stalled_by_signals(signals, state, now, suspended=screen.suspended)
    else:
        still = now - activity.still_since
        moving = state is not State.BLOCKED and (state not in READY or still < STILL_BEFORE_TYPING)
        stalled = now - activity.changed_at if moving else math.inf
    unreadable = not (box.whole and is_drawn_faithfully(box.text)) if box else bool(activity.draft)
    return Sight(
        state=state,
        cause=screen.reading.cause or (signals.cause if signals.turn is Turn.API_ERROR else None),
        reachable=screen.fault is None,
        came_up=activity.came_up,
        briefed=activity.briefed,
        draft_unreadable=unreadable and not (activity.stranded or activity.left_in_box),
        has_news=signals.turns + activity.changes > activity.briefed_turns,
        spoke_at=spoke_at,
        away=max(0, now - max(spoke_at, activity.keys_at)),
        stalled=stalled,
        still=still,
    )


def _stalled_by_signals(signals: Signals, state: State, now: float, *, suspended: bool) -> float:
    moved_at = signals.background_at
    if state is State.BUSY or (state is State.UNKNOWN and signals.turn is Turn.RUNNING):
        moved_at = now if signals.tools and not suspended else max(moved_at, signals.moved_at)
    return max(0, now - moved_at) if moved_at else math.inf
