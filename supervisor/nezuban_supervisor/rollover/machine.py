"""Every transition of a rollover, without I/O.

Under any order of events:

- a prompt is asked for only on a sight of a ready input box;
- `saved` is reported only after a note was stored;
- a live agent is stopped or cleared only after a note, a "nothing" or a rescue;
- as long as effects are answered and time passes, the rollover ends.

A phase has at most one effect, asked for on entering it. The caller journals the new
state first, and each effect checks what already happened, so it can be asked for again.
"""

from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from nezuban_supervisor.rollover import judgement
from nezuban_supervisor.rollover.events import (
    READY,
    ClearAgent,
    Effect,
    Event,
    Failed,
    Failure,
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
    Step,
    Trigger,
)
from nezuban_supervisor.screen.rules import State

LONGEST_GAP = 30.0  # between two events; a longer one was sleep or downtime, and counts as 1 s
NO_TURN_AFTER = 20.0
LONGEST_FIRST_BACKOFF = 300.0
BRIEFING_TIMEOUT = 90.0
START_DIALOG_AFTER = 8.0  # Codex looks blocked for a moment as it starts

_SKIPPABLE = frozenset({Trigger.SCHEDULE, Trigger.CATCH_UP, Trigger.RETRY})


def begin(identifier: str, trigger: Trigger, policy: Policy, now: float) -> Rollover:
    steps = (Step(Phase.WAITING, now),)
    return Rollover(id=identifier, trigger=trigger, policy=policy, steps=steps, seen_at=now)


def step(old: Rollover, event: Event, now: float) -> tuple[Rollover, tuple[Effect, ...]]:
    """Apply one event. An event that means nothing in the present phase is ignored."""
    if 0 <= (gap := now - old.seen_at) <= LONGEST_GAP:
        current = replace(old, seen_at=now, elapsed=old.elapsed + gap)
    else:  # nobody knows what the agent did meanwhile, so any calm begins anew
        current = replace(old, seen_at=now, elapsed=old.elapsed + 1, ready_since=None)
    if isinstance(event, Resumed) and old.phase not in {Phase.STOPPING, Phase.CLEARING}:
        return replace(current, ready_since=None, stuck_since=None), _effects(current)
    transition = TRANSITIONS.get((old.phase, type(event)))
    if transition is None:
        return (old if old.phase is Phase.DONE else current), ()
    new = transition(current, event)
    if new.phase is old.phase:
        return new, ()
    new = replace(
        new,
        steps=(*new.steps, Step(new.phase, now)),
        entered=new.elapsed,
        ready_since=None,
        stuck_since=None,
    )
    return new, _effects(new)


def _effects(state: Rollover) -> tuple[Effect, ...]:
    effects: dict[Phase, Effect] = {
        Phase.SENDING: SendPrompt(state.note),
        Phase.STORING: StoreNote(state.note, partial=state.verdict is Outcome.UNCONFIRMED),
        Phase.RESCUING: WriteRescue(state.reason or Reason.DIED),
        Phase.CLEARING: ClearAgent(),
        Phase.STOPPING: StopAgent(),
        Phase.STARTING: StartAgent(state.policy.resume),
    }
    return (effects[state.phase],) if state.phase in effects else ()


def _unconfirmed(state: Rollover, reason: Reason, phase: Phase) -> Rollover:
    return replace(state, verdict=Outcome.UNCONFIRMED, reason=reason, phase=phase)


def _since(state: Rollover, mark: float | None, *, holds: bool) -> float | None:
    """Keep the time at which an unbroken condition began."""
    if not holds:
        return None
    return state.elapsed if mark is None else mark


def _lasted(state: Rollover, mark: float | None, seconds: float | None) -> bool:
    return mark is not None and seconds is not None and state.elapsed - mark >= seconds


