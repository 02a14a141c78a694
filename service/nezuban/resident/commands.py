"""The commands that a resident takes from a person. Each runs on the loop's thread.

A command stores its marks before it acts on them, so one that cannot store them changes nothing.
"""

import shutil
from contextlib import suppress

from msgspec.structs import replace

from nezuban.activity import transitions
from nezuban.control import keys
from nezuban.control.status import ResidentStatus
from nezuban.errors import EXPECTED, NezubanError, RefusedError, UsageError
from nezuban.notice_texts import Kind
from nezuban.resident import lifecycle, triggers
from nezuban.resident.delivery.messages import review_queue
from nezuban.resident.loop import ResidentLoop
from nezuban.resident.snapshot import describe, state_of
from nezuban.state.marks import Marks
from nezuban.state.queue import Message, Queued, QueueEntry
from nezuban.wording import FAILURES, REASONS
from nezuban_memory.files import write_new
from nezuban_supervisor.errors import TmuxError
from nezuban_supervisor.rollover.events import Failure, NotSent
from nezuban_supervisor.rollover.judgement import obstacle_to_typing
from nezuban_supervisor.rollover.state import Order, Phase, Reason, Trigger
from nezuban_supervisor.tmux.pane import Pane


def _need_agent(loop: ResidentLoop, action: str, error: type[NezubanError]) -> None:
    name = loop.resident.name
    lifecycle.start_when_due(loop.resident)
    if not loop.has_agent:
        state = state_of(loop.publish())
        raise error(f"cannot {action} {name}: it is {state}. Run `nezuban start {name}`.").coded(
            "agent_down"
        )


def roll_over(loop: ResidentLoop, order: Order) -> str:
    """Returns the rollover's id, or nothing if the order needed none."""
    resident = loop.resident
    if order.resume and not resident.kit.driver.can_resume:
        raise UsageError(
            f"cannot reopen a session of {resident.name}: nezuban does not know how its agent "
            "resumes. Give its rules `resume` under [launch]."
        )
    if not loop.has_agent and order.trigger is Trigger.STOP:
        resident.set_marks(replace(resident.marks, stopped=True))
        loop.notices.close_all()
        return ""
    if not loop.has_agent and order.resume:
        start(loop, order.resume)
        return ""
    _need_agent(loop, "flush", NezubanError)
    policy = triggers.ordered_policy(resident.settings, order)
    return loop.runner.order(order.trigger, policy).id


def is_rolling(loop: ResidentLoop) -> bool:
    active = loop.runner.active
    return active is not None and active.phase is not Phase.WAITING


def is_settled(loop: ResidentLoop) -> bool:
    """Whether waiting a moment longer would not change what becomes of a message."""
    lifecycle.start_when_due(loop.resident)  # a message may come before a new loop's first round
    sight = loop.glance()
    if not loop.has_agent or sight.state == "blocked":
        return True
    return not is_rolling(loop) and sight.briefed and obstacle_to_typing(sight) is None


def send(loop: ResidentLoop, text: str, *, command: bool, may_decide: bool = False) -> None:
    resident, message = loop.resident, Message(text, command, may_decide)
    loop.dispatcher.prepare(message)
    _need_agent(loop, "send to", RefusedError)
    sight = loop.glance()
    if is_rolling(loop) or not sight.briefed:
        result: object = NotSent(obstacle_to_typing(sight) or Reason.BUSY)
    else:
        result = loop.dispatcher.send(message)
    look = f"Look with `nezuban screen {resident.name}`"
    if isinstance(result, NotSent) and result.failure is Failure.UNPROVED:
        raise NezubanError(f"cannot confirm the message: {FAILURES[result.failure]}. {look}.")
    if isinstance(result, NotSent):
        why = FAILURES[result.failure] if result.failure else REASONS[result.reason]
        why = "it is rolling over" if is_rolling(loop) else why
        raise RefusedError(
            f"cannot send to {resident.name}: {why} ({result.reason}). {look}, or add --queue."
        )
    loop.glance()


def enqueue(loop: ResidentLoop, text: str, *, command: bool, may_decide: bool = False) -> bool:
    """True if it could go at once."""
    message, queue = Message(text, command, may_decide), loop.resident.queue
    loop.dispatcher.prepare(message)
    queue.add(message)
    return _try_now(loop, queue.all[-1].id)


def _try_now(loop: ResidentLoop, number: int) -> bool:
    resident = loop.resident
    if loop.has_agent and not loop.runner.active:
        with suppress(*EXPECTED):  # it is queued, and an error would have it sent twice
            loop.dispatcher.do(loop.glance(), messages=True)
    queued = next((queued for queued in resident.queue.all if queued.id == number), None)
    if queued and queued.failure:
        raise NezubanError(
            f"the message was set aside as #{number}: {FAILURES[queued.failure]}. "
            f"See `nezuban queue list {resident.name}`."
        ).coded("message_set_aside")
    return queued is None


