"""Types the prompts of routines, and the one that carries on, each at most once."""

import math
from datetime import datetime

from msgspec.structs import replace

from nezuban.durations import spell_duration
from nezuban.resident.delivery.messages import ATTEMPTS, RETRY_PAUSE, as_typed
from nezuban.resident.delivery.sender import PromptSender
from nezuban.resident.resident import Resident
from nezuban.resident.routines import carry_on, outcomes
from nezuban.resident.wakefulness import may_start, stay_awake
from nezuban.state.queue import Message
from nezuban.state.routines import Progress, RoutineRun, Typed
from nezuban_memory.prompts.catalog import carry_on_prompt
from nezuban_memory.prompts.marks import ROUTINE_PREFIX, is_automatic
from nezuban_supervisor.drivers.signals import Origin, digest
from nezuban_supervisor.processes.power import RECHECK
from nezuban_supervisor.rollover.events import READY, Failure, NotSent, Sight
from nezuban_supervisor.rollover.state import Reason

_AFTER_DRAFT = 300.0  # that could not be taken out of the box
_LATE = 600.0
_HANDS_OFF = 10.0  # after a crash, the person may already be typing to the new agent
_FINAL = {Failure.REJECTED, Failure.NO_SUBMIT_KEY}


class RoutineSender:
    """Chooses among the runs that wait, and sends one."""

    def __init__(self, resident: Resident, sender: PromptSender) -> None:
        self._resident = resident
        self._sender = sender
        self._retry_at = 0.0

    def rest(self, sight: Sight) -> float:
        """The seconds until one may go, or may have ended. An alarm ends a limit's wait."""
        runs = self._resident.routines.open
        if any(run.typed for run in runs):  # an agent without hooks does not wake us at its end
            return 0 if sight.state in READY else math.inf
        return min((self._wait_for(run, sight) for run in runs), default=math.inf)

    def due(self, sight: Sight, *, carrying_on: bool) -> RoutineRun | None:
        runs = self._resident.routines.open
        if any(run.progress is Progress.RUNNING for run in runs):
            return None
        wanted = (run for run in runs if (run.cut_off is not None) == carrying_on)
        return next((run for run in wanted if not self._wait_for(run, sight)), None)

    def _wait_for(self, run: RoutineRun, sight: Sight) -> float:
        resident, now = self._resident, self._resident.clock()
        pause: float = min(resident.settings.routine_pause, resident.settings.quiet)
        if run.cut_off:
            due_at = carry_on.due_at(resident, run.cut_off)
            if due_at is None or due_at > now:
                return math.inf
            pause = min(pause, _HANDS_OFF)
        elif run.by_hand:
            pause = 0
        elif sight.limited_for:
            return math.inf
        # The person reads an answer from its end, and may take as long to reply.
        turns = resident.current.activity.history
        answered_at = max((t.ended_at or 0 for t in turns if t.origin is Origin.PERSON), default=0)
        away = min(sight.away, now - answered_at)
        wait = max(0, pause - away, self._retry_at - resident.uptime())
        return wait or (0 if run.by_hand or may_start(resident) else RECHECK)

    def settle_cut_short(self) -> None:
        """Call with a ready box. A daemon that was killed may have left a run half sent."""
        resident, run = self._resident, self._resident.current
        for sent in resident.routines.open:
            if sent.progress is Progress.SENDING:
                typed = run.activity.typed
                went = (
                    not run.signals.heard and is_automatic(typed) and self._sender.was_echoed(typed)
                )
                unknown = replace(sent, progress=Progress.UNKNOWN)
                outcomes.record(resident, unknown if went else outcomes.unsent(sent))

    def send(self, waiting: RoutineRun) -> None:
        resident, run = self._resident, self._resident.current
        if waiting.attempts >= ATTEMPTS:
            failure = waiting.failure or Failure.NOT_TAKEN
            outcomes.record(resident, replace(waiting, progress=Progress.NOT_SENT, failure=failure))
            return
        if (prompt := self._prompt(waiting)) is None:
            carry_on.cancel(resident, waiting)
            return
        text = as_typed(resident, Message(prompt))
        typed = Typed(run.marker, digest(text), run.signals.prompts, resident.clock())
        sent = replace(
            waiting,
            progress=Progress.SENDING,
            typed=typed,
            attempts=waiting.attempts + 1,
            failure=None,
        )
        stay_awake(resident, "routine", needed=True)
        outcomes.record(resident, sent)
        result = self._sender.submit(text, ours=False, routine=True)
        if not isinstance(result, NotSent):
            resident.save()
            outcomes.record(resident, replace(sent, progress=Progress.RUNNING))
        elif result.is_blameless:
            outcomes.record(resident, waiting)
            if result.reason is Reason.DRAFT:
                self._retry_at = resident.uptime() + _AFTER_DRAFT
        elif result.failure in _FINAL:
            outcomes.record(
                resident, replace(sent, progress=Progress.NOT_SENT, failure=result.failure)
            )
        elif result.failure is not Failure.UNPROVED:
            self._retry_at = resident.uptime() + RETRY_PAUSE
            outcomes.record(resident, replace(outcomes.unsent(sent), failure=result.failure))
        elif run.process and run.process.is_alive():  # it may have arrived, so it cannot go again
            outcomes.record(resident, replace(sent, progress=Progress.RUNNING))

    def _prompt(self, run: RoutineRun) -> str | None:
        resident = self._resident
        due = datetime.fromtimestamp(run.slot, resident.folder.zone)
        age = resident.clock() - run.slot
        if routine := resident.routines.find(run.routine):
            late = f", {spell_duration(age)} late" if age >= _LATE else ""
            mark = ROUTINE_PREFIX.format(number=routine.id, due=f"{due:%m-%d %H:%M}{late}")
            return mark + routine.text
        if run.cut_off is None or (request := carry_on.request_of(resident, run.cut_off)) is None:
            return None
        return carry_on_prompt(resident.folder, run.cut_off.cause, request, due, age)
