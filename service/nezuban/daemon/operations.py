"""What clients can ask of the daemon. Each public method is one operation."""

import concurrent.futures
import os
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, TypeVar

import msgspec

from nezuban.alerts.notices import DAEMON
from nezuban.daemon.client import Request
from nezuban.daemon.roster import Roster
from nezuban.daemon.tmux_host import refuse_unkept
from nezuban.errors import NezubanError, UsageError
from nezuban.memory import choose_resident
from nezuban.rehearsal.desk import Rehearsals
from nezuban.rehearsal.report import Rehearsal
from nezuban.resident import orders
from nezuban.resident.hints import PromptEvent, answer_prompt
from nezuban.resident.keeper import Keeper
from nezuban.resident.report import describe, notice_records
from nezuban.resident.status import ResidentStatus, Status
from nezuban.resident.thread import KeeperThread
from nezuban.state.journal import Record, record_of
from nezuban.state.queue import QueueEntry
from nezuban_memory.carry.reading import readable_carried
from nezuban_memory.carry.records import Change
from nezuban_supervisor.polling import poll
from nezuban_supervisor.rollover.state import Order

T = TypeVar("T")
_FRESH_LOOK = 1.5  # a keeper that is slower than this is described as last seen
_KEEPER_TIMEOUT = 60.0
_SEND_PATIENCE = 3.0
_START_PATIENCE = 30.0


class Operations:
    """Runs on a request's own thread, and hands changes to the resident's keeper."""

    def __init__(
        self, roster: Roster, rehearsals: Rehearsals, shut_down: Callable[[], None]
    ) -> None:
        self._rehearsals = rehearsals
        self._roster = roster
        self._shut_down = shut_down

    def __call__(self, request: Request) -> object:
        if request.operation.startswith("_") or not hasattr(self, request.operation):
            raise UsageError(
                f'the daemon does not know "{request.operation}". '
                "If nezuban was upgraded, run `nezuban service restart`."
            )
        self._roster.reload()
        return getattr(self, request.operation)(**request.arguments)

    def _thread(self, name: str | None) -> KeeperThread:
        roster = self._roster
        name = choose_resident(list(roster.config.residents), name)
        if name not in roster.threads:
            raise UsageError(f"{name} has no agent, only memory. Set its `agent` in config.toml.")
        return roster.threads[name]

    def _ask(self, name: str | None, work: Callable[[Keeper], T]) -> T:
        thread = self._thread(name)
        future = thread.ask(lambda: work(thread.keeper))
        concurrent.futures.wait([future], _KEEPER_TIMEOUT)
        if future.cancel():
            raise NezubanError("the resident's keeper is held up. See `nezuban logs`.")
        return future.result()

    def status(self) -> Status:
        roster = self._roster
        roster.settle_notices()
        config, threads, notices = roster.config, roster.threads, roster.household.notices
        looks = [thread.ask(thread.keeper.glance) for thread in threads.values()]
        concurrent.futures.wait(looks, _FRESH_LOOK)
        for look in looks:
            look.cancel()
        residents = tuple(
            describe(threads[name].keeper)
            if name in threads
            else ResidentStatus(
                name=name,
                agent=settings.agent,
                dir=None,
                state="stopped",
                notices=notice_records(notices.of(name), config.zone),
            )
            for name, settings in config.residents.items()
        )
        return Status(
            residents=residents,
            daemon_pid=os.getpid(),
            notices=notice_records(notices.of(DAEMON), config.zone),
        )

    def roll_over(self, name: str | None, order: dict[str, Any]) -> tuple[str, str]:
        """Returns the resident's name and the rollover's id at once."""
        wanted = msgspec.convert(order, Order)
        return self._ask(
            name, lambda keeper: (keeper.resident.name, orders.roll_over(keeper, wanted))
        )

    def record(self, name: str, identifier: str) -> Record:
        keeper = self._thread(name).keeper
        rollover = keeper.conductor.newest
        if rollover is None or rollover.id != identifier:
            rollover = keeper.resident.journal.find(identifier)
        if rollover is None:
            raise NezubanError(
                f"the rollover {identifier} is not in the journal. See `nezuban logs`."
            )
        changes: tuple[Change, ...] = ()
        if rollover.outcome and rollover.strata:
            changes = readable_carried(keeper.resident.folder).changes_in(rollover.strata)
        return record_of(rollover, self._roster.config.zone, changes)

    def hints(self, name: str, event: dict[str, Any]) -> dict[str, object] | None:
        """Answers a prompt hook, without waiting for the keeper: it may be typing that prompt."""
        resident = self._thread(name).keeper.resident
        return answer_prompt(resident, msgspec.convert(event, PromptEvent))

    def send(
        self, name: str | None, text: str, *, command: bool, queue: bool, may_decide: bool = False
    ) -> bool:
        """True if it was sent, False if it was queued."""
        options = {"command": command, "may_decide": may_decide}
        if queue:
            return self._ask(name, lambda keeper: orders.enqueue(keeper, text, **options))
        starting = describe(self._thread(name).keeper).state == "starting"
        poll(
            lambda: self._ask(name, orders.is_settled),
            _START_PATIENCE if starting else _SEND_PATIENCE,
            every=0.15,
        )
        self._ask(name, lambda keeper: orders.send(keeper, text, **options))
        return True

    def queue_list(self, name: str | None) -> dict[str, list[QueueEntry]]:
        return {"messages": self._thread(name).keeper.resident.queue.entries()}

    def queue_cancel(self, name: str | None, number: int) -> QueueEntry:
        return self._ask(name, lambda keeper: orders.cancel_message(keeper, number))

    def queue_retry(self, name: str | None, number: int) -> bool:
        """True if it was sent, False if it waits again."""
        return self._ask(name, lambda keeper: orders.retry_message(keeper, number))

    def press(self, name: str | None, key: str, seen: str) -> None:
        self._ask(name, lambda keeper: orders.press(keeper, key, seen))

    def start(self, name: str | None) -> str:
        return self._ask(name, orders.start)

    def pause(self, name: str | None, seconds: float | None, *, one_slot: bool) -> ResidentStatus:
        return self._ask(name, lambda keeper: orders.pause(keeper, seconds, one_slot=one_slot))

    def unpause(self, name: str | None) -> ResidentStatus:
        return self._ask(name, orders.unpause)

    def forget(self, name: str) -> None:
        self._ask(name, orders.forget)

    def rehearse(self, name: str | None, timeout: float) -> str:
        """Returns the resident's name at once."""
        keeper = self._thread(name).keeper
        self._rehearsals.begin(self._roster.config, keeper, timeout)
        return keeper.resident.name

    def rehearsal(self, name: str) -> Rehearsal:
        return self._rehearsals.report(name)

    def test_alerts(self) -> dict[str, str | None]:
        """Each channel's error, or None where the message was taken."""
        return self._roster.courier.test()

    def reload(self) -> None:
        if fault := self._roster.reload(force=True):
            raise NezubanError(
                f"the daemon has not applied the config yet, and will try again: {fault}"
            )

    def shut_down(self, start_next_time: list[str]) -> None:
        """End the daemon and the tmux server, once every agent has been stopped."""
        for name, thread in self._roster.threads.items():
            if thread.keeper.has_agent:
                raise NezubanError(f"cannot shut down: {name} runs. Run `nezuban stop {name}`.")
        refuse_unkept(self._roster.unkept())
        with ExitStack() as undo:
            for name in start_next_time:
                self._ask(name, orders.start_with_next_daemon)
                undo.callback(self._ask, name, orders.stay_stopped)
            undo.pop_all()
        self._shut_down()
