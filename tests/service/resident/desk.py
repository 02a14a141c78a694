"""A resident's loop for routines, with the agent's signals given by the test in place of a pane."""

from msgspec.structs import replace

from nezuban.activity.account import Activity
from nezuban.activity.observing import Look, observe
from nezuban.resident import limits, routine_commands, triggers
from nezuban.resident.delivery.dispatcher import Dispatcher
from nezuban.resident.routines import carry_on, upkeep
from nezuban.resident.work import leavings
from nezuban.state.run import Run
from nezuban_supervisor.drivers.signals import Signals
from nezuban_supervisor.rollover import machine
from nezuban_supervisor.rollover.events import NotSent, Sent, Turn
from nezuban_supervisor.rollover.state import Order, Reason, Trigger
from nezuban_supervisor.screen.reading import Reading
from nezuban_supervisor.screen.rules import State


class KilledError(BaseException):
    pass


def failure(kind):
    return NotSent(Reason.NO_TURN, typed=True, failure=kind)


class Desk:
    """Each prompt ends as `script` says, and then with Sent. `typed` are those that arrived."""

    left_in_box = False

    def __init__(self, resident, *script):
        self.resident, self.script, self.typed = resident, list(script), []
        self.dispatcher = Dispatcher(resident, self)

    @property
    def signals(self):
        return self.resident.current.signals

    def submit(self, text, **_):
        result = self.script.pop(0) if self.script else Sent()
        if result in {Sent(), "killed after Enter"}:
            self.typed.append(text)
            self.prompted(text)
        self.resident.save()
        if isinstance(result, str):
            raise KilledError
        return result

    def prompted(self, text, origin=None):
        origin = origin or self.resident.place.origin_of(text)
        self.signals.prompted(text, self.resident.clock(), origin=origin)

    def answers(self, turn=Turn.DONE, cause=None):
        self.signals.ended(turn, cause, at=self.resident.clock())

    def look(self, state=None):
        resident, run, now = self.resident, self.resident.current, self.resident.clock()
        shown = state or (State.BUSY if run.signals.turn is Turn.RUNNING else State.IDLE)
        screen = Look(reading=Reading(shown, "given"), steady="", output_at=int(now), running=True)
        run.activity, sight = observe(run.activity, screen, run.signals, now)
        limits.follow(resident, sight, screen.reading)
        return replace(sight, limited_for=resident.marks.limited_for(now))

    def round(self, state=None):
        """Returns what was typed, if anything."""
        before, sight = len(self.typed), self.look(state)
        upkeep.review(self.resident, sight)
        self.dispatcher.do(sight, messages=True, routines=True)
        return self.typed[before] if self.typed[before:] else None

    def passes(self, seconds, step=60):
        """The agent answers each prompt at once. Returns the prompts."""
        before = len(self.typed)
        for _ in range(int(seconds // step)):
            self.resident.clock.advance(step)
            while self.round():
                self.answers()
        return self.typed[before:]

    def add(self, at, text="sweep"):
        return routine_commands.add(self, at, text, by_agent=False)

    def restart(self, trigger=Trigger.FROZEN, state=None):
        resident, sight = self.resident, self.look(state)
        policy = triggers.clock_policy(resident.settings, trigger)
        if trigger is Trigger.MANUAL:
            policy = triggers.ordered_policy(resident.settings, Order(force=True))
        rollover = machine.begin("r", trigger, policy, resident.clock())
        resident.current.cut_off = carry_on.at_stop(resident, rollover, sight)
        left = leavings.settle(resident, sight.cause)
        resident.clock.advance(1)
        resident.run = Run(
            marker=f"run-{resident.clock()}",
            agent=resident.settings.agent,
            started_at=resident.clock(),
            pane="%1",
            signals=Signals(heard=True),
            activity=Activity(came_up=True, briefed=True),
        )
        return left

    def outcomes(self):
        return [run.progress for run in reversed(self.resident.routines.history(1000))]

    def notices(self):
        return [notice.kind for notice in self.resident.household.notices.of("main")]