def _wait(state: Rollover, sight: Sight) -> Rollover:
    policy = state.policy
    if not sight.alive:
        return _unconfirmed(state, Reason.DIED, Phase.RESCUING)
    if sight.reachable and not sight.has_news and not state.attempts:
        if state.trigger in _SKIPPABLE:
            return replace(state, verdict=Outcome.SKIPPED, phase=Phase.DONE)
        if policy.after is After.STOP and not sight.came_up:
            return replace(state, verdict=Outcome.NOTHING, phase=Phase.STOPPING)
    obstacle = judgement.obstacle_to_asking(policy, sight)
    starting = obstacle is Reason.UNKNOWN_SCREEN and not sight.came_up
    needs_person = obstacle not in {None, Reason.BUSY, Reason.ACTIVE} and not starting
    stuck_since = _since(state, state.stuck_since, holds=needs_person)
    state = replace(state, obstacle=obstacle, stuck_since=stuck_since, spoke_at=sight.spoke_at)
    overdue = state.elapsed >= policy.deadline or _lasted(state, stuck_since, policy.patience)
    if obstacle is Reason.USAGE_LIMIT and state.elapsed + sight.limited_for > policy.deadline:
        overdue = True
    failed = state.verdict is Outcome.UNCONFIRMED
    spent = state.prompts >= policy.prompts or (failed and not policy.by_clock)
    if overdue or (spent and not (policy.by_clock and obstacle is Reason.ACTIVE)):
        return _give_up(state, sight)
    if obstacle is None and state.elapsed >= state.retry_at:
        was_idle = sight.state is State.IDLE
        return replace(state, phase=Phase.SENDING, attempts=state.attempts + 1, was_idle=was_idle)
    return state


def _give_up(state: Rollover, sight: Sight) -> Rollover:
    policy = state.policy
    if state.verdict is Outcome.UNCONFIRMED and state.obstacle is not Reason.ACTIVE:
        reason = state.reason or Reason.TIMEOUT
    else:
        reason = state.obstacle or state.reason or Reason.TIMEOUT
    keep = (
        not policy.rescue
        or judgement.is_protected(policy, sight)
        or (policy.by_clock and reason is Reason.ACTIVE)
    )
    return _unconfirmed(state, reason, Phase.DONE if keep else Phase.RESCUING)


def _sent(state: Rollover, _: Sent) -> Rollover:
    return replace(
        state,
        phase=Phase.FLUSHING,
        prompts=state.prompts + 1,
        verdict=None,
        reason=None,
        busy_seen=False,
    )


def _not_sent(state: Rollover, event: NotSent) -> Rollover:
    if event.typed and event.failure is not Failure.OVERTAKEN:
        return _retry(replace(state, prompts=state.prompts + 1), event.reason)
    if event.reason is Reason.DRAFT:
        return _retry(state, event.reason)
    retry_at = state.elapsed + min(2.0**state.attempts, LONGEST_FIRST_BACKOFF) / 2
    reason = state.reason or event.reason
    return replace(state, phase=Phase.WAITING, reason=reason, retry_at=retry_at)


def _retry(state: Rollover, reason: Reason) -> Rollover:
    """Go back to waiting, which gives up if there is no prompt or time left."""
    first = min(state.policy.deadline / 10, LONGEST_FIRST_BACKOFF)
    state = replace(state, retry_at=state.elapsed + first * 2 ** max(state.prompts - 1, 0))
    return _unconfirmed(state, reason, Phase.WAITING)


def _watch(state: Rollover, sight: Sight) -> Rollover:
    ready = sight.reachable and sight.state in READY and sight.turn is not Turn.RUNNING
    turned = sight.turn is not Turn.NONE or sight.note is not Note.ABSENT
    state = replace(
        state,
        busy_seen=state.busy_seen or turned or sight.state is State.BUSY,
        ready_since=_since(state, state.ready_since, holds=ready),
        stuck_since=_since(state, state.stuck_since, holds=sight.state is State.BLOCKED),
    )
    result = _result(state, sight)
    if result is None:
        return state
    if isinstance(result, Outcome):
        return replace(state, verdict=result, phase=Phase.STORING)
    if sight.note is Note.ABSENT:
        return _retry(state, result)
    return _unconfirmed(state, result, Phase.STORING)


