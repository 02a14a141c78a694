"""Decides when a rollover is due, and under which policy."""

from msgspec.structs import replace

from nezuban.config.model import ResidentConfig
from nezuban.resident.resident import Resident
from nezuban.resident.wakefulness import may_start
from nezuban.state.marks import DAY
from nezuban_common.agents.context_window import assumed_window
from nezuban_supervisor.drivers.signals import Signals
from nezuban_supervisor.rollover.events import Sight
from nezuban_supervisor.rollover.judgement import obstacle, obstacle_to_asking
from nezuban_supervisor.rollover.state import NOT_SENT, After, Order, Policy, Rollover, Trigger
from nezuban_supervisor.screen.rules import State

RETRIES_A_DAY = 3
LATE = 300.0  # a slot found later than this was slept through
PATIENCE = 10.0

NIGHTLY = frozenset({Trigger.SCHEDULE, Trigger.CATCH_UP, Trigger.RETRY, Trigger.CONTEXT})


def _reset(settings: ResidentConfig) -> After:
    return After.CLEAR if settings.reset == "clear" else After.RESTART


def ordered_policy(settings: ResidentConfig, order: Order) -> Policy:
    after = {Trigger.STOP: After.STOP, Trigger.RESUME: After.RESTART}.get(order.trigger)
    timeout = float(settings.flush_timeout) if order.timeout is None else order.timeout
    return Policy(
        after=after or (_reset(settings) if order.restart else After.KEEP),
        deadline=max(timeout, float(settings.deadline)) if order.from_inside else timeout,
        flush_timeout=timeout,
        rescue=order.force,
        patience=PATIENCE if order.timeout is None and not order.from_inside else None,
        resume=order.resume,
    )


def clock_policy(settings: ResidentConfig, trigger: Trigger) -> Policy:
    nightly = Policy(
        after=_reset(settings),
        deadline=float(settings.deadline),
        flush_timeout=float(settings.flush_timeout),
        rescue=settings.on_unconfirmed == "rescue",
        by_clock=True,
        quiet=float(settings.quiet),
        work_window=float(settings.work_window),
    )
    match trigger:
        case Trigger.CONTEXT:
            return replace(nightly, quiet=min(nightly.quiet, float(settings.context_pause)))
        case Trigger.CHECKPOINT:
            pause = float(settings.checkpoint_pause)
            return replace(nightly, after=After.KEEP, rescue=False, prompts=1, quiet=pause)
        case Trigger.FROZEN:
            window = float(settings.frozen_after or 0)
            quiet = min(nightly.quiet, window)
            return replace(
                nightly, rescue=True, prompts=0, deadline=0, work_window=window, quiet=quiet
            )
        case _:
            return nightly


def crash_policy(*, restart: bool) -> Policy:
    return Policy(after=After.RESTART if restart else After.STOP, deadline=0, flush_timeout=0)


def is_paused(resident: Resident, moment: float) -> bool:
    return resident.marks.is_paused(moment)


def context_window(settings: ResidentConfig, signals: Signals) -> int:
    return settings.context_window or signals.window or assumed_window(signals.tokens or 0)


def take_slot(resident: Resident) -> Trigger | None:
    """In a dark wake the slot stays due, and the patrol offers it again."""
    now, due = resident.clock(), resident.next_slot
    has_agent = resident.run is not None and resident.run.pane is not None
    if has_agent and due is not None and due <= now and not may_start(resident):
        return None
    slot = resident.marks.take_slot(resident.schedule, now)
    if slot is None:
        return None
    return Trigger.CATCH_UP if now - slot > LATE else Trigger.SCHEDULE


def wanted(resident: Resident, sight: Sight, last: Rollover | None) -> Trigger | None:
    """A rollover, other than the schedule's, that is to begin once the way is clear."""
    settings, marks, run, now = (
        resident.settings,
        resident.marks,
        resident.current,
        resident.clock(),
    )
    if not run.came_up or is_paused(resident, now):
        return None
    marks.retries = [at for at in marks.retries if now - at < DAY]
    if _may_try(resident, sight, last):
        limit, tokens = settings.context_limit, run.signals.tokens or 0
        if limit and sight.has_news and tokens >= limit * context_window(settings, run.signals):
            return Trigger.CONTEXT
        if marks.owed_at is not None:
            return Trigger.RETRY
    every = settings.checkpoint_turns
    if every and run.turns - max(run.activity.saved_turns, run.activity.asked_turns) >= every:
        return Trigger.CHECKPOINT
    return None


def _may_try(resident: Resident, sight: Sight, last: Rollover | None) -> bool:
    """What failed with nobody there would fail again: wait for a change, or a long while."""
    owed_at = resident.marks.owed_at
    if owed_at is None:
        return True
    changed = last is None or last.reason in NOT_SENT or sight.spoke_at > owed_at
    rested = resident.clock() - owed_at >= resident.settings.deadline
    return len(resident.marks.retries) < RETRIES_A_DAY and (changed or rested)


def way_is_clear(resident: Resident, sight: Sight, trigger: Trigger) -> bool:
    policy = clock_policy(resident.settings, trigger)
    return obstacle_to_asking(policy, sight) is None and may_start(resident)


def is_next(resident: Resident, sight: Sight, last: Rollover | None) -> bool:
    """Whether a rollover is about to begin."""
    if (slot := resident.next_slot) is not None and slot <= resident.clock():
        return may_start(resident)
    trigger = wanted(resident, sight, last)
    return trigger is not None and way_is_clear(resident, sight, trigger)


def yields_to_queue(resident: Resident, policy: Policy, sight: Sight) -> bool:
    """Whether a waiting rollover lets a message go first. Retries could use up its deadline."""
    retrying = any(queued.attempts for queued in resident.queue.waiting[:1])
    return not retrying or obstacle(policy, sight) is not None


def yields_to_routines(rollover: Rollover, sight: Sight) -> bool:
    """Whether a waiting rollover could not ask now anyway. If it can, it goes first."""
    held = obstacle_to_asking(rollover.policy, sight) is not None
    return held or rollover.elapsed < rollover.retry_at


def is_frozen(resident: Resident, sight: Sight, busy_for: float) -> bool:
    """Busy, with no progress for the set time."""
    limit = resident.settings.frozen_after
    if not limit or not sight.reachable or sight.state is not State.BUSY or not sight.came_up:
        return False
    quiet = clock_policy(resident.settings, Trigger.FROZEN).quiet
    spared = sight.away < quiet or sight.draft_unreadable or sight.cause is not None
    return not spared and min(sight.stalled, busy_for) >= limit
