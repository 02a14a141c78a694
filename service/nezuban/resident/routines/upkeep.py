"""What a resident's loop does for its routines at each look, and when it must next wake."""

from nezuban.resident import turn_ends
from nezuban.resident.resident import Resident
from nezuban.resident.routines import carry_on, outcomes, slots, takeover
from nezuban.resident.wakefulness import stay_awake
from nezuban_supervisor.rollover.events import READY, Sight
from nezuban_supervisor.screen.rules import State


def review(resident: Resident, sight: Sight) -> None:
    """Call with the sight of a living agent, before anything is typed."""
    outcomes.follow(resident, sight.cause)
    running = any(run.typed for run in resident.routines.open)
    stay_awake(resident, "routine", needed=running and sight.state in {State.BUSY, *READY})
    takeover.hand_back(resident)
    slots.take_slots(resident)
    carry_on.review(resident, sight)


def wake_at(resident: Resident) -> float | None:
    """The next slot, or when a prompt that waits for a limit may go, or a turn's end be told."""
    waiting, now = resident.routines.waiting, resident.clock()
    ends = [carry_on.due_at(resident, run.cut_off) for run in waiting if run.cut_off]
    ends += [resident.marks.limited_until, turn_ends.due_at(resident)]
    moments = [slots.next_due(resident), *(end for end in ends if end and end > now)]
    return min(filter(None, moments), default=None)