def _result(state: Rollover, sight: Sight) -> Outcome | Reason | None:
    """How the flush turn ended; None while it goes on."""
    if not sight.alive:
        return Reason.DIED
    policy = state.policy
    calm = -1.0 if state.ready_since is None else state.elapsed - state.ready_since
    if sight.turn is Turn.NONE:
        calm = min(calm, sight.still)
    failed_unseen = state.was_idle and sight.state is State.ERROR  # between two captures
    if (state.busy_seen or failed_unseen) and calm >= judgement.settling_time(sight):
        return judgement.verdict(sight)
    overdue = (
        state.elapsed - state.entered >= policy.flush_timeout
        or (not policy.by_clock and state.elapsed >= policy.deadline)
        or _lasted(state, state.stuck_since, policy.patience)
    )
    if overdue and sight.state is State.BLOCKED:
        return Reason.BLOCKED
    if not state.busy_seen and (overdue or calm >= NO_TURN_AFTER):
        return Reason.NO_TURN
    if not overdue:
        return None
    over = calm >= judgement.SETTLE_BY_PANE and sight.note is Note.ABSENT
    return Reason.NO_NOTE if over else Reason.TIMEOUT


def _with_stratum(state: Rollover, stratum: str | None) -> Rollover:
    if stratum is None or stratum in state.strata:
        return state
    return replace(state, strata=(*state.strata, stratum))


def _stored(state: Rollover, event: Stored) -> Rollover:
    state = _with_stratum(state, event.stratum)
    if state.verdict is Outcome.UNCONFIRMED:
        return _retry(state, state.reason or Reason.NO_NOTE)
    if state.verdict is Outcome.SAVED and event.stratum is None:
        return _retry(state, Reason.NO_NOTE)
    saved = state.saved_once or event.stratum is not None
    return replace(
        state,
        saved_once=saved,
        verdict=Outcome.SAVED if saved else Outcome.NOTHING,
        phase=Phase.DONE if state.policy.after is After.KEEP else Phase.CHECKING,
    )


def _rescued(state: Rollover, event: Stored) -> Rollover:
    state = _with_stratum(state, event.stratum)
    return replace(state, rescued=event.stratum is not None, phase=Phase.CHECKING)


def _check(state: Rollover, sight: Sight) -> Rollover:
    """The last look before the agent's context is given up."""
    policy = state.policy
    if not sight.alive:
        return replace(state, phase=Phase.STOPPING)
    spoke = sight.spoke_at != state.spoke_at
    if state.verdict is Outcome.UNCONFIRMED:
        keep = (
            not state.rescued
            or policy.after is After.KEEP
            or judgement.is_protected(policy, sight)
            or (policy.by_clock and spoke)
        )
        return replace(state, phase=Phase.DONE if keep else Phase.STOPPING)
    obstacle = Reason.ACTIVE if spoke else judgement.obstacle(policy, sight)
    if obstacle is not None:
        return replace(state, phase=Phase.WAITING, verdict=None, reason=obstacle)
    return replace(state, phase=Phase.CLEARING if policy.after is After.CLEAR else Phase.STOPPING)


def _check_again(state: Rollover, _: Resumed) -> Rollover:
    """While no daemon ran, the person may have come back."""
    return replace(state, phase=Phase.CHECKING)


def _stopped(state: Rollover, event: Stopped) -> Rollover:
    for stratum in event.strata:
        state = _with_stratum(state, stratum)
    phase = Phase.DONE if state.policy.after is After.STOP else Phase.STARTING
    return replace(
        state, stopped=True, swept=event.swept, spared=event.spared, left=event.left, phase=phase
    )


def _started(state: Rollover, event: Started) -> Rollover:
    return replace(state, restarted=True, briefing=event.briefing, phase=Phase.BRIEFING)


def _cleared(state: Rollover, event: Started) -> Rollover:
    return replace(state, cleared=True, briefing=event.briefing, phase=Phase.BRIEFING)


def _not_cleared(state: Rollover, _: Failed) -> Rollover:
    policy = replace(state.policy, after=After.RESTART)
    return replace(state, policy=policy, phase=Phase.CHECKING)


