"""The account of activity, as plain sequences of looks."""

import copy
import math

import pytest
from msgspec.structs import replace

from nezuban.activity import transitions as did
from nezuban.activity.account import TURNS_KEPT, Activity, TurnRecord
from nezuban.activity.observing import Look, observe
from nezuban_memory.prompts.marks import FLUSH_PREFIX
from nezuban_supervisor.drivers.base import Delivery
from nezuban_supervisor.drivers.signals import Origin, Signals
from nezuban_supervisor.rollover.events import Turn
from nezuban_supervisor.screen.reading import Box, Reading
from nezuban_supervisor.screen.rules import Cause, State

IDLE, BUSY, DRAFT, BLOCKED = State.IDLE, State.BUSY, State.DRAFT, State.BLOCKED
ERROR, UNKNOWN = State.ERROR, State.UNKNOWN
FLUSH = f"{FLUSH_PREFIX}write your note"
CHIP = "[Pasted text #1 +40 lines]"


class Pane:
    """An agent that has been at rest since second 10. It is now second 100."""

    def __init__(self, *, heard=False, delivery=Delivery.PROMPT, settled=True):
        self.now, self.signals = 0.0, Signals(heard=heard)
        self.activity = did.launched(delivery, self.now)
        self.screen = Look(running=True)
        self.shows(IDLE, "welcome")
        if settled:
            self.look(after=10)
            self.now = 100.0

    def shows(self, state, output=None, *, box="", whole=True, rule="a_rule"):
        self.output = self.output if output is None else output
        found = None if box is None else Box(box, (box,), whole, maybe_wrapped=False)
        text = f"{self.output}\n> {box}"
        self.screen = replace(
            self.screen,
            reading=Reading(state, rule, box=found),
            text=text,
            steady=text,
            output_at=int(self.now),
        )
        return self

    def gets_a_key(self):
        self.screen = replace(self.screen, keys_at=int(self.now))
        return self

    def look(self, *, after=0, flushing=False):
        self.now += after
        self.activity, sight = observe(
            self.activity, self.screen, self.signals, self.now, flushing=flushing
        )
        return sight

    def we(self, transition, *arguments, **options):
        self.activity = transition(self.activity, *arguments, **options)

    def paste(self, text, *, counted=False):
        self.we(did.began_paste, text, self.now, counted=counted)
        self.we(did.ended_paste, self.now)

    @property
    def turns(self):
        return [(t.origin, t.began_at, t.ended_at, t.outcome) for t in self.activity.history]


def test_observing_changes_none_of_its_arguments():
    pane = Pane(heard=True)
    pane.signals.prompted("hello", 50, ours=False)
    given = (pane.activity, pane.shows(IDLE, "more").screen, pane.signals)
    before = copy.deepcopy(given)

    assert observe(*given, 200) == observe(*given, 200)
    assert given == before


@pytest.mark.parametrize(
    ("shown", "status", "turn", "quiet_for", "state"),
    [
        (IDLE, None, Turn.DONE, 0, IDLE),
        (BLOCKED, BUSY, Turn.RUNNING, 0, BLOCKED),
        (IDLE, BLOCKED, Turn.RUNNING, 99, BLOCKED),
        (IDLE, BUSY, Turn.DONE, 99, BUSY),
        (UNKNOWN, None, Turn.RUNNING, 99, UNKNOWN),
        (IDLE, None, Turn.RUNNING, 2, BUSY),
        (IDLE, None, Turn.RUNNING, 4, IDLE),
        (DRAFT, None, Turn.RUNNING, 19, BUSY),  # a draft can hide the spinner
        (DRAFT, None, Turn.RUNNING, 21, DRAFT),
        (DRAFT, IDLE, Turn.RUNNING, 4, DRAFT),
        (IDLE, None, Turn.API_ERROR, 0, ERROR),
        (DRAFT, None, Turn.API_ERROR, 0, DRAFT),
    ],
)
def test_the_state_comes_from_the_screen_and_the_signals(shown, status, turn, quiet_for, state):
    pane = Pane(heard=True).shows(shown, "a reply")
    pane.signals.status, pane.signals.turn, pane.signals.turn_at = status, turn, pane.now
    pane.look()

    assert pane.look(after=quiet_for).state is state


@pytest.mark.parametrize(
    ("screen", "alive", "reachable"),
    [
        (Look(running=True), False, True),
        (Look(running=True, fault="tmux does not answer"), True, False),
        (Look(running=False, fault="tmux does not answer"), False, False),
        (Look(running=False, steady="last words", reading=Reading(IDLE, "box")), False, True),
    ],
)
def test_an_agent_is_not_taken_for_dead_because_tmux_is_silent(screen, alive, reachable):
    _, sight = observe(Activity(), screen, Signals(), 100)

    assert (sight.state, sight.alive, sight.reachable) == (UNKNOWN, alive, reachable)


