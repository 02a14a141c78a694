"""What clients can ask of the daemon. Each public method is one operation."""

import concurrent.futures
import inspect
import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from typing import Any, TypeVar

import msgspec
from msgspec.structs import replace

from nezuban.alerts.notices import DAEMON, Notice, Notices
from nezuban.control.cards import Answer, Card
from nezuban.control.client import Request
from nezuban.control.rehearsal import Rehearsal
from nezuban.control.routines import RoutineEntry
from nezuban.control.status import ResidentStatus, Status
from nezuban.daemon.rehearsals import Rehearsals
from nezuban.daemon.roster import Roster
from nezuban.distilling import is_settled
from nezuban.errors import NezubanError, UsageError
from nezuban.memory import choose_resident
from nezuban.resident import commands, routine_commands, steering
from nezuban.resident.hints import PromptEvent, answer_prompt
from nezuban.resident.loop import ResidentLoop
from nezuban.resident.snapshot import Snapshot, describe, notice_records, state_of
from nezuban.resident.thread import LoopThread
from nezuban.state.journal import Journal, Record, record_of
from nezuban.state.queue import MessageQueue, QueueEntry
from nezuban.tmux_host import refuse_unkept
from nezuban_memory.carry.reading import readable_carried
from nezuban_memory.carry.records import Change
from nezuban_supervisor.polling import poll
from nezuban_supervisor.rollover.state import Order

T = TypeVar("T")
_FRESH_LOOK = 1.5
_LOOP_TIMEOUT = 60.0
_SEND_PATIENCE = 3.0
_START_PATIENCE = 30.0
_RESTART = "If nezuban was upgraded, run `nezuban service restart`."