def _find_queued(loop: ResidentLoop, number: int) -> Queued:
    resident = loop.resident
    loop.glance()
    review_queue(resident)
    for queued in resident.queue.all:
        if queued.id == number:
            return queued
    raise UsageError(
        f"{resident.name} has no message #{number}: it may have gone. "
        f"See `nezuban queue list {resident.name}`."
    ).coded("message_gone")


def cancel_message(loop: ResidentLoop, number: int) -> QueueEntry:
    queue, queued = loop.resident.queue, _find_queued(loop, number)
    entry = next(entry for entry in queue.entries() if entry.id == number)
    queue.remove(queued)
    review_queue(loop.resident)
    return entry


def edit_message(loop: ResidentLoop, number: int, text: str, was: str) -> None:
    """It keeps its place. `was` is the text that the person began from."""
    queued = _find_queued(loop, number)
    if queued.message.text not in {was, text}:
        raise RefusedError(f"message #{number} was changed meanwhile. Look at it again.").coded(
            "message_changed"
        )
    message = replace(queued.message, text=text)
    loop.dispatcher.prepare(message)
    loop.resident.queue.reword(queued, text)
    review_queue(loop.resident)


def retry_message(loop: ResidentLoop, number: int) -> bool:
    """True if it could go at once."""
    queued = _find_queued(loop, number)
    loop.resident.queue.update(replace(queued, attempts=0, failure=None))
    review_queue(loop.resident)
    return _try_now(loop, number)


def press(loop: ResidentLoop, key: str, seen: str) -> None:
    resident = loop.resident
    if key not in keys.KEYS:
        raise UsageError(f'cannot press "{key}". Choose from: {", ".join(keys.KEYS)}.')
    _need_agent(loop, "press a key in", RefusedError)
    if keys.token_of(resident.pane.look()[1]) != seen or not resident.pane.press(key):
        raise RefusedError("the key was not pressed: the screen has changed. Look at it again.")
    resident.current.apply(transitions.pressed_key, resident.clock())


def start(loop: ResidentLoop, resume: str | None = None) -> str:
    resident, before = loop.resident, loop.resident.marks
    marks = replace(before, stopped=False, revive_at=0)
    if not loop.has_agent:
        marks = replace(marks, deaths=0, last_slot=resident.clock())
    resident.set_marks(marks)
    loop.retired = False  # a `remove` may have failed after `forget`
    if not loop.has_agent:
        try:
            lifecycle.start(resident, resume)
        except TmuxError:  # tmux may yet carry it out, and the error says that it is retried
            raise
        except EXPECTED:
            if before.stopped and not loop.has_agent:
                resident.marks = before  # the next round stores them
            raise
    return resident.name


def start_with_next_daemon(loop: ResidentLoop) -> None:
    loop.resident.set_marks(replace(loop.resident.marks, stopped=False))
    loop.retired = True


def stay_stopped(loop: ResidentLoop) -> None:
    """Undo `start_with_next_daemon`. The next round stores it."""
    loop.resident.marks.stopped = True
    loop.retired = False


def pause(loop: ResidentLoop, seconds: float | None, *, one_slot: bool) -> ResidentStatus:
    resident = loop.resident
    active = loop.runner.active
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
        loop.runner.cancel()
        resident.marks.owed_at = None  # a cancelled night would otherwise be retried
    return describe(loop.publish())


def unpause(loop: ResidentLoop) -> ResidentStatus:
    resident = loop.resident
    marks = replace(resident.marks, paused=False, paused_until=None, skipped_slot=0)
    resident.set_marks(replace(marks, last_slot=resident.clock()))
    return describe(loop.publish())


def forget(loop: ResidentLoop) -> None:
    """Leave nothing of a stopped resident but its memory and its history."""
    resident = loop.resident
    for queued in resident.queue.all:  # not for a later resident of this name
        copy = write_new(resident.folder.drafts, "unsent", ".md", queued.message.text)
        try:
            resident.queue.remove(queued)
        except EXPECTED:
            copy.unlink()
            raise
    resident.routines.clear()
    resident.folder.work_state.unlink(missing_ok=True)
    resident.set_marks(Marks())
    loop.retired = True
    tmux = resident.household.tmux
    with suppress(TmuxError):
        if (facts := tmux.panes().get(resident.name)) and facts.dead:
            Pane(tmux.server, facts.id).close()
    loop.notices.close_all()
    resident.close(Kind.ROUTINE_PAUSED)
    review_queue(resident)
    shutil.rmtree(resident.place.run_folder, ignore_errors=True)
