"""Plain sequences of events, and the invariants under any order of them."""

import math
import random
from itertools import pairwise

import msgspec
import pytest
from msgspec.structs import replace

from nezuban_supervisor.rollover import machine
from nezuban_supervisor.rollover.events import (
    READY,
    ClearAgent,
    Failed,
    Note,
    NotSent,
    Resumed,
    SendPrompt,
    Sent,
    Sight,
    StartAgent,
    Started,
    StopAgent,
    Stopped,
    Stored,
    StoreNote,
    Superseded,
    Turn,
    WriteRescue,
)
from nezuban_supervisor.rollover.state import (
    After,
    Outcome,
    Phase,
    Policy,
    Reason,
    Rollover,
    Trigger,
)
from nezuban_supervisor.screen.rules import Cause, State

MANUAL = Policy(deadline=600, flush_timeout=600)
NIGHTLY = Policy(
    deadline=7200, flush_timeout=600, rescue=True, by_clock=True, quiet=600, work_window=1800
)
IDLE = Sight(state=State.IDLE)
BUSY = Sight(state=State.BUSY)
WROTE = Sight(state=State.IDLE, turn=Turn.DONE, note=Note.TEXT)


class Night:
    def __init__(self, policy=MANUAL, trigger=None):
        self.now = 1000.0
        trigger = trigger or (Trigger.SCHEDULE if policy.by_clock else Trigger.MANUAL)
        self.state = machine.begin("r", trigger, policy, self.now)
        self.effects = []

    def feed(self, *events, after=0.0):
        for event in events:
            self.now += after
            self.state, effects = machine.step(self.state, event, self.now)
            self.effects += effects
        return self

    def hold(self, sight, seconds):
        """Show the same sight each second, until the phase changes."""
        phase = self.state.phase
        for _ in range(seconds + 1):
            if self.feed(sight, after=1).state.phase is not phase:
                break
        return self

    def asked(self):
        return self.feed(IDLE, Sent())

    @property
    def end(self):
        return self.state.outcome, self.state.reason


def test_a_plain_night():
    night = Night().asked().feed(BUSY).hold(WROTE, 1)
    night.feed(Stored("s.md"), IDLE, Stopped(), Started(), replace(IDLE, briefed=True))

    assert night.effects == [
        SendPrompt("r-1.md"),
        StoreNote("r-1.md", partial=False),
        StopAgent(),
        StartAgent(None),
    ]
    assert night.end == (Outcome.SAVED, None)
    assert (night.state.restarted, night.state.briefed) == (True, True)


LIMITED = Sight(state=State.ERROR, cause=Cause.USAGE_LIMIT)


def test_a_night_waits_for_a_reset_within_its_deadline_and_spends_no_prompt_before_it():
    night = Night(NIGHTLY).hold(replace(LIMITED, limited_for=3000), 3000)
    assert (night.effects, night.state.obstacle) == ([], Reason.USAGE_LIMIT)

    assert night.feed(LIMITED).effects == [SendPrompt("r-1.md")]


def test_a_reset_beyond_the_deadline_is_not_waited_for():
    night = Night(NIGHTLY).feed(replace(LIMITED, limited_for=7300))

    assert (night.state.phase, night.state.reason) == (Phase.RESCUING, Reason.USAGE_LIMIT)
    assert night.state.prompts == 0


def test_quiet_counts_for_nothing_until_busy_was_seen():
    night = Night().asked().hold(IDLE, 60).feed(IDLE)

    assert night.end == (Outcome.UNCONFIRMED, Reason.NO_TURN)
    assert not night.state.busy_seen


def test_by_the_pane_alone_an_error_counts_before_a_later_turn_can_hide_it():
    night = Night().asked().feed(BUSY, Sight(state=State.ERROR, note=Note.TEXT, still=0))

    assert night.effects[-1] == StoreNote("r-1.md", partial=True)


@pytest.mark.parametrize(
    ("before", "reason"), [(State.IDLE, Reason.API_ERROR), (State.ERROR, Reason.NO_TURN)]
)
def test_a_turn_too_short_to_be_seen_is_known_by_a_new_error_alone(before, reason):
    night = Night().feed(Sight(state=before), Sent()).hold(Sight(state=State.ERROR), 60).feed(IDLE)

    assert (night.end, night.state.busy_seen) == ((Outcome.UNCONFIRMED, reason), False)


def test_the_notes_arrival_counts_as_busy():
    night = Night().asked().hold(replace(IDLE, note=Note.TEXT), 4)

    assert night.state.phase is Phase.STORING
    assert night.state.busy_seen


@pytest.mark.parametrize(
    "stalled", [Sight(state=State.IDLE), Sight(state=State.DRAFT, note=Note.TEXT)]
)
def test_a_stall_of_fifteen_seconds_that_looks_ready_is_not_the_end(stalled):
    assert Night().asked().feed(BUSY).hold(stalled, 15).state.phase is Phase.FLUSHING


def test_a_screen_that_keeps_changing_is_not_quiet():
    moving = Sight(state=State.IDLE, note=Note.TEXT, still=0.2)

    assert Night().asked().hold(moving, 100).state.phase is Phase.FLUSHING


