"""Ends engine calls from another thread, even while the engine says nothing."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar

from nezuban_memory.errors import MemoryFaultError


class StoppedError(MemoryFaultError):
    """The call was ended by `Stopper.stop`."""


class Stopper:
    """Stops the calls that a thread makes within `governing`, and any that it would make later."""

    def __init__(self) -> None:
        self._stopped = threading.Event()
        self._closers: list[Callable[[], object]] = []
        self._lock = threading.Lock()

    @contextmanager
    def governing(self) -> Iterator[None]:
        token = _current.set(self)
        try:
            yield
        finally:
            _current.reset(token)

    def stop(self) -> None:
        with self._lock:
            self._stopped.set()
            for close in self._closers:
                with suppress(OSError):  # it has ended by itself
                    close()

    def wait(self, seconds: float) -> bool:
        """Whether it is stopped, now or within that time."""
        return self._stopped.wait(seconds)

    @contextmanager
    def closing_with(self, close: Callable[[], object]) -> Iterator[None]:
        with self._lock:
            self._closers.append(close)
        try:
            if self._stopped.is_set():
                self.stop()
            yield
        finally:
            with self._lock:
                self._closers.remove(close)


_current: ContextVar[Stopper | None] = ContextVar("stopper", default=None)


@contextmanager
def on_stop(close: Callable[[], object]) -> Iterator[None]:
    """Within the block, a stop calls `close`, which must make a blocked read return."""
    with (_current.get() or Stopper()).closing_with(close):
        yield


def check_stop() -> None:
    if (stopper := _current.get()) and stopper.wait(0):
        raise StoppedError("the call to the engine was stopped.")


def pause(seconds: float) -> None:
    """Sleep, but not past a stop."""
    stopper = _current.get()
    (stopper.wait if stopper else time.sleep)(seconds)