class Operations:
    """Runs on a request's own thread, and hands changes to the resident's loop."""

    def __init__(
        self, roster: Roster, rehearsals: Rehearsals, shut_down: Callable[[], None]
    ) -> None:
        self._rehearsals = rehearsals
        self._roster = roster
        self._shut_down = shut_down

    def __call__(self, request: Request) -> object:
        operation = _OPERATIONS.get(request.operation)
        if operation is None:
            raise UsageError(f'the daemon does not know "{request.operation}". {_RESTART}')
        try:
            inspect.signature(operation).bind(self, **request.arguments)
        except TypeError as error:
            raise UsageError(
                f'the daemon does not know this form of "{request.operation}": {error}. {_RESTART}'
            ) from error
        self._roster.reload()
        return operation(self, **request.arguments)

    def _thread(self, name: str | None) -> LoopThread:
        roster = self._roster
        name = choose_resident(list(roster.config.residents), name)
        if name not in roster.threads:
            raise UsageError(f"{name} has no agent, only memory. Set its `agent` in config.toml.")
        return roster.threads[name]

    def _ask(self, name: str | None, work: Callable[[ResidentLoop], T]) -> T:
        thread = self._thread(name)
        future = thread.ask(lambda: work(thread.loop))
        concurrent.futures.wait([future], _LOOP_TIMEOUT)
        if future.cancel():
            raise NezubanError("the resident's loop is held up. See `nezuban logs`.")
        return future.result()

    def status(self) -> Status:
        """Changes nothing, and sends no alert."""
        config, household = self._roster.config, self._roster.household
        snapshots = _fresh_snapshots(self._roster.threads, household.notices)

        def unsettled(notices: Iterable[Notice]) -> tuple[Notice, ...]:
            return tuple(n for n in notices if not is_settled(household.home, config, n))

        def status_of(name: str) -> ResidentStatus:
            if snapshot := snapshots.get(name):
                snapshot = replace(snapshot, notices=unsettled(snapshot.notices))
                return describe(snapshot)
            return ResidentStatus(
                name=name,
                agent=config.residents[name].agent,
                dir=None,
                state="stopped",
                notices=notice_records(unsettled(household.notices.of(name)), config.zone),
            )

        return Status(
            residents=tuple(map(status_of, config.residents)),
            daemon_pid=os.getpid(),
            notices=notice_records(household.notices.of(DAEMON), config.zone),
        )

    def roll_over(self, name: str | None, order: dict[str, Any]) -> tuple[str, str]:
        """Returns the resident's name and the rollover's id at once."""
        wanted = msgspec.convert(order, Order)
        return self._ask(name, lambda loop: (loop.resident.name, commands.roll_over(loop, wanted)))

    def record(self, name: str, identifier: str) -> Record:
        snapshot = self._thread(name).loop.snapshot
        rollover = snapshot.rollover
        if rollover is None or rollover.id != identifier:
            rollover = Journal(self._roster.household.store, snapshot.name).find(identifier)
        if rollover is None:
            raise NezubanError(
                f"the rollover {identifier} is not in the journal. See `nezuban logs`."
            )
        changes: tuple[Change, ...] = ()
        if rollover.outcome and rollover.strata:
            changes = readable_carried(snapshot.folder).changes_in(rollover.strata)
        return record_of(rollover, self._roster.config.zone, changes)

    def hints(self, name: str, event: dict[str, Any]) -> dict[str, object] | None:
        """Answers a prompt hook, without waiting for the loop: it may be typing that prompt."""
        return answer_prompt(self._thread(name).loop.snapshot, msgspec.convert(event, PromptEvent))

    def send(
        self, name: str | None, text: str, *, command: bool, queue: bool, may_decide: bool = False
    ) -> bool:
        """True if it was sent, False if it was queued."""
        options = {"command": command, "may_decide": may_decide}
        if queue:
            return self._ask(name, lambda loop: commands.enqueue(loop, text, **options))
        starting = state_of(self._thread(name).loop.snapshot) == "starting"
        poll(
            lambda: self._ask(name, commands.is_settled),
            _START_PATIENCE if starting else _SEND_PATIENCE,
            every=0.15,
        )
        self._ask(name, lambda loop: commands.send(loop, text, **options))
        return True

    def queue_list(self, name: str | None) -> dict[str, list[QueueEntry]]:
        queue = MessageQueue(self._roster.household.store, self._thread(name).loop.snapshot.name)
        return {"messages": queue.entries()}

    def queue_cancel(self, name: str | None, number: int) -> QueueEntry:
        return self._ask(name, lambda loop: commands.cancel_message(loop, number))

    def queue_retry(self, name: str | None, number: int) -> bool:
        """True if it was sent, False if it waits again."""
        return self._ask(name, lambda loop: commands.retry_message(loop, number))

    def queue_edit(self, name: str | None, number: int, text: str, was: str) -> None:
        self._ask(name, lambda loop: commands.edit_message(loop, number, text, was))

    def routine_add(
        self, name: str | None, at: str, text: str, *, by_agent: bool, report: bool = False
    ) -> RoutineEntry:
        return self._ask(
            name,
            lambda loop: routine_commands.add(loop, at, text, by_agent=by_agent, report=report),
        )

    def routine_remove(self, name: str | None, number: int) -> RoutineEntry:
        return self._ask(name, lambda loop: routine_commands.remove(loop, number))

    def routine_run(self, name: str | None, number: int) -> RoutineEntry:
        return self._ask(name, lambda loop: routine_commands.run_now(loop, number))

    def routine_pause(self, name: str | None, number: int, *, paused: bool) -> RoutineEntry:
        return self._ask(name, lambda loop: routine_commands.pause(loop, number, paused=paused))

    def press(self, name: str | None, key: str, seen: str) -> None:
        self._ask(name, lambda loop: commands.press(loop, key, seen))

    def card(self, name: str | None) -> Card | None:
        return self._ask(name, steering.card)

    def answer(self, name: str | None, card: str, answer: dict[str, Any]) -> None:
        given = msgspec.convert(answer, Answer)
        self._ask(name, lambda loop: steering.answer(loop, card, given))

    def interrupt(self, name: str | None, turn: str) -> None:
        self._ask(name, lambda loop: steering.interrupt(loop, turn))

    def start(self, name: str | None) -> str:
        return self._ask(name, commands.start)

    def pause(self, name: str | None, seconds: float | None, *, one_slot: bool) -> ResidentStatus:
        return self._ask(name, lambda loop: commands.pause(loop, seconds, one_slot=one_slot))

    def unpause(self, name: str | None) -> ResidentStatus:
        return self._ask(name, commands.unpause)

    def forget(self, name: str) -> None:
        self._ask(name, commands.forget)

    def rehearse(self, name: str | None, timeout: float) -> str:
        """Returns the resident's name at once."""
        loop = self._thread(name).loop
        self._rehearsals.begin(self._roster.config, loop, timeout)
        return loop.snapshot.name

    def rehearsal(self, name: str) -> Rehearsal:
        return self._rehearsals.report(name)

    def test_alerts(self) -> dict[str, str | None]:
        """Each channel's error, or None where the message was taken."""
        return self._roster.alerts.test()

    def reload(self) -> None:
        if fault := self._roster.reload(force=True):
            raise NezubanError(
                f"the daemon has not applied the config yet, and will try again: {fault}"
            )

    def shut_down(self, start_next_time: list[str]) -> None:
        """End the daemon and the tmux server, once every agent has been stopped."""
        for name, thread in self._roster.threads.items():
            if thread.loop.snapshot.has_agent:
                raise NezubanError(f"cannot shut down: {name} runs. Run `nezuban stop {name}`.")
        refuse_unkept(self._roster.unkept())
        with ExitStack() as undo:
            for name in start_next_time:
                self._ask(name, commands.start_with_next_daemon)
                undo.callback(self._ask, name, commands.stay_stopped)
            undo.pop_all()
        self._shut_down()


_OPERATIONS: dict[str, Callable[..., object]] = {
    name: method for name, method in vars(Operations).items() if not name.startswith("_")
}


def _fresh_snapshots(threads: Mapping[str, LoopThread], notices: Notices) -> dict[str, Snapshot]:
    """A loop that is busy, or cannot look, is described as it last saw itself."""
    peeks = {name: thread.peek() for name, thread in threads.items()}
    concurrent.futures.wait(peeks.values(), _FRESH_LOOK)
    snapshots = {}
    for name, peek in peeks.items():
        if peek.cancel() or not peek.done() or peek.exception():
            snapshots[name] = replace(threads[name].loop.snapshot, notices=tuple(notices.of(name)))
        else:
            snapshots[name] = peek.result()
    return snapshots
