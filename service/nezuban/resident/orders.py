"""What a person can have a keeper do. Each runs on the keeper's thread.

An order stores its marks before it acts on them, so one that cannot store them changes nothing.
"""

import shutil
from contextlib import suppress

from msgspec.structs import replace

from nezuban.errors import EXPECTED, NezubanError, RefusedError, UsageError
from nezuban.resident import keys, life, triggers
from nezuban.resident.keeper import Keeper
from nezuban.resident.messages import review_queue
from nezuban.resident.report import describe, state_of
from nezuban.resident.status import ResidentStatus
from nezuban.state.marks import Marks
from nezuban.state.queue import Message, Queued, QueueEntry
from nezuban.wording import FAILURES, REASONS
from nezuban_memory.files import write_new
from nezuban_supervisor.errors import TmuxError
from nezuban_supervisor.rollover.events import Failure, NotSent
from nezuban_supervisor.rollover.judgement import obstacle_to_typing
from nezuban_supervisor.rollover.state import Order, Phase, Reason, Trigger
from nezuban_supervisor.tmux.pane import Pane


def _need_agent(keeper: Keeper, action: str, error: type[NezubanError]) -> None:
    name = keeper.resident.name
    life.start_when_due(keeper.resident)
    if not keeper.has_agent:
        raise error(
            f"cannot {action} {name}: it is {state_of(keeper)}. Run `nezuban start {name}`."
        )


def roll_over(keeper: Keeper, order: Order) -> str:
    """Returns the rollover's id, or nothing if the order needed none."""
    resident = keeper.resident
    if order.resume and not resident.kit.driver.can_resume:
        raise UsageError(
            f"cannot reopen a session of {resident.name}: nezuban does not know how its agent "
            "resumes. Give its rules `resume` under [launch]."
        )
    if not keeper.has_agent and order.trigger is Trigger.STOP:
        resident.set_marks(replace(resident.marks, stopped=True))
        keeper.concerns.close_all()
        return ""
    if not keeper.has_agent and order.resume:
        start(keeper, order.resume)
        return ""
    _need_agent(keeper, "flush", NezubanError)
    policy = triggers.ordered_policy(resident.settings, order)
    return keeper.conductor.order(order.trigger, policy).id


def _rolling(keeper: Keeper) -> bool:
    active = keeper.conductor.active
    return active is not None and active.phase is not Phase.WAITING


def is_settled(keeper: Keeper) -> bool:
    """Whether waiting a moment longer would not change what becomes of a message."""
    life.start_when_due(keeper.resident)  # a message may come before a new keeper's first round
    sight = keeper.glance()
    if not keeper.has_agent or sight.state == "blocked":
        return True
    return not _rolling(keeper) and sight.briefed and obstacle_to_typing(sight) is None


def send(keeper: Keeper, text: str, *, command: bool, may_decide: bool = False) -> None:
    resident, message = keeper.resident, Message(text, command, may_decide)
    keeper.errands.prepare(message)
    _need_agent(keeper, "send to", RefusedError)
    sight = keeper.glance()
    if _rolling(keeper) or not sight.briefed:
        result: object = NotSent(obstacle_to_typing(sight) or Reason.BUSY)
    else:
        result = keeper.errands.send(message)
    look = f"Look with `nezuban screen {resident.name}`"
    if isinstance(result, NotSent) and result.failure is Failure.UNPROVED:
        raise NezubanError(f"cannot confirm the message: {FAILURES[result.failure]}. {look}.")
    if isinstance(result, NotSent):
        why = FAILURES[result.failure] if result.failure else REASONS[result.reason]
        why = "it is rolling over" if _rolling(keeper) else why
        raise RefusedError(
            f"cannot send to {resident.name}: {why} ({result.reason}). {look}, or add --queue."
        )
    keeper.glance()


def enqueue(keeper: Keeper, text: str, *, command: bool, may_decide: bool = False) -> bool:
    """True if it could go at once."""
    message, queue = Message(text, command, may_decide), keeper.resident.queue
    keeper.errands.prepare(message)
    queue.add(message)
    return _try_now(keeper, queue.all[-1].id)


def _try_now(keeper: Keeper, number: int) -> bool:
    resident = keeper.resident
    if keeper.has_agent and not keeper.conductor.active:
        with suppress(*EXPECTED):  # it is queued, and an error would have it sent twice
            keeper.errands.do(keeper.glance(), messages=True)
    queued = next((queued for queued in resident.queue.all if queued.id == number), None)
    if queued and queued.failure:
        raise NezubanError(
            f"the message was set aside as #{number}: {FAILURES[queued.failure]}. "
            f"See `nezuban queue list {resident.name}`."
        )
    return queued is None


