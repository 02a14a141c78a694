"""Which notices an agent's state raises and closes, with a clock that the test sets."""

import pytest
from msgspec.structs import replace

from nezuban.activity.observing import Look
from nezuban.notice_texts import Kind
from nezuban.resident.notices import NoticeReview, Preview
from nezuban.resident.triggers import crash_policy
from nezuban.resident.watcher import Seen, Watcher
from nezuban.state.queue import Message
from nezuban_supervisor.rollover.events import Sight, Turn
from nezuban_supervisor.rollover.state import Outcome, Phase, Reason, Rollover, Trigger
from nezuban_supervisor.screen.rules import Cause, State


class Watched:
    def __init__(self, resident, clock):
        self.resident, self.clock, self.watcher = resident, clock, Watcher(resident)
        self.review = NoticeReview(resident, self.watcher)
        self.sent = []
        resident.household.notices.on_post = lambda notice: self.sent.append(notice.kind)

    def sees(self, state, *, after=0, **more):
        self.clock.advance(after)
        self.review.review(Sight(state=state, **more))
        return self.open

    @property
    def open(self):
        return [notice.kind for notice in self.resident.household.notices.all()]


@pytest.fixture
def watched(make_resident, clock):
    return Watched(make_resident(), clock)


@pytest.mark.parametrize(("came_up", "grace"), [(True, 8), (False, 5)])
def test_a_dialog_is_announced_once_after_a_while(watched, came_up, grace):
    run = watched.resident.run
    run.activity = replace(run.activity, came_up=came_up)

    assert watched.sees(State.BLOCKED) == watched.sees(State.BLOCKED, after=grace - 1) == []
    assert watched.sees(State.BLOCKED, after=1) == [Kind.BLOCKED]
    watched.sees(State.BLOCKED, after=3600)
    run.activity = replace(run.activity, came_up=True)
    assert (watched.sees(State.IDLE), watched.sent) == ([], [Kind.BLOCKED])


def test_two_short_dialogs_do_not_add_up(watched):
    watched.sees(State.BLOCKED)
    watched.sees(State.BUSY, after=7)

    assert watched.sees(State.BLOCKED) == watched.sees(State.BLOCKED, after=7) == []


def test_an_agent_that_does_not_come_up_is_announced(watched):
    watched.resident.run.activity = replace(watched.resident.run.activity, came_up=False)

    assert watched.sees(State.UNKNOWN, after=89) == []
    assert watched.sees(State.UNKNOWN, after=1) == [Kind.NOT_UP]


@pytest.mark.parametrize(
    ("cause", "kind"), [(Cause.LOGIN, Kind.LOGIN), (Cause.USAGE_LIMIT, Kind.USAGE_LIMIT)]
)
def test_a_login_or_a_limit_stays_open_until_a_turn_goes_well(watched, cause, kind):
    assert watched.sees(State.ERROR, cause=cause) == [kind]
    assert watched.sees(State.IDLE, after=600) == [kind]

    watched.resident.run.signals.ended(Turn.DONE)

    assert watched.sees(State.IDLE) == []


def test_while_tmux_is_silent_nothing_else_is_said_or_closed(watched):
    watched.sees(State.BLOCKED, cause=Cause.TRUST)
    watched.watcher.screen = Look(fault="tmux does not answer.")

    assert watched.sees(State.UNKNOWN) == [Kind.TRUST, Kind.TMUX]
    watched.watcher.screen = Look()
    assert watched.sees(State.IDLE) == []


def test_a_crash_loop_is_over_once_an_agent_has_lived_a_minute(watched):
    watched.resident.marks.deaths = 5
    watched.resident.post(Kind.CRASH_LOOP)

    assert watched.sees(State.IDLE, after=59) == [Kind.CRASH_LOOP]
    assert (watched.sees(State.IDLE, after=1), watched.resident.marks.deaths) == ([], 0)


def test_an_unreadable_draft_is_announced_only_while_it_holds_up_a_message(watched):
    assert watched.sees(State.DRAFT, draft_unreadable=True) == []

    watched.resident.queue.add(Message("hello"))

    assert watched.sees(State.DRAFT, draft_unreadable=True) == [Kind.HELD_UP]
    assert watched.sees(State.DRAFT) == []


def test_a_phone_link_and_its_loss_are_each_said_once(watched):
    run = watched.resident.run
    run.remote_control, run.signals.link = True, "https://claude.ai/code/session_01"
    assert watched.sees(State.IDLE) == watched.sees(State.IDLE, after=600) == []

    run.signals.link = None

    assert watched.sees(State.IDLE, after=119) == []
    assert watched.sees(State.IDLE, after=1) == watched.sees(State.IDLE) == [Kind.NO_LINK]
    assert watched.sent == [Kind.LINK, Kind.NO_LINK]


@pytest.mark.parametrize(
    ("ending", "cause", "sent"),
    [
        ({"verdict": Outcome.NOTHING, "restarted": True}, None, [Kind.SAVED]),
        ({"verdict": Outcome.NOTHING, "trigger": Trigger.MANUAL}, None, []),
        ({"reason": Reason.NO_NOTE}, None, [Kind.UNCONFIRMED]),
        ({"reason": Reason.API_ERROR}, Cause.LOGIN, [Kind.LOGIN]),
        ({"reason": Reason.TIMEOUT, "rescued": True, "stopped": True}, None, [Kind.RESCUED]),
        ({"verdict": Outcome.SAVED, "error": "the disk is full."}, None, [Kind.NOT_RESTARTED]),
    ],
)
def test_the_end_of_a_night_makes_at_most_one_notice(watched, ending, cause, sent):
    watched.sees(State.IDLE, cause=cause)
    night = Rollover(
        id="night",
        trigger=Trigger.SCHEDULE,
        policy=crash_policy(restart=True),
        phase=Phase.DONE,
        verdict=Outcome.UNCONFIRMED,
    )

    watched.review.conclude(replace(night, **ending))

    assert watched.sent == sent


def test_a_preview_shows_what_a_review_would_do_and_does_none_of_it(watched):
    watched.sees(State.BLOCKED, cause=Cause.TRUST)
    preview, run = Preview(watched.resident), watched.resident.run

    watched.review.judge(preview, Seen(run, Look(), Sight(state=State.IDLE)))
    watched.review.judge(preview, Seen(run, Look(), Sight(state=State.ERROR, cause=Cause.LOGIN)))

    assert [notice.kind for notice in preview.notices] == [Kind.LOGIN]
    assert watched.open == watched.sent == [Kind.TRUST]