@pytest.mark.parametrize(
    ("heard", "shown", "after", "came_up"),
    [
        (False, IDLE, 1, False),
        (False, IDLE, 3, True),
        (True, IDLE, 0, True),
        (True, BLOCKED, 99, False),
    ],
)
def test_an_agent_has_come_up_once_it_rests_at_its_box(heard, shown, after, came_up):
    sight = Pane(heard=heard, settled=False).shows(shown).look(after=after)

    assert (sight.came_up, sight.has_news) == (came_up, False)


@pytest.mark.parametrize(
    ("delivery", "hooks", "briefed"),
    [
        *((kind, 0, kind not in {Delivery.HOOK, Delivery.PROMPT}) for kind in Delivery),
        (Delivery.HOOK, 1, True),
        (Delivery.PROMPT, 1, False),
    ],
)
def test_a_briefing_counts_only_once_it_was_taken(delivery, hooks, briefed):
    pane = Pane(delivery=delivery)
    pane.signals.briefings = hooks

    assert pane.look().briefed is briefed


def test_by_the_pane_alone_each_burst_of_output_is_one_turn():
    pane = Pane()
    for output in ("thinking", "answering"):
        pane.shows(BUSY, output).look(after=1)
    pane.shows(IDLE, "answered").look(after=1)
    sight = pane.look(after=7)

    assert (pane.activity.changes, sight.has_news, sight.away) == (1, True, 7)
    assert pane.turns == [(Origin.PERSON, 101, 103, Turn.DONE)]

    pane.shows(IDLE, "a quick one, between two looks").look(after=5)
    assert pane.activity.changes == 2


def test_a_ticking_counter_is_no_progress():
    pane = Pane()
    pane.shows(BUSY, "working (1s)").look()

    pane.now += 600
    assert pane.shows(BUSY, "working (601s)").look().stalled == 600
    assert pane.shows(BUSY, "a new line").look().stalled == 0


@pytest.mark.parametrize(
    ("shown", "rule", "outcome"),
    [
        (IDLE, "box", Turn.DONE),
        (ERROR, "api", Turn.API_ERROR),
        (IDLE, "interrupted", Turn.INTERRUPTED),
    ],
)
def test_the_answer_to_our_prompt_is_our_turn_and_no_news(shown, rule, outcome):
    pane = Pane()
    pane.paste(FLUSH)
    pane.we(did.sent_prompt, pane.now)
    pane.shows(BUSY, "writing").look(after=5, flushing=True)
    pane.shows(shown, "written", rule=rule).look(after=1, flushing=True)

    sight = pane.look(after=5)

    assert (sight.has_news, sight.spoke_at) == (False, 0)
    assert pane.turns == [(Origin.NEZUBAN, 100, 106, outcome)]
    assert pane.activity.own_since is None


def test_a_key_during_our_prompt_may_be_a_turn_of_the_person():
    pane = Pane()
    pane.paste(FLUSH)

    assert pane.shows(BUSY, "writing").gets_a_key().look(flushing=True).has_news


def test_a_message_is_the_persons_turn_and_is_counted_once():
    pane = Pane()
    pane.paste("hello", counted=True)
    pane.we(did.sent_message, pane.now)
    pane.shows(BUSY, "hello").look(after=1)
    pane.shows(IDLE, "good day").look(after=5)

    assert pane.activity.changes == 1
    assert pane.turns == [(Origin.PERSON, 100, 102, Turn.DONE)]


def test_a_paste_that_was_not_taken_is_neither_news_nor_the_person_at_the_keys():
    pane = Pane()
    pane.paste("a jam", counted=True)
    pane.shows(DRAFT, box="a jam").look()
    pane.we(did.uncounted_paste)
    pane.we(did.changed_box, "", pane.now)

    sight = pane.shows(IDLE).look(after=5)

    assert (sight.has_news, sight.spoke_at, pane.turns) == (False, 0, [])


def test_signals_say_who_began_each_turn_and_when_it_ended():
    pane = Pane(heard=True)
    signals = pane.signals
    signals.prompted("hello", 20, ours=False)
    signals.prompted("and this, in mid-turn", 21, ours=False)
    signals.ended(Turn.DONE, at=25)
    signals.prompted("stopped by a hook", 30, ours=False)
    signals.stopped()
    signals.prompted("check the build", 40, ours=False)
    signals.receipts[-1].origin = Origin.SCHEDULE
    signals.ended(Turn.API_ERROR, Cause.LOGIN, at=41)
    signals.prompted(FLUSH, 99, ours=True)

    pane.look()

    assert pane.turns == [
        (Origin.PERSON, 20, 25, Turn.DONE),
        (Origin.PERSON, 21, 25, Turn.DONE),
        (Origin.SCHEDULE, 40, 41, Turn.API_ERROR),
        (Origin.NEZUBAN, 99, None, Turn.RUNNING),
    ]


