"""The daemon's client. Each request is one JSON line out, and one back."""

import os
import signal
import socket
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

import msgspec

from nezuban.control.cards import Answer, Card
from nezuban.control.lock import daemon_pid
from nezuban.control.rehearsal import Rehearsal
from nezuban.control.routines import RoutineEntry
from nezuban.control.status import ResidentStatus, Status
from nezuban.errors import NezubanError, RefusedError, UsageError
from nezuban.home import Home
from nezuban.state.journal import Record
from nezuban.state.queue import QueueEntry
from nezuban_common.errors import Coded
from nezuban_supervisor.polling import poll
from nezuban_supervisor.rollover.state import Order

T = TypeVar("T")
_ERRORS = {kind.status: kind for kind in (NezubanError, UsageError, RefusedError)}
_TIMEOUT = 120.0
LONGEST_REQUEST = 4 * 1024 * 1024


class NoDaemonError(NezubanError):
    """No daemon answers."""


class Request(msgspec.Struct, frozen=True):
    """`operation` names a method of `Operations`."""

    operation: str
    arguments: dict[str, Any] = {}


class Reply(msgspec.Struct, frozen=True):
    """A result, or an error with its exit status."""

    result: Any = None
    error: str | None = None
    status: int = 0
    code: Coded | msgspec.UnsetType = msgspec.UNSET  # left out, since the prompt hook reads bytes


class Ordered(NamedTuple):
    """A rollover that the daemon has accepted. `identifier` is empty if none was needed."""

    name: str
    identifier: str


@dataclass(frozen=True)
class DaemonClient:
    """One method for each of the daemon's operations. A `name` of None means the only resident.

    Each raises `NoDaemonError` if no daemon answers, and otherwise the error that the daemon met.
    """

    home: Home

    def status(self) -> Status:
        return call(self.home, "status", Status)

    def roll_over(self, name: str | None, order: Order) -> Ordered:
        """Begin a rollover, and return at once."""
        return call(self.home, "roll_over", Ordered, name=name, order=order)

    def record(self, name: str, identifier: str) -> Record:
        """A rollover's record so far. It has an outcome once it has ended."""
        return call(self.home, "record", Record, name=name, identifier=identifier)

    def hints(self, name: str, event: dict[str, Any]) -> dict[str, Any] | None:
        """What a prompt hook prints for the event that its agent gave it."""
        output = call(self.home, "hints", object, name=name, event=event)
        return output if isinstance(output, dict) else None

    def send(
        self, name: str | None, text: str, *, command: bool, queue: bool, may_decide: bool = False
    ) -> bool:
        """Send a message. True if it was sent, False if it was queued."""
        options = {"command": command, "queue": queue, "may_decide": may_decide}
        return call(self.home, "send", bool, name=name, text=text, **options)

    def queue_list(self, name: str | None) -> list[QueueEntry]:
        return call(self.home, "queue_list", dict[str, list[QueueEntry]], name=name)["messages"]

    def queue_cancel(self, name: str | None, number: int) -> QueueEntry:
        return call(self.home, "queue_cancel", QueueEntry, name=name, number=number)

    def queue_retry(self, name: str | None, number: int) -> bool:
        """Try a message again. True if it was sent, False if it waits again."""
        return call(self.home, "queue_retry", bool, name=name, number=number)

    def queue_edit(self, name: str | None, number: int, text: str, was: str) -> None:
        """Reword a message, unless its text is no longer `was`."""
        call(self.home, "queue_edit", object, name=name, number=number, text=text, was=was)

    def routine_add(
        self, name: str | None, at: str, text: str, *, by_agent: bool, report: bool = False
    ) -> RoutineEntry:
        options = {"at": at, "text": text, "by_agent": by_agent}
        options |= {"report": report} if report else {}  # an older daemon refuses the argument
        return call(self.home, "routine_add", RoutineEntry, name=name, **options)

    def routine_remove(self, name: str | None, number: int) -> RoutineEntry:
        return call(self.home, "routine_remove", RoutineEntry, name=name, number=number)

    def routine_run(self, name: str | None, number: int) -> RoutineEntry:
        """Have it sent once more, and return at once."""
        return call(self.home, "routine_run", RoutineEntry, name=name, number=number)

    def routine_pause(self, name: str | None, number: int, *, paused: bool) -> RoutineEntry:
        return call(
            self.home, "routine_pause", RoutineEntry, name=name, number=number, paused=paused
        )

    def press(self, name: str | None, key: str, seen: str) -> None:
        """Press a key, unless the screen has changed from the one whose token is `seen`."""
        call(self.home, "press", object, name=name, key=key, seen=seen)

    def card(self, name: str | None) -> Card | None:
        """The dialog that is open, if one is. Nothing in it is masked."""
        found = call(self.home, "card", object, name=name)
        return msgspec.convert(found, Card) if found else None

    def answer(self, name: str | None, card: str, answer: Answer) -> None:
        """Answer a dialog, if the card with this id is still the one that is open."""
        call(self.home, "answer", object, name=name, card=card, answer=answer)

    def interrupt(self, name: str | None, turn: str) -> None:
        """Stop a turn, if the one that `status` gave this id still runs."""
        call(self.home, "interrupt", object, name=name, turn=turn)

    def start(self, name: str | None) -> str:
        """Start a resident that is stopped or has failed, and return its name."""
        return call(self.home, "start", str, name=name)

    def pause(self, name: str | None, seconds: float | None, *, one_slot: bool) -> ResidentStatus:
        return call(
            self.home, "pause", ResidentStatus, name=name, seconds=seconds, one_slot=one_slot
        )

    def unpause(self, name: str | None) -> ResidentStatus:
        return call(self.home, "unpause", ResidentStatus, name=name)

    def forget(self, name: str) -> None:
        """Drop the daemon's state of a stopped resident that is being removed."""
        call(self.home, "forget", object, name=name)

    def rehearse(self, name: str | None, timeout: float) -> str:
        """Begin a rehearsal, and return the resident's name at once."""
        return call(self.home, "rehearse", str, name=name, timeout=timeout)

    def rehearsal(self, name: str) -> Rehearsal:
        return call(self.home, "rehearsal", Rehearsal, name=name)

    def test_alerts(self) -> dict[str, str | None]:
        """Send a test alert. Returns each channel's error, or None where it was taken."""
        return call(self.home, "test_alerts", dict[str, str | None])

    def reload(self) -> None:
        call(self.home, "reload", object)

    def shut_down(self, start_next_time: list[str]) -> None:
        """End the daemon and the tmux server, once every agent has been stopped."""
        call(self.home, "shut_down", object, start_next_time=start_next_time)