@pytest.mark.parametrize(
    ("sight", "reason"),
    [
        (replace(WROTE, turn=Turn.API_ERROR), Reason.API_ERROR),
        (replace(WROTE, turn=Turn.INTERRUPTED), Reason.INTERRUPTED),
        (replace(WROTE, state=State.BUSY), Reason.TIMEOUT),
        (replace(WROTE, state=State.BLOCKED), Reason.BLOCKED),
    ],
)
def test_a_note_from_a_turn_that_ended_badly_is_partial(sight, reason):
    night = Night().asked().hold(sight, 700).feed(Stored("s.md"), IDLE)

    assert night.effects[-1] == StoreNote("r-1.md", partial=True)
    assert night.end == (Outcome.UNCONFIRMED, reason)
    assert night.state.strata == ("s.md",)


def test_the_clock_asks_three_times_with_backoff_then_rescues():
    night, times = Night(NIGHTLY), []
    for _ in range(3):
        times.append(night.hold(IDLE, 7200).now)
        night.feed(Sent()).hold(replace(IDLE, turn=Turn.DONE), 2)
    night.feed(IDLE, Stored("rescue.md"), IDLE)

    notes = [SendPrompt(f"r-{n}.md") for n in (1, 2, 3)]
    assert night.effects == [*notes, WriteRescue(Reason.NO_NOTE), StopAgent()]
    assert times[2] - times[1] > times[1] - times[0] >= 300


@pytest.mark.parametrize(
    "sight",
    [
        replace(IDLE, away=30),
        Sight(state=State.DRAFT, draft_unreadable=True),
        Sight(state=State.BLOCKED, came_up=False),
        Sight(state=State.BLOCKED, cause=Cause.LOGIN),
        replace(BUSY, stalled=1700),
        replace(IDLE, stalled=10),
        Sight(state=State.UNKNOWN, reachable=False),
    ],
)
def test_the_clock_never_restarts(sight):
    night = Night(NIGHTLY).hold(sight, 7300)

    assert (night.effects, night.state.outcome) == ([], Outcome.UNCONFIRMED)


@pytest.mark.parametrize(("rescue", "effects"), [(True, [WriteRescue(Reason.BUSY)]), (False, [])])
def test_a_spinner_with_no_progress_is_rescued_or_kept_at_the_deadline(rescue, effects):
    night = Night(replace(NIGHTLY, rescue=rescue)).hold(replace(BUSY, stalled=1900), 7300)

    assert night.effects == effects


def test_a_person_who_writes_between_flush_and_kill_is_waited_for():
    back = replace(IDLE, spoke_at=5, away=0)
    night = Night(NIGHTLY).asked().hold(WROTE, 2).feed(Stored("one.md"), back).hold(back, 100)
    assert night.state.phase is Phase.WAITING

    gone = replace(back, away=700)
    night.feed(gone, Sent()).hold(replace(gone, turn=Turn.DONE, said_nothing=True), 2)
    night.feed(Stored(None), gone)

    assert night.effects.count(StopAgent()) == 1
    assert (night.state.verdict, night.state.strata) == (Outcome.SAVED, ("one.md",))


def test_a_session_with_no_turn_is_skipped_by_the_clock_alone():
    fresh = replace(IDLE, has_news=False)

    assert Night(NIGHTLY).feed(fresh).end == (Outcome.SKIPPED, None)
    assert Night(MANUAL).feed(fresh).effects == [SendPrompt("r-1.md")]


def test_sleep_expires_no_timer():
    night = Night(NIGHTLY).asked().feed(BUSY).feed(BUSY, after=7 * 3600).feed(BUSY, after=-9000)

    assert night.state.phase is Phase.FLUSHING


def test_sleep_is_not_the_calm_that_ends_a_turn():
    night = Night(NIGHTLY).asked().feed(BUSY, IDLE).feed(IDLE, after=7 * 3600)

    assert night.state.phase is Phase.FLUSHING


def test_a_new_daemon_looks_again_before_it_kills():
    night = Night().asked().hold(WROTE, 2).feed(Stored("s.md"), IDLE)
    night.effects.clear()

    night.feed(Resumed(), replace(BUSY, spoke_at=9))

    assert (night.effects, night.state.phase) == ([], Phase.WAITING)


def test_a_note_that_cannot_be_stored_stops_nothing():
    night = Night(NIGHTLY).asked().hold(WROTE, 2).feed(Failed("disk full"))

    assert night.end == (Outcome.UNCONFIRMED, Reason.STORAGE)
    assert StopAgent() not in night.effects


def any_policy(rng):
    return Policy(
        after=rng.choice(list(After)),
        deadline=rng.choice([0, 5, 60, 900]),
        flush_timeout=rng.choice([1, 30, 600]),
        prompts=rng.choice([0, 1, 3, 3]),
        rescue=rng.random() < 0.5,
        by_clock=rng.random() < 0.5,
        quiet=rng.choice([0, 60]),
        work_window=rng.choice([0, 1800]),
        patience=rng.choice([None, 10]),
    )


