"""Which dialogs and ends of turns reach the person, and when, with a clock that the test sets."""

from types import SimpleNamespace

import pytest
from msgspec.structs import replace

from nezuban.activity import transitions
from nezuban.activity.observing import Look
from nezuban.alerts.outbox import Outbox
from nezuban.alerts.scheduler import AlertScheduler
from nezuban.alerts.watching import note_watching
from nezuban.config.alerts import AlertsConfig
from nezuban.console.refusals import tell
from nezuban.console.views import Views
from nezuban.errors import UsageError
from nezuban.resident import routine_commands, turn_ends
from nezuban.resident.notices import NoticeReview
from nezuban.resident.routines import upkeep
from nezuban.resident.watcher import Watcher
from nezuban_supervisor.drivers.signals import Origin
from nezuban_supervisor.rollover.events import Turn
from nezuban_supervisor.rollover.state import Trigger
from nezuban_supervisor.screen.menu import Menu
from nezuban_supervisor.screen.rules import Cause, State
from tests.service.resident.desk import Desk


class Daemon(Desk):
    """A desk whose notices go through the scheduler to one channel, which takes them all."""

    def __init__(self, resident, **alerts):
        super().__init__(resident)
        household, self.told = resident.household, []
        table = AlertsConfig(**{"command": ("tell",), "finished": True, **alerts})
        resident.config = replace(resident.config, alerts=table)
        outbox = Outbox(household.store, household.home.run)
        self.scheduler = AlertScheduler(outbox, household.notices, household.home)
        household.notices.on_post = self.scheduler.accept
        self.scheduler.configure(resident.config)
        self.watcher = Watcher(resident)
        self.review = NoticeReview(resident, self.watcher)
        self.wait(0)

    def wait(self, seconds, state=None):
        """One look after that time. Returns the kinds of all that was sent so far."""
        clock = self.resident.clock
        clock.advance(seconds)
        self.review.review(self.look(state))
        upkeep.review(self.resident, self.look(state))
        while jobs := self.scheduler.take(clock())[0]:
            [(alert, job)] = jobs
            self.told.append(job.message)
            self.scheduler.conclude(alert, None, clock())
        return [message.kind for message in self.told]

    def asks(self, command):
        self.watcher.screen = Look(menu=Menu(body=(command,)))
        return self.wait(0, State.BLOCKED)

    def works(self, seconds, outcome=Turn.DONE, origin=Origin.PERSON, cause=None):
        self.prompted("a task", origin)
        self.wait(seconds)
        self.answers(outcome, cause)
        return self.wait(0)

    def runs_routine(self, seconds, outcome=Turn.DONE):
        assert self.round()
        self.wait(seconds)
        self.answers(outcome)
        return self.wait(turn_ends.SETTLE)


@pytest.fixture
def daemon(make_resident):
    return Daemon(make_resident(), detail=True)


def test_each_dialog_is_told_with_its_command_though_one_follows_another(daemon):
    for number, command in enumerate(("git push --force", "rm -r build", "git push --force")):
        daemon.asks(command)
        assert len(daemon.wait(5, State.BLOCKED)) == number
        assert len(daemon.wait(5, State.BLOCKED)) == len(daemon.wait(60, State.BLOCKED))
        assert daemon.told[number].body.endswith(f"\n\n{command}")

    assert (len(daemon.told), daemon.told[0].page) == (3, "/r/main")
    daemon.wait(1, State.BUSY)
    assert daemon.notices() == []


def test_a_dialog_is_not_told_while_the_person_is_pressing_keys_in_it(daemon, clock):
    daemon.asks("Choose a model")
    for _ in range(5):
        daemon.resident.run.apply(transitions.pressed_key, clock())
        assert daemon.wait(5, State.BLOCKED) == []

    assert daemon.wait(5, State.BLOCKED) == ["blocked"]


@pytest.mark.parametrize(("moved_on", "told"), [(False, []), (True, ["blocked"])])
def test_a_new_daemon_tells_of_a_dialog_only_if_it_is_a_new_one(
    daemon, make_resident, clock, monkeypatch, moved_on, told
):
    daemon.asks("make deploy")
    assert daemon.wait(10, State.BLOCKED) == ["blocked"]
    clock.advance(60)
    if moved_on:
        daemon.signals.moved(clock())
    daemon.resident.save()
    monkeypatch.setattr(Daemon, "look", lambda self, _: Desk.look(self, State.BLOCKED))

    assert Daemon(make_resident()).wait(10) == told


