"""A companion's reply runs on a thread of its own, so that it outlasts a phone's connection."""

import threading
import traceback
from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from nezuban.console.refusals import TurnedAwayError
from nezuban.errors import EXPECTED
from nezuban_memory.companion.chat import Answer, Companion, Event, Recalling
from nezuban_memory.engines.chain import Activity, Piece
from nezuban_memory.engines.stopping import StoppedError, Stopper
from nezuban_memory.folder import MemoryFolder

_PATIENCE = 15.0  # a call that is still connecting cannot be closed, and gives up after 10 s


@dataclass
class Reply:
    """How one reply stands. `failure` is why it is being tried again, and `error` its end."""

    recalled: Recalling
    activity: Activity
    text: str = ""
    failure: Activity | None = None
    answer: Answer | None = None
    error: Exception | None = None
    stopped: bool = False
    untended: bool = False
    working: bool = True

    @property
    def under_way(self) -> bool:
        return not (self.answer or self.error or self.stopped)


@dataclass(frozen=True)
class _Worker:
    """The thread of one reply, which goes on to tend the summary and mood."""

    thread: threading.Thread
    stopper: Stopper


class Replies:
    """The latest reply of each companion. The conversation itself is in the archive."""

    def __init__(self) -> None:
        self._latest: dict[Path, Reply] = {}
        self._workers: dict[Path, list[_Worker]] = {}  # oldest first
        self._lock = threading.Lock()

    def latest(self, folder: MemoryFolder) -> Reply | None:
        return self._latest.get(folder.root)

    def begin(self, companion: Companion, text: str) -> None:
        """Returns once the message is stored."""
        root = companion.folder.root
        with self._lock:
            if (last := self._latest.get(root)) and last.under_way:
                raise TurnedAwayError(409, "chat.still_replying")
            events = companion.say(text)
            recalled = next(events)
            if isinstance(recalled, Recalling):
                reply, stopper = (
                    Reply(recalled, Activity("asking", companion.engines[0].name)),
                    Stopper(),
                )
                thread = threading.Thread(
                    target=_run, args=(companion, events, reply, stopper), daemon=True
                )
                self._latest[root] = reply
                self._workers[root] = [*self._alive(root), _Worker(thread, stopper)]
                thread.start()

    def stop(self, folder: MemoryFolder) -> None:
        """Close the call of the reply that is under way."""
        with self._lock:
            if (reply := self.latest(folder)) and reply.under_way:
                reply.stopped = True
                self._workers[folder.root][-1].stopper.stop()

    def forget(self, folder: MemoryFolder) -> None:
        """Close all of its calls, and return once no thread can write into the folder."""
        self.stop(folder)
        workers = self._alive(folder.root)
        for worker in workers:
            worker.stopper.stop()
        for worker in workers:
            worker.thread.join(_PATIENCE)
        with self._lock:
            if self._alive(folder.root):
                raise TurnedAwayError(409, "chat.still_working")
            self._latest.pop(folder.root, None)
            self._workers.pop(folder.root, None)

    def _alive(self, root: Path) -> list[_Worker]:
        return [worker for worker in self._workers.get(root, ()) if worker.thread.is_alive()]


def _run(
    companion: Companion, events: Generator[Event, None, None], reply: Reply, stopper: Stopper
) -> None:
    try:
        with stopper.governing():
            with closing(events):
                for event in events:
                    if reply.stopped:
                        return
                    _take(reply, event)
            reply.untended = bool(companion.tend())
    except StoppedError:
        reply.stopped = True
    except Exception as error:  # noqa: BLE001 - else the page would wait for ever
        if not isinstance(error, EXPECTED):
            traceback.print_exc()
        reply.error = error
    finally:
        reply.working = False


def _take(reply: Reply, event: Event) -> None:
    match event:
        case Piece(text):
            reply.text += text
        case Activity("failed"):
            reply.text, reply.failure = "", event
        case Activity("writing"):
            reply.activity, reply.failure = event, None
        case Activity():
            reply.activity = event
        case Answer():
            reply.answer = event