def call(home: Home, operation: str, returns: type[T], **arguments: object) -> T:
    """Send one request by its name. Use `DaemonClient`, whose calls the type checker sees."""
    request = msgspec.json.encode(Request(operation, arguments)) + b"\n"
    if len(request) > LONGEST_REQUEST:  # the daemon would hang up before it was all sent
        raise UsageError(
            "cannot send this: it is over the limit of 4 MB for a request. "
            "Put the text in a file, and send its path."
        ).coded("too_large")
    with _connect(home) as connection:
        try:
            connection.sendall(request)
            with connection.makefile("rb") as stream:
                line = stream.readline()
        except TimeoutError as error:
            silent = NezubanError("the daemon does not answer. See `nezuban logs`.")
            raise silent.coded("daemon_silent") from error
        except OSError:
            line = b""
    if not line.endswith(b"\n"):
        raise NoDaemonError("the daemon ended before it answered. Start it with `nezuban up`.")
    reply = msgspec.json.decode(line, type=Reply)
    if reply.error is not None:
        failure = _ERRORS[reply.status](reply.error)
        failure.code = reply.code or None
        raise failure
    return msgspec.convert(reply.result, returns)


def order_rollover(home: Home, name: str | None, order: Order) -> tuple[str, str]:
    """`DaemonClient.roll_over`, as 0.1.0 offered it."""
    return DaemonClient(home).roll_over(name, order)


def _connect(home: Home) -> socket.socket:
    home.check_sockets()
    connection = _try(home)
    if connection is None and daemon_pid(home):
        connection = poll(lambda: _try(home), 1)  # it may be starting
    if connection is None and (pid := daemon_pid(home)):
        with suppress(OSError):
            os.kill(pid, signal.SIGUSR1)  # it then makes its socket again
        connection = poll(lambda: _try(home), 10)
    if connection is None:
        raise NoDaemonError("the daemon is not running. Start it with `nezuban up`.")
    return connection


def _try(home: Home) -> socket.socket | None:
    connection = socket.socket(socket.AF_UNIX)
    connection.settimeout(_TIMEOUT)
    try:
        connection.connect(str(home.control_socket))
    except OSError:
        connection.close()
        return None
    return connection