@pytest.mark.parametrize(
    ("seconds", "outcome", "origin", "told"),
    [
        (31, Turn.DONE, Origin.PERSON, ["finished"]),
        (30, Turn.DONE, Origin.PERSON, []),
        (2, Turn.API_ERROR, Origin.PERSON, ["turn_failed"]),
        (600, Turn.INTERRUPTED, Origin.PERSON, []),
        (600, Turn.DONE, Origin.NEZUBAN, []),
        (600, Turn.API_ERROR, Origin.NEZUBAN, []),
        (600, Turn.DONE, Origin.SCHEDULE, []),
    ],
)
def test_only_the_persons_long_or_failed_turn_is_told(daemon, seconds, outcome, origin, told):
    daemon.works(seconds, outcome, origin)

    assert daemon.wait(turn_ends.SETTLE) == daemon.wait(600) == told


def test_each_turn_is_told_when_the_loop_was_asked_to_wake(daemon, clock):
    for number, seconds in enumerate((45, 600)):
        assert len(daemon.works(seconds)) == number
        daemon.wait(upkeep.wake_at(daemon.resident) - clock())
        assert upkeep.wake_at(daemon.resident) is None

    assert [message.body for message in daemon.told] == [
        "main has finished, after 45 s.",
        "main has finished, after 10 min.",
    ]


def test_nothing_is_told_unless_asked_for_nor_later_when_it_is(make_resident):
    daemon = Daemon(make_resident(), finished=False)
    daemon.works(60)
    daemon.resident.save()

    assert daemon.wait(10) == Daemon(make_resident()).wait(10) == []


def test_a_failure_with_a_notice_of_its_own_is_told_once_and_then_its_completion(daemon):
    daemon.works(60, Turn.API_ERROR, cause=Cause.USAGE_LIMIT)
    assert daemon.wait(3600) == ["usage_limit"]

    daemon.works(5, origin=Origin.CONTINUATION)
    assert daemon.wait(10) == ["usage_limit", "finished"]


@pytest.mark.parametrize(("last_word", "told"), [(-1, ["finished"]), (3, [])])
def test_a_turn_whose_end_was_in_view_is_not_told(daemon, clock, last_word, told):
    daemon.works(60)
    note_watching(daemon.resident.household.home, "main", clock() + last_word)

    assert daemon.wait(turn_ends.SETTLE) == told


@pytest.mark.parametrize(
    ("attached", "key_ago", "told"),
    [(True, 40, []), (True, 90, ["finished"]), (False, 9, ["finished"])],
)
def test_an_attached_client_counts_only_with_someone_at_it(daemon, clock, attached, key_ago, told):
    daemon.watcher.facts = SimpleNamespace(attached=attached)
    daemon.works(120)
    daemon.resident.run.apply(transitions.pressed_key, clock() - key_ago)

    assert daemon.wait(turn_ends.SETTLE) == told


@pytest.mark.parametrize(("looked", "told"), [(False, ["finished"]), (True, [])])
def test_an_end_that_quiet_hours_held_is_told_unless_it_was_seen_meanwhile(
    make_resident, clock, looked, told
):
    daemon = Daemon(make_resident(), quiet_hours="00:00-01:00")
    daemon.works(60)
    assert daemon.wait(600) == []
    if looked:
        note_watching(daemon.resident.household.home, "main", clock())

    assert daemon.wait(3600) == told


def test_a_turn_that_a_hook_keeps_going_is_told_at_its_real_end(daemon):
    daemon.works(10)
    daemon.wait(50, State.BUSY)
    daemon.answers()
    assert daemon.wait(20, State.BUSY) == []

    daemon.answers()
    assert daemon.wait(turn_ends.SETTLE) == ["finished"]


def test_a_prompt_that_was_absorbed_in_mid_turn_adds_no_alert(daemon):
    daemon.prompted("a task")
    daemon.wait(100)
    daemon.works(5)

    assert daemon.wait(60) == ["finished"]