def _find_queued(keeper: Keeper, number: int) -> Queued:
    resident = keeper.resident
    keeper.glance()
    review_queue(resident)
    for queued in resident.queue.all:
        if queued.id == number:
            return queued
    raise UsageError(
        f"{resident.name} has no message #{number}: it may have gone. "
        f"See `nezuban queue list {resident.name}`."
    )


def cancel_message(keeper: Keeper, number: int) -> QueueEntry:
    queue, queued = keeper.resident.queue, _find_queued(keeper, number)
    entry = next(entry for entry in queue.entries() if entry.id == number)
    queue.remove(queued)
    review_queue(keeper.resident)
    return entry


def retry_message(keeper: Keeper, number: int) -> bool:
    """True if it could go at once."""
    queued = _find_queued(keeper, number)
    keeper.resident.queue.update(replace(queued, attempts=0, failure=None))
    review_queue(keeper.resident)
    return _try_now(keeper, number)


def press(keeper: Keeper, key: str, seen: str) -> None:
    resident = keeper.resident
    if key not in keys.KEYS:
        raise UsageError(f'cannot press "{key}". Choose from: {", ".join(keys.KEYS)}.')
    _need_agent(keeper, "press a key in", RefusedError)
    if keys.token_of(resident.pane.look()[1]) != seen or not resident.pane.press(key):
        raise RefusedError("the key was not pressed: the screen has changed. Look at it again.")
    resident.current.keys_at = resident.clock()


def start(keeper: Keeper, resume: str | None = None) -> str:
    resident, before = keeper.resident, keeper.resident.marks
    marks = replace(before, stopped=False, revive_at=0)
    if not keeper.has_agent:
        marks = replace(marks, deaths=0, last_slot=resident.clock())
    resident.set_marks(marks)
    keeper.retired = False  # a `remove` may have failed after `forget`
    if not keeper.has_agent:
        try:
            life.start(resident, resume)
        except TmuxError:  # tmux may yet carry it out, and the error says that it is retried
            raise
        except EXPECTED:
            if before.stopped and not keeper.has_agent:
                resident.marks = before  # the next round stores them
            raise
    return resident.name


def start_with_next_daemon(keeper: Keeper) -> None:
    keeper.resident.set_marks(replace(keeper.resident.marks, stopped=False))
    keeper.retired = True


def stay_stopped(keeper: Keeper) -> None:
    """Undo `start_with_next_daemon`. The next round stores it."""
    keeper.resident.marks.stopped = True
    keeper.retired = False


def pause(keeper: Keeper, seconds: float | None, *, one_slot: bool) -> ResidentStatus:
    resident = keeper.resident
    active = keeper.conductor.active
    waiting = active is not None and active.policy.by_clock and active.phase is Phase.WAITING
    marks = replace(resident.marks, owed_at=None)
    if not one_slot:
        marks.paused = seconds is None
        marks.paused_until = None if seconds is None else resident.clock() + seconds
    elif not waiting:
        if (slot := resident.next_slot) is None:
            raise UsageError(
                f"{resident.name} has no rollover ahead to skip. See `nezuban status`."
            )
        marks.skipped_slot = slot
    resident.set_marks(marks)
    if waiting:
        keeper.conductor.cancel()
        resident.marks.owed_at = None  # a cancelled night would otherwise be retried
    return describe(keeper)


def unpause(keeper: Keeper) -> ResidentStatus:
    resident = keeper.resident
    marks = replace(resident.marks, paused=False, paused_until=None, skipped_slot=0)
    resident.set_marks(replace(marks, last_slot=resident.clock()))
    return describe(keeper)


def forget(keeper: Keeper) -> None:
    """Leave nothing of a stopped resident but its memory and its history."""
    resident = keeper.resident
    for queued in resident.queue.all:  # not for a later resident of this name
        copy = write_new(resident.folder.drafts, "unsent", ".md", queued.message.text)
        try:
            resident.queue.remove(queued)
        except EXPECTED:
            copy.unlink()
            raise
    resident.set_marks(Marks())
    keeper.retired = True
    tmux = resident.household.tmux
    with suppress(TmuxError):
        if (facts := tmux.panes().get(resident.name)) and facts.dead:
            Pane(tmux.server, facts.id).close()
    keeper.concerns.close_all()
    review_queue(resident)
    shutil.rmtree(resident.place.run_folder, ignore_errors=True)
