"""One resident's round: compare what is wanted with what is, and take the next step."""

import math
from contextlib import suppress

from msgspec.structs import replace

from nezuban.config.model import Config
from nezuban.control.routines import state_of
from nezuban.distilling import distill_in_background
from nezuban.errors import EXPECTED, explain
from nezuban.notice_texts import Kind
from nezuban.resident import lifecycle, limits, triggers
from nezuban.resident.archiving import Archiver
from nezuban.resident.carried import CarriedWatch
from nezuban.resident.delivery.dispatcher import Dispatcher
from nezuban.resident.delivery.sender import PromptSender
from nezuban.resident.effects import Effects
from nezuban.resident.housekeeping import Housekeeping
from nezuban.resident.launcher import adopt
from nezuban.resident.notices import START_TIMEOUT, NoticeReview, Preview
from nezuban.resident.resident import Resident
from nezuban.resident.rollover_runner import RolloverRunner
from nezuban.resident.routines import slots, upkeep
from nezuban.resident.snapshot import RunSnapshot, Snapshot
from nezuban.resident.watcher import NO_AGENT, Watcher
from nezuban.resident.window import WindowHold
from nezuban_supervisor.rollover.events import Sight, Turn
from nezuban_supervisor.rollover.state import After, Outcome, Phase, Rollover, Trigger
from nezuban_supervisor.screen.rules import State


