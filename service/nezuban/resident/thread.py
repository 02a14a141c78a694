"""A loop's own thread, so that no resident holds up another. It sleeps until it is needed."""

import math
import os
import queue
import select
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from nezuban.errors import EXPECTED, explain
from nezuban.notice_texts import Kind
from nezuban.resident.loop import ResidentLoop
from nezuban.resident.snapshot import Snapshot
from nezuban_memory.database import waiting_at_most
from nezuban_memory.files import make_folder
from nezuban_supervisor.errors import TmuxError
from nezuban_supervisor.processes.deathwatch import DeathWatch
from nezuban_supervisor.rollover.events import READY
from nezuban_supervisor.tmux.pane import PaneFacts

T = TypeVar("T")
SetAlarm = Callable[[float | None, Callable[[], None]], None]
_AFTER_SIGNAL = 1.0  # a screen and a transcript lag behind their hook
_AFTER_FAULT = 5.0
_LOCK_WAIT = 1.0  # a briefing goes without a database that is locked for longer
_UNWATCHED = 1.0  # where the system cannot report a death
# What is written to the FIFO: by a hook, for a round, and for a peek, which needs no round.
_HOOK, _WAKE, _PEEK = b"\n", b".", b"?"


class LoopThread:
    """Wakes on a request, a hook, the agent's death or its own timer."""

    def __init__(self, loop: ResidentLoop, set_alarm: SetAlarm = lambda _at, _wake: None) -> None:
        self.loop = loop
        self._set_alarm = set_alarm
        self._alarm_at: float | None = None
        self.round_began: float | None = None
        self._requests: queue.SimpleQueue[tuple[Callable[[], Any], Future[Any]]] = (
            queue.SimpleQueue()
        )
        self._peeks: queue.SimpleQueue[Future[Snapshot]] = queue.SimpleQueue()
        self._closing = False
        self._fifo = self._open_fifo()
        self._watch: DeathWatch | None = None
        self._thread = threading.Thread(target=self._serve, name=loop.resident.name, daemon=True)

    def _open_fifo(self) -> int:
        path = self.loop.resident.place.wake
        try:
            make_folder(path.parent)
            if not path.is_fifo():
                path.unlink(missing_ok=True)
                os.mkfifo(path, 0o600)
            self._bell = os.open(path, os.O_RDWR | os.O_NONBLOCK)
        except OSError:  # a full disk: hooks cannot wake us, but requests still can
            fifo, self._bell = os.pipe()
            os.set_blocking(self._bell, False)
            return fifo
        return os.dup(self._bell)

    def start(self) -> None:
        self._thread.start()

    def wake(self) -> None:
        self._ring(_WAKE)

    def _ring(self, reason: bytes) -> None:
        if not self._closing:
            with suppress(OSError):
                os.write(self._bell, reason)

    def ask(self, work: Callable[[], T]) -> Future[T]:
        """Run `work` on this thread, between rounds."""
        future: Future[T] = Future()
        self._requests.put((work, future))
        self.wake()
        return future

    def peek(self) -> Future[Snapshot]:
        """A snapshot, taken when the loop next sleeps. While tmux works, no round follows."""
        future: Future[Snapshot] = Future()
        self._peeks.put(future)
        self._ring(_PEEK)
        return future

    def patrol(self, facts: PaneFacts | None) -> None:
        """The slow tick: wake only if the pane changed, or time may have brought something."""
        seen = self.loop.snapshot
        slot = min(filter(None, (seen.next_slot, seen.wake_at)), default=None)
        calm = seen.has_agent and facts == seen.facts and seen.sight.state in READY
        timed = seen.settings.remote_control or seen.marks.deaths or seen.marks.owed_at
        calm = calm and not self.loop.archiver.archive_changed
        if not calm or timed or (slot is not None and slot <= seen.clock()):
            self.wake()

    def close(self) -> None:
        self._closing = True
        with suppress(OSError):
            os.write(self._bell, _WAKE)

    def join(self, seconds: float) -> None:
        self._thread.join(seconds)
        if not self._thread.is_alive():
            os.close(self._fifo)
            os.close(self._bell)

    def _serve(self) -> None:
        signalled = False
        while not self._closing:
            self.round_began = time.monotonic()
            with waiting_at_most(_LOCK_WAIT):
                rest = self._round()
                if (wake_at := self.loop.publish().wake_at) != self._alarm_at:
                    self._alarm_at = wake_at
                    self._set_alarm(wake_at, self.wake)
                self.round_began = None
                signalled = self._sleep(min(rest, _AFTER_SIGNAL) if signalled else rest)
        if self._watch:
            self._watch.close()

    def _round(self) -> float:
        resident = self.loop.resident
        try:
            self.loop.open()
            while not self._requests.empty():
                work, future = self._requests.get()
                if future.set_running_or_notify_cancel():
                    _settle(partial(self._carry_out, work), future)
            rest = self.loop.round()
        except Exception as error:
            known = any(n.kind is Kind.FAULT for n in resident.household.notices.of(resident.name))
            if not isinstance(error, EXPECTED) and not known:
                resident.log.exception("round failed")
            resident.post(Kind.FAULT, error=explain(error))
            return 0.25 if self.loop.runner.active else _AFTER_FAULT
        resident.close(Kind.FAULT)
        return rest

    def _carry_out(self, work: Callable[[], T]) -> T:
        """Whoever asked finds the result in the snapshot."""
        try:
            return work()
        finally:
            self.loop.publish()

    def _answer_peeks(self) -> None:
        while not self._peeks.empty():
            if (future := self._peeks.get()).set_running_or_notify_cancel():
                _settle(self.loop.peek, future)
                if isinstance(future.exception(), TmuxError):  # only a round repairs or reports it
                    self.wake()

    def _sleep(self, seconds: float) -> bool:
        """True if a hook ended the sleep."""
        run = self.loop.resident.run
        process = run.process if run and not (run.mourned or run.ending) else None
        if self._watch and (process is None or self._watch.pid != process.pid):
            self._watch.close()
            self._watch = None
        if process and not self._watch:
            with suppress(OSError):
                self._watch = DeathWatch(process.pid)
        poller = select.poll()
        poller.register(self._fifo, select.POLLIN)
        if process and self._watch and process.is_alive():
            poller.register(self._watch, select.POLLIN)
        elif process:
            seconds = min(seconds, _UNWATCHED if process.is_alive() else 0.05)
        until = time.monotonic() + seconds
        while True:
            self._answer_peeks()
            left = max(until - time.monotonic(), 0)
            events = dict(poller.poll(None if math.isinf(left) else left * 1000))
            rung = os.read(self._fifo, 4096) if self._fifo in events else b""
            if not (left and len(events) == 1 and rung and not rung.strip(_PEEK)):
                return _HOOK in rung


def _settle(work: Callable[[], T], future: Future[T]) -> None:
    try:
        future.set_result(work())
    except Exception as error:  # noqa: BLE001 - it is raised again for whoever asked
        future.set_exception(error)
