"""What becomes of a queued message after each way in which typing it can end."""

import pytest

from nezuban.notice_texts import Kind
from nezuban.resident.delivery.dispatcher import Dispatcher
from nezuban.state.queue import Message
from nezuban_supervisor.rollover.events import Failure, NotSent, Sent, Sight
from nezuban_supervisor.rollover.state import Reason
from nezuban_supervisor.screen.rules import State
from tests.service.resident.desk import KilledError, failure

IDLE = Sight(state=State.IDLE)


class Keyboard:
    """Ends each prompt as the script says, and then with Sent."""

    left_in_box = False

    def __init__(self, resident, *script):
        self.resident, self.script, self.typed = resident, list(script), []
        self.dispatcher = Dispatcher(resident, self)

    def submit(self, text, **_):
        self.typed.append(text)
        self.resident.save()
        result = self.script.pop(0) if self.script else Sent()
        if result is KilledError:
            raise KilledError
        return result

    def tries(self, sight=IDLE, *, messages=True):
        return self.dispatcher.do(sight, messages=messages)


def states(resident):
    return [(e.text, e.state, e.attempts, e.reason) for e in resident.queue.entries()]


@pytest.fixture
def resident(make_resident):
    made = make_resident()
    for text in ("one", "two"):
        made.queue.add(Message(text))
    return made


def test_messages_go_in_order_and_one_for_each_look(resident):
    keyboard = Keyboard(resident)

    assert (keyboard.tries(), keyboard.typed) == (True, ["one"])
    assert (keyboard.tries(), keyboard.tries()) == (True, False)
    assert (keyboard.typed, states(resident)) == (["one", "two"], [])


@pytest.mark.parametrize(
    ("sight", "messages"),
    [
        (Sight(state=State.BUSY), True),
        (Sight(state=State.BLOCKED), True),
        (Sight(state=State.UNKNOWN), True),
        (Sight(state=State.DRAFT, draft_unreadable=True), True),
        (Sight(state=State.IDLE, still=1), True),
        (Sight(state=State.IDLE, reachable=False), True),
        (IDLE, False),
    ],
)
def test_no_key_is_pressed_unless_the_box_is_ready(resident, sight, messages):
    keyboard = Keyboard(resident)

    assert (keyboard.tries(sight, messages=messages), keyboard.typed) == (False, [])


def test_one_that_keeps_failing_is_set_aside_and_holds_up_no_other(resident, clock):
    keyboard = Keyboard(resident, *[failure(Failure.NOT_TAKEN)] * 3)

    for _ in range(2):
        assert (keyboard.tries(), keyboard.tries()) == (True, False)
        clock.advance(2)
    keyboard.tries()
    keyboard.tries()

    assert keyboard.typed == ["one", "one", "one", "two"]
    assert states(resident) == [("one", "set_aside", 3, Failure.NOT_TAKEN)]
    assert [notice.kind for notice in resident.household.notices.all()] == [Kind.SET_ASIDE]


@pytest.mark.parametrize("kind", [Failure.UNPROVED, Failure.REJECTED, Failure.NO_SUBMIT_KEY])
def test_one_that_may_have_gone_or_never_can_is_not_typed_again(resident, kind):
    Keyboard(resident, failure(kind)).tries()

    assert states(resident)[0] == ("one", "set_aside", 1, kind)


@pytest.mark.parametrize("result", [NotSent(Reason.BUSY), failure(Failure.OVERTAKEN)])
def test_a_try_that_something_else_cut_short_does_not_count(resident, result):
    keyboard = Keyboard(resident, *[result] * 9)

    assert all(keyboard.tries() for _ in range(9))
    assert states(resident)[0] == ("one", "waiting", 0, None)


def test_a_late_signal_takes_an_unproved_message_and_its_notice_away(resident, clock):
    keyboard = Keyboard(resident, failure(Failure.UNPROVED))
    keyboard.tries()

    resident.run.signals.prompted("one", clock(), ours=False)
    keyboard.tries()

    assert (keyboard.typed, states(resident)) == (["one", "two"], [])
    assert resident.household.notices.all() == []


@pytest.mark.parametrize(("arrived", "typed"), [(True, ["two"]), (False, ["one"])])
def test_after_a_killed_daemon_it_is_typed_again_only_if_it_did_not_arrive(
    resident, make_resident, clock, arrived, typed
):
    resident.run.signals.prompted("one", clock(), ours=False)  # the same words, said earlier
    with pytest.raises(KilledError):
        Keyboard(resident, KilledError).tries()
    keyboard = Keyboard(make_resident())
    if arrived:
        keyboard.resident.run.signals.prompted("one", clock(), ours=False)

    keyboard.tries()

    assert keyboard.typed == typed


def test_one_that_kills_the_daemon_each_time_is_set_aside(resident, make_resident):
    for _ in range(3):
        with pytest.raises(KilledError):
            Keyboard(make_resident(), KilledError).tries()
    keyboard = Keyboard(make_resident())

    keyboard.tries()

    assert (keyboard.typed, states(keyboard.resident)[0][1]) == ([], "set_aside")