class ResidentLoop:
    """Used by one thread, which calls `round` whenever something may have changed."""

    def __init__(self, resident: Resident) -> None:
        self.resident = resident
        self.watcher = Watcher(resident)
        self.sender = PromptSender(resident, self.watcher)
        self.dispatcher = Dispatcher(resident, self.sender)
        self.notices = NoticeReview(resident, self.watcher)
        self.carried = CarriedWatch(resident)
        self.archiver = Archiver(resident)
        effects = Effects(resident, self.watcher, self.sender, self.archiver)
        self.runner = RolloverRunner(resident, effects, self._ended, self.publish)
        self.sight = NO_AGENT
        self.retired = False  # it is about to be closed, and starts nothing more
        self._opened = False
        # These two count uptime: a turn that the machine slept through has not frozen.
        self._busy_since: float | None = None
        self._rescue_at = 0.0
        self._housekeeping = Housekeeping(resident)
        self._window = WindowHold(resident, self.watcher)
        self._wanted: Trigger | None = None
        self.snapshot = self._take_snapshot()  # all that another thread may read

    def open(self) -> None:
        """Take over from an earlier daemon."""
        if self._opened:
            return
        self._opened = True
        if self.resident.run is None or self.resident.run.pane is None:
            with suppress(*EXPECTED):  # the rollover must be taken up all the same
                adopt(self.resident)
        self._window.take_over()
        self.runner.take_up()

    def round(self) -> float:
        """Returns the seconds until the next round is needed, if nothing wakes it sooner."""
        resident = self.resident
        if self.retired:
            return math.inf
        try:
            self._step()
        finally:  # whatever else fails, the archive goes on
            self.publish()
            if self._may_archive:
                self.archiver.keep_up()
        self.runner.catch_up_journal()
        resident.save()
        idle = self.has_agent and not self.runner.active and self.sight.state is State.IDLE
        if idle and not self.archiver.is_failing:
            self._housekeeping.prepare_hints()
        return min(self._rest(), self.archiver.rest if self._may_archive else math.inf)

    def _step(self) -> None:
        if not self.runner.active:
            self._tend()
        self.runner.advance(self._during)
        if not self.runner.active and not self.has_agent:
            lifecycle.start_when_due(self.resident)
            self.sight = self.watcher.look()

    @property
    def _may_archive(self) -> bool:
        """From a flush to the next start, the archive waits."""
        active = self.runner.active
        return active is None or active.phase in {Phase.WAITING, Phase.BRIEFING}

    def glance(self) -> Sight:
        """Look, and bring the notices up to date, before a command acts."""
        self.sight = self.watcher.look(flushing=self._is_flushing)
        if self.sight.alive:
            self.notices.review(self.sight)
        self.carried.review(self.resident, _strata_of(self.runner.newest))
        return self.sight

    def peek(self) -> Snapshot:
        """The snapshot that a glance would leave. Nothing is changed, stored or sent."""
        board, seen = Preview(self.resident), self.watcher.peek(flushing=self._is_flushing)
        if seen and seen.sight.alive:
            self.notices.judge(board, seen)
        self.carried.review(board, _strata_of(self.runner.newest))
        snapshot = replace(self._take_snapshot(), notices=board.notices)
        if seen is None:
            return snapshot
        run = RunSnapshot.of(seen.run, self.resident.settings)
        return replace(
            snapshot,
            run=run,
            sight=seen.sight,
            screen=seen.screen,
            dialog=seen.dialog,
            turn=seen.turn,
        )

    def publish(self) -> Snapshot:
        self.snapshot = self._take_snapshot()
        return self.snapshot

    def _take_snapshot(self) -> Snapshot:
        resident = self.resident
        return Snapshot(
            name=resident.name,
            clock=resident.clock,
            settings=resident.settings,
            folder=resident.folder,
            place=resident.place,
            tmux_socket=resident.household.home.tmux_socket,
            schedule=resident.schedule,
            marks=resident.marks.copy(),
            run=RunSnapshot.of(resident.run, resident.settings) if resident.run else None,
            facts=self.watcher.facts,
            sight=self.sight,
            screen=self.watcher.screen,
            dialog=self.watcher.dialog,
            turn=self.watcher.turn,
            rollover=self.runner.newest,
            queued=len(resident.queue.waiting),
            routines=sum(state_of(routine) == "active" for routine in resident.routines.all),
            next_routine=slots.next_due(resident),
            wake_at=upkeep.wake_at(resident),
            carried=self.carried.news,
            notices=tuple(resident.household.notices.of(resident.name)),
        )

    @property
    def _is_flushing(self) -> bool:
        return self.runner.active is not None and self.runner.active.phase is Phase.FLUSHING

    def configure(self, config: Config) -> None:
        """New settings may be what a failed resident, or a waiting rollover, needed."""
        before = self.resident.settings
        self.resident.configure(config)
        if self.resident.settings != before:
            self.resident.marks.revive_at = 0
            limits.follow_settings(self.resident, before)
            if (active := self.runner.active) and active.policy.by_clock:
                self.runner.amend(triggers.clock_policy(self.resident.settings, active.trigger))

    @property
    def has_agent(self) -> bool:
        return self.resident.run is not None and self.resident.run.pane is not None

    def _tend(self) -> None:
        resident, marks = self.resident, self.resident.marks
        self._wanted = None
        if not self.has_agent:
            triggers.take_slot(resident)
            slots.take_slots(resident)
            return
        sight = self.sight = self.watcher.look()
        if not sight.alive:
            if resident.uptime() >= self._rescue_at:
                lifecycle.record_death(resident, self.watcher)
                restart = not marks.stopped and marks.revive_at <= resident.clock()
                self.runner.begin(Trigger.CRASH, triggers.crash_policy(restart=restart))
            return
        # A routine that is always due must not keep the night from its turn.
        routines = not triggers.is_next(resident, sight, self.runner.newest)
        if self._between_flushes(sight, messages=True, routines=routines):
            sight = self.sight = self.watcher.look()
        slot = triggers.take_slot(resident)
        self._wanted = triggers.wanted(resident, sight, self.runner.newest)
        if trigger := slot or self._due(sight):
            if marks.owed_at and trigger in {Trigger.RETRY, Trigger.CONTEXT}:
                marks.retries = [*marks.retries, resident.clock()]
            if trigger in triggers.NIGHTLY:
                marks.owed_at = resident.clock()
            self.runner.begin(trigger, triggers.clock_policy(resident.settings, trigger))

    def _due(self, sight: Sight) -> Trigger | None:
        resident, now = self.resident, self.resident.uptime()
        self._busy_since = (self._busy_since or now) if sight.state is State.BUSY else None
        if now >= self._rescue_at and triggers.is_frozen(
            resident, sight, now - (self._busy_since or now)
        ):
            return Trigger.FROZEN
        clear = self._wanted and triggers.way_is_clear(resident, sight, self._wanted)
        return self._wanted if clear else None

    def _during(self, rollover: Rollover, sight: Sight) -> bool:
        self.sight = sight
        if not sight.alive:
            return False
        self._window.review(rollover, sight)
        # Between two prompts there is time for a draft to go back, and the person to speak.
        idling = rollover.phase is Phase.WAITING and rollover.policy.by_clock
        if idling or rollover.phase is Phase.BRIEFING:
            messages = idling and triggers.yields_to_queue(self.resident, rollover.policy, sight)
            routines = idling and triggers.yields_to_routines(rollover, sight)
            return self._between_flushes(sight, messages=messages, routines=routines)
        self.notices.review(sight)
        return False

    def _between_flushes(self, sight: Sight, *, messages: bool, routines: bool) -> bool:
        """True if something was typed. A fault here must not cost a night."""
        self.notices.review(sight)
        typed = False
        faults: list[Exception] = []
        try:
            upkeep.review(self.resident, sight)
        except EXPECTED as error:
            faults.append(error)
        try:
            typed = self.dispatcher.do(sight, messages=messages, routines=routines and not faults)
        except EXPECTED as error:
            faults.append(error)
        finally:  # however typing went
            faults += self._housekeeping.do(sight)
        if faults:
            self.resident.post(Kind.CHORE, error=explain(faults[0]))
        else:
            self.resident.close(Kind.CHORE)
        return typed

    def _ended(self, rollover: Rollover) -> None:
        resident, marks, now = self.resident, self.resident.marks, self.resident.clock()
        with suppress(OSError):
            resident.kit.driver.expect_note(resident.place, None)
        self._window.release()
        renewed = rollover.stopped or rollover.cleared
        if renewed or (rollover.outcome is Outcome.SKIPPED and not self.sight.has_news):
            marks.owed_at = None
        elif rollover.trigger in triggers.NIGHTLY:
            marks.owed_at = now
        if renewed:
            self._busy_since = None
        elif rollover.trigger in {Trigger.CRASH, Trigger.FROZEN} or not self.sight.alive:
            # Nothing could be rescued. A successor would bury the talk, so wait and try again.
            self._rescue_at = resident.uptime() + lifecycle.RETRY_AFTER_FAULT * 3
        if rollover.policy.after is After.STOP and marks.stopped:
            self.notices.close_all()
        self.notices.conclude(rollover)
        self.carried.review(resident, rollover.strata)
        night = (rollover.restarted or rollover.cleared) and rollover.trigger is not Trigger.CRASH
        if night and resident.config.distills(resident.name):
            household = resident.household
            distill_in_background(household.home, household.notices, resident.name)

    def _rest(self) -> float:
        resident, sight, now = self.resident, self.sight, self.resident.clock()
        if rollover := self.runner.active:
            return _rest_in(rollover, sight)
        if not self.has_agent:
            return math.inf if resident.marks.stopped else max(resident.marks.revive_at - now, 0.05)
        if not sight.alive:
            return max(self._rescue_at - resident.uptime(), 0)
        run, own_since = resident.current, resident.current.activity.own_since
        # Not every agent has a hook to say that a turn has begun, or that a dialog has come.
        in_turn = sight.state in {State.BUSY, State.BLOCKED} or run.activity.open_turn
        watchful = in_turn or self._wanted or not sight.reachable
        attached = self.watcher.facts is not None and self.watcher.facts.attached
        unlinked = run.remote_control and not run.signals.link
        soon = 0.5 if sight.state is State.IDLE else 2
        rests = (
            (0.25, own_since is not None and now - own_since < START_TIMEOUT),
            (soon, self.dispatcher.are_waiting()),
            (max(soon, self.dispatcher.routines.rest(sight)), True),
            (2 if sight.away < 60 else 5, watchful),
            (5, attached),
            (2, unlinked and now - run.started_at < resident.settings.link_timeout + 5),
        )
        return min((seconds for seconds, applies in rests if applies), default=math.inf)


def _strata_of(rollover: Rollover | None) -> tuple[str, ...]:
    return rollover.strata if rollover else ()


def _rest_in(rollover: Rollover, sight: Sight) -> float:
    spent = rollover.elapsed - rollover.entered
    if rollover.phase is Phase.WAITING:
        return 0.25 if spent < 10 else 1 if spent < 120 else 5
    return 0.5 if sight.turn is Turn.RUNNING else 0.1  # a hook wakes us at the turn's end