@pytest.mark.parametrize(
    "killed", ["in mid-turn", "before the alert", "before its record", "after"]
)
def test_a_turn_is_told_exactly_once_across_a_restart(daemon, make_resident, clock, killed):
    daemon.prompted("a task")
    daemon.wait(60)
    daemon.answers()
    if killed != "in mid-turn":
        daemon.wait(1)
    daemon.resident.save()
    if killed in {"before its record", "after"}:
        daemon.wait(10)
    if killed == "after":
        daemon.resident.save()
    clock.advance(20)

    assert daemon.wait(0, State.BUSY) + Daemon(make_resident()).wait(10) == ["finished"]


def test_the_night_that_follows_a_turn_at_once_does_not_swallow_it(daemon):
    daemon.works(60)
    daemon.prompted("a flush", Origin.NEZUBAN)

    assert daemon.wait(1) == ["finished"]


def test_the_persons_request_is_told_when_it_has_been_carried_on(daemon):
    daemon.prompted("a task")
    daemon.wait(60)
    daemon.restart(Trigger.CRASH)
    daemon.wait(15)

    assert daemon.runs_routine(5) == ["finished"]


def test_a_routine_is_not_told_however_long_it_takes_or_ends(daemon):
    daemon.add("1h")
    for outcome in (Turn.DONE, Turn.API_ERROR):
        daemon.wait(3600)
        assert daemon.runs_routine(600, outcome) == []


def test_a_routine_that_asked_to_reports_each_run_though_short_and_watched(make_resident, clock):
    daemon = Daemon(make_resident(), finished=False)
    routine_commands.add(daemon, "10m", "sweep", by_agent=False, report=True)
    for outcome in (Turn.DONE, Turn.INTERRUPTED, Turn.API_ERROR):
        daemon.wait(600)
        note_watching(daemon.resident.household.home, "main", clock() + 2)
        daemon.runs_routine(1, outcome)

    assert [message.body for message in daemon.told] == [
        "main has finished routine 1.",
        "Routine 1 of main stopped with an API error.",
    ]


def test_after_quiet_hours_each_routine_has_its_newest_report(make_resident):
    daemon = Daemon(make_resident(), quiet_hours="00:00-01:00")
    for text in ("sweep", "dust"):
        routine_commands.add(daemon, "10m", text, by_agent=False, report=True)
    for _ in range(2):
        daemon.wait(600)
        assert daemon.runs_routine(1) == daemon.runs_routine(1) == []

    daemon.wait(3600)
    assert [message.body for message in daemon.told] == [
        f"[03-01 00:20] main has finished routine {number}." for number in (1, 2)
    ]


def test_a_routine_that_ended_while_the_daemon_was_down_reports(daemon, make_resident, clock):
    routine_commands.add(daemon, "10m", "sweep", by_agent=False, report=True)
    daemon.wait(600)
    assert daemon.round()
    clock.advance(5)
    daemon.answers()
    daemon.resident.save()
    clock.advance(60)

    assert Daemon(make_resident()).wait(0) == ["report"]


def test_each_refusal_of_a_routine_has_words_for_a_japanese_page(daemon):
    for refused, words in (
        (lambda: daemon.add("いつか"), "「いつか」は"),
        (lambda: daemon.add("2020-01-01 09:00"), "現在は 2026-03-01 00:00"),
        (lambda: daemon.add("1h", " "), "空です"),
        (lambda: routine_commands.remove(daemon, 7), "ルーティン 7"),
    ):
        with pytest.raises(UsageError) as raised:
            refused()
        assert words in tell(Views("ja"), raised.value).text


def test_a_task_that_is_handed_to_a_subagent_is_told_when_all_of_it_has_ended(daemon):
    daemon.prompted("a task", Origin.PERSON)
    daemon.wait(1)
    daemon.answers(Turn.DONE, None)
    assert daemon.wait(40, State.BUSY) == daemon.works(1, origin=Origin.SCHEDULE) == []
    assert daemon.wait(turn_ends.SETTLE) == ["finished"]

    daemon.works(40, origin=Origin.SCHEDULE)
    assert daemon.wait(turn_ends.SETTLE) == ["finished"]