def _await_briefing(state: Rollover, sight: Sight) -> Rollover:
    stuck_since = _since(state, state.stuck_since, holds=sight.state is State.BLOCKED)
    state = replace(state, briefed=sight.briefed, stuck_since=stuck_since)
    settled = sight.briefed and sight.state is not State.UNKNOWN and not sight.draft_held
    if settled:
        return replace(state, phase=Phase.DONE)
    if not sight.alive:
        error = "the new agent exited"
    elif _lasted(state, stuck_since, START_DIALOG_AFTER):
        error = "the new agent stands at a dialog"
    elif state.elapsed - state.entered >= BRIEFING_TIMEOUT:
        error = "the new agent did not take its briefing in time"
    else:
        return state
    return replace(state, phase=Phase.DONE, error=None if sight.briefed else error)


def _not_saved(state: Rollover, event: Failed) -> Rollover:
    return _unconfirmed(replace(state, error=event.error), Reason.STORAGE, Phase.DONE)


def _failed(state: Rollover, event: Failed) -> Rollover:
    return replace(state, error=event.error, phase=Phase.DONE)


def _make_way(state: Rollover, _: Superseded) -> Rollover:
    if state.phase is Phase.FLUSHING:
        return _unconfirmed(state, Reason.INTERRUPTED, Phase.DONE)
    if state.verdict is None:
        verdict = Outcome.SAVED if state.saved_once else Outcome.SKIPPED
        return replace(state, verdict=verdict, reason=None, phase=Phase.DONE)
    return replace(state, phase=Phase.DONE)


# The phases to which each may lead.
NEXT: dict[Phase, frozenset[Phase]] = {
    Phase.WAITING: frozenset({Phase.SENDING, Phase.RESCUING, Phase.STOPPING, Phase.DONE}),
    Phase.SENDING: frozenset({Phase.FLUSHING, Phase.WAITING, Phase.DONE}),
    Phase.FLUSHING: frozenset({Phase.STORING, Phase.WAITING, Phase.DONE}),
    Phase.STORING: frozenset({Phase.CHECKING, Phase.WAITING, Phase.DONE}),
    Phase.RESCUING: frozenset({Phase.CHECKING, Phase.DONE}),
    Phase.CHECKING: frozenset({Phase.STOPPING, Phase.CLEARING, Phase.WAITING, Phase.DONE}),
    Phase.CLEARING: frozenset({Phase.BRIEFING, Phase.CHECKING}),
    Phase.STOPPING: frozenset({Phase.STARTING, Phase.CHECKING, Phase.DONE}),
    Phase.STARTING: frozenset({Phase.BRIEFING, Phase.DONE}),
    Phase.BRIEFING: frozenset({Phase.DONE}),
    Phase.DONE: frozenset(),
}

TRANSITIONS: dict[tuple[Phase, type], Callable[[Rollover, Any], Rollover]] = {
    (Phase.WAITING, Sight): _wait,
    (Phase.WAITING, Superseded): _make_way,
    (Phase.SENDING, Sent): _sent,
    (Phase.SENDING, NotSent): _not_sent,
    (Phase.SENDING, Failed): _not_saved,
    (Phase.FLUSHING, Sight): _watch,
    (Phase.FLUSHING, Superseded): _make_way,
    (Phase.STORING, Stored): _stored,
    (Phase.STORING, Failed): _not_saved,
    (Phase.RESCUING, Stored): _rescued,
    (Phase.RESCUING, Failed): _failed,
    (Phase.CHECKING, Sight): _check,
    (Phase.CHECKING, Superseded): _make_way,
    (Phase.CLEARING, Started): _cleared,
    (Phase.CLEARING, Failed): _not_cleared,
    (Phase.CLEARING, Resumed): _check_again,
    (Phase.STOPPING, Resumed): _check_again,
    (Phase.STOPPING, Stopped): _stopped,
    (Phase.STOPPING, Failed): _failed,
    (Phase.STARTING, Started): _started,
    (Phase.STARTING, Failed): _failed,
    (Phase.BRIEFING, Sight): _await_briefing,
    (Phase.BRIEFING, Superseded): _make_way,
}