def any_sight(rng):
    def rarely(usual, other):
        return other if rng.random() < 0.1 else usual

    return Sight(
        state=rng.choice([*State, *[State.IDLE] * 6]),
        cause=rarely(None, rng.choice(list(Cause))),
        alive=rng.random() > 0.03,
        reachable=rarely(True, False),
        came_up=rarely(True, False),
        briefed=rng.random() < 0.5,
        draft_unreadable=rarely(False, True),
        draft_held=rarely(False, True),
        has_news=rarely(True, False),
        spoke_at=rarely(0, rng.random()),
        away=rarely(math.inf, 5),
        stalled=rarely(math.inf, 5),
        still=rarely(math.inf, 0.1),
        turn=rng.choice([*Turn, Turn.DONE, Turn.DONE]),
        note=rng.choice(list(Note)),
        said_nothing=rarely(False, True),
    )


def any_event(rng, last_sight):
    if rng.random() < 0.6:
        return last_sight if last_sight and rng.random() < 0.6 else any_sight(rng)
    if rng.random() < 0.05:
        return rng.choice([Superseded(), Failed("no")])
    not_sent = NotSent(rng.choice(list(Reason)), typed=rng.random() < 0.3)
    stored = Stored(rng.choice([None, "a.md", "b.md"]))
    return rng.choice([Sent(), Sent(), not_sent, stored, stored, Stopped(), Started(), Resumed()])


class Witness:
    """Keeps its own account of what happened, from the events and effects alone."""

    def __init__(self, policy):
        self.policy = policy
        self.sight = self.pending = None
        self.note_stored = self.safe = self.died = False
        self.prompts = 0

    def hear(self, event):
        if isinstance(event, Sight):
            self.sight = event
            self.died = self.died or not event.alive
        elif isinstance(event, Sent) and isinstance(self.pending, SendPrompt):
            self.prompts += 1
            self.pending = None
        elif isinstance(event, Stored) and isinstance(self.pending, WriteRescue):
            self.safe, self.pending = event.stratum is not None, None
        elif isinstance(event, Stored) and isinstance(self.pending, StoreNote):
            whole = not self.pending.partial
            self.note_stored = self.note_stored or (whole and event.stratum is not None)
            self.safe = whole and (event.stratum is not None or self.heard_nothing)
            self.pending = None
        elif isinstance(event, NotSent) and isinstance(self.pending, SendPrompt):
            self.pending = None

    def check(self, event, effect):
        if isinstance(event, Resumed):
            assert effect == self.pending
            return
        self.pending, sight = effect, self.sight
        if isinstance(effect, StoreNote):
            self.heard_nothing = sight.note is Note.NOTHING or sight.said_nothing
            assert effect.partial or (sight.state in READY and sight.turn in {Turn.NONE, Turn.DONE})
        if isinstance(effect, SendPrompt | ClearAgent):
            assert event is sight
            assert sight.state in READY
            assert (sight.alive, sight.reachable, sight.draft_unreadable) == (True, True, False)
            assert sight.away >= self.policy.quiet
        if isinstance(effect, SendPrompt):
            assert self.prompts < self.policy.prompts
            self.safe = False
        if isinstance(effect, StopAgent | ClearAgent) and not self.died:
            self.check_kill(sight)

    def check_kill(self, sight):
        # An agent that never got past its start-up dialog has heard nothing to lose.
        self.safe = self.safe or (not sight.came_up and not sight.has_news and not self.prompts)
        assert self.safe
        if self.policy.by_clock and self.policy.after is not After.STOP:
            assert sight.away >= self.policy.quiet
            assert sight.stalled >= self.policy.work_window
            assert (sight.came_up, sight.draft_unreadable) == (True, False)


def test_the_invariants_hold_under_any_order_of_events():
    seen, edges = set(), {phase: set() for phase in Phase}
    for seed in range(20_000):
        rng = random.Random(seed)
        policy, now = any_policy(rng), 0.0
        state = machine.begin("r", rng.choice(list(Trigger)), policy, now)
        witness = Witness(policy)
        for _ in range(5000):
            event = any_event(rng, witness.sight)
            now += rng.choice([0, 0.1, 1, 1, 5, 25, 40_000, -50])
            witness.hear(event)
            seen.add((state.phase, type(event)))
            state, effects = machine.step(state, event, now)
            if effects and isinstance(event, Resumed):  # as the journal gives it back
                state = msgspec.json.decode(msgspec.json.encode(state), type=Rollover)
            for effect in effects:
                witness.check(event, effect)
            if state.phase is Phase.DONE:
                break
        assert state.outcome is not None, f"seed {seed} did not end"
        assert state.outcome is not Outcome.SAVED or witness.note_stored, f"seed {seed}"
        assert state.outcome is not Outcome.UNCONFIRMED or state.reason, f"seed {seed}"
        seen.add(state.outcome)
        for old, new in pairwise(state.steps):
            edges[old.phase].add(new.phase)
    assert edges == machine.NEXT
    assert seen >= {*machine.TRANSITIONS, *Outcome}