@pytest.mark.parametrize(("shown", "outcome"), [(IDLE, Turn.INTERRUPTED), (ERROR, Turn.API_ERROR)])
def test_a_turn_that_no_signal_ends_has_ended_when_the_screen_came_to_rest(shown, outcome):
    pane = Pane(heard=True)
    pane.signals.prompted("hello", 90, ours=False)

    pane.shows(shown, "cut short").look(after=30)

    assert pane.turns == [(Origin.PERSON, 90, 101, outcome)]


def test_only_the_newest_turns_are_kept():
    activity = Activity()
    for second in range(100):
        activity = activity.with_turn(TurnRecord(Origin.PERSON, second, second, Turn.DONE))

    assert [turn.began_at for turn in activity.history] == list(range(100 - TURNS_KEPT, 100))


def test_a_draft_is_the_person_speaking_only_while_it_changes():
    pane = Pane(heard=True)

    assert pane.shows(DRAFT, box="half a").look().away == 0
    assert pane.look(after=60).away == 60
    assert pane.shows(DRAFT, box="half a thought").look().away == 0
    assert pane.activity.draft == "half a thought"


@pytest.mark.parametrize(
    ("box", "whole", "killed", "touched", "ours", "unreadable"),
    [
        ("our words", True, False, False, True, False),
        ("our words and theirs", True, False, True, False, False),
        (CHIP, False, True, False, True, False),
        (CHIP, False, True, True, False, True),
        (CHIP, False, False, False, False, True),
    ],
)
def test_our_paste_in_the_box_is_told_from_a_draft(box, whole, killed, touched, ours, unreadable):
    pane = Pane(heard=True)
    pane.we(did.began_paste, "our words" if whole else "a line\n" * 41, pane.now, counted=False)
    if not killed:
        pane.we(did.ended_paste, pane.now)
    if touched:
        pane.gets_a_key()

    sight = pane.shows(DRAFT, box=box, whole=whole).look()

    assert (pane.activity.left_in_box, sight.draft_unreadable) == (ours, unreadable)
    assert (sight.spoke_at == 0) is ours


def test_a_draft_that_a_dialog_hides_stays_protected_until_it_is_sent():
    pane = Pane(heard=True)
    pane.shows(DRAFT, box="half a thought").look()

    assert pane.shows(BLOCKED, box=None).look(after=1).draft_unreadable
    pane.signals.prompted("half a thought", pane.now + 1, ours=False)
    assert not pane.look(after=2).draft_unreadable


@pytest.mark.parametrize(
    ("shown", "tools", "suspended", "background_at", "stalled"),
    [
        (BUSY, [], False, 0, 80),
        (BUSY, ["a call"], False, 0, 0),
        (BUSY, ["a call"], True, 0, 80),
        (BUSY, [], False, 70, 30),
        (BLOCKED, ["a call"], False, 0, math.inf),
        (BLOCKED, [], False, 70, 30),
    ],
)
def test_a_running_tool_and_background_work_are_progress(
    shown, tools, suspended, background_at, stalled
):
    pane = Pane(heard=True).shows(shown)
    pane.signals.prompted("work", 20, ours=False)
    pane.signals.tools, pane.signals.background_at = tools, background_at
    pane.screen = replace(pane.screen, suspended=suspended)

    assert pane.look().stalled == stalled


def test_a_note_saves_only_the_turns_from_before_it_was_asked_for():
    asked = did.asked_to_save(Activity(changes=3), 3, 100)
    assert asked.saved_turns == 0

    stored = did.stored_note(did.found_turn(asked))

    assert (stored.changes, stored.saved_turns, stored.saved_at) == (4, 3, 100)


@pytest.mark.parametrize("delivery", Delivery)
def test_a_cleared_session_has_no_news_and_is_briefed_by_a_hook_or_a_prompt(delivery):
    pane = Pane(delivery=delivery)
    pane.we(did.found_turn)
    pane.we(did.wrote_rescue, 1, pane.now)
    pane.we(did.cleared_session)

    sight = pane.look()

    assert (sight.has_news, sight.briefed) == (False, delivery is Delivery.HOOK)


def test_after_the_clock_is_set_back_the_person_can_be_away_again():
    pane = Pane()
    pane.we(did.asked_to_save, 0, pane.now)
    pane.we(did.stored_note)
    pane.shows(IDLE, "an answer").look()

    assert pane.look(after=-60).away == 0
    assert (pane.look(after=30).away, pane.activity.saved_at) == (30, 0)
