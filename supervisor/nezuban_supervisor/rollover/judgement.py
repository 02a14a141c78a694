"""The questions that the rollover machine asks of one sight."""

from nezuban_supervisor.rollover.events import READY, Note, Sight, Turn
from nezuban_supervisor.rollover.state import Outcome, Policy, Reason
from nezuban_supervisor.screen.rules import Cause, State

# Claude Code shows idle for 0.1 s between two queued turns.
SETTLE_SIGNALLED = 0.3
SETTLE_BY_PANE = 2.0
# A stalled reply can hide behind a draft, and a missing note may still be on its way.
SETTLE_IN_DOUBT = 20.0
# A spinner that the rules do not know still moves; some tick only once a second.
STILL_BEFORE_TYPING = 1.5

_OBSTACLES = {
    State.BUSY: Reason.BUSY,
    State.BLOCKED: Reason.BLOCKED,
    State.UNKNOWN: Reason.UNKNOWN_SCREEN,
}


def obstacle_to_typing(sight: Sight) -> Reason | None:
    """Why no key may be pressed now."""
    if not sight.reachable:
        return Reason.UNKNOWN_SCREEN
    if sight.state not in READY:
        return _OBSTACLES[sight.state]
    if sight.draft_unreadable:
        return Reason.DRAFT
    return Reason.BUSY if sight.still < STILL_BEFORE_TYPING or not sight.came_up else None


def obstacle(policy: Policy, sight: Sight) -> Reason | None:
    """Why the agent may not be disturbed now."""
    if sight.away < policy.quiet:
        return Reason.ACTIVE
    working = sight.stalled < policy.work_window
    return obstacle_to_typing(sight) or (Reason.BUSY if working else None)


def obstacle_to_asking(policy: Policy, sight: Sight) -> Reason | None:
    """Why no flush may be asked for now."""
    return obstacle(policy, sight) or (Reason.USAGE_LIMIT if sight.limited_for else None)


def is_protected(policy: Policy, sight: Sight) -> bool:
    """Whether the agent must stay alive even with a rescue stratum on disk."""
    if not sight.reachable:
        return True  # nothing could be started in its place
    return policy.by_clock and (
        sight.away < policy.quiet
        or sight.draft_unreadable
        or not sight.came_up
        or sight.cause is Cause.LOGIN
        or sight.stalled < policy.work_window
    )


def settling_time(sight: Sight) -> float:
    """How long the agent must look ready before its turn counts as over."""
    if sight.turn is not Turn.NONE:
        return SETTLE_SIGNALLED
    if sight.state is State.ERROR and sight.note is not Note.ABSENT:
        return 0  # the person's next turn would hide the error, and half a note pass for whole
    answered = sight.note is not Note.ABSENT or sight.said_nothing or sight.state is State.ERROR
    return SETTLE_BY_PANE if answered and sight.state is not State.DRAFT else SETTLE_IN_DOUBT


def verdict(sight: Sight) -> Outcome | Reason:
    """What a flush turn that is over amounts to."""
    if sight.turn is Turn.API_ERROR or sight.state is State.ERROR:
        return Reason.API_ERROR
    if sight.turn is Turn.INTERRUPTED:
        return Reason.INTERRUPTED
    if sight.note is Note.TEXT:
        return Outcome.SAVED
    if sight.note is Note.NOTHING or sight.said_nothing:
        return Outcome.NOTHING
    return Reason.NO_NOTE
