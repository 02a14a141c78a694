"""Asks the daemon for something: one JSON line out, one back."""

import os
import signal
import socket
from contextlib import suppress
from typing import Any, TypeVar

import msgspec

from nezuban.control.lock import daemon_pid
from nezuban.errors import NezubanError, RefusedError, UsageError
from nezuban.home import Home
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


def call(home: Home, operation: str, returns: type[T], **arguments: object) -> T:
    request = msgspec.json.encode(Request(operation, arguments)) + b"\n"
    if len(request) > LONGEST_REQUEST:  # the daemon would hang up before it was all sent
        raise UsageError(
            "cannot send this: it is over the limit of 4 MB for a request. "
            "Put the text in a file, and send its path."
        )
    with _connect(home) as connection:
        try:
            connection.sendall(request)
            with connection.makefile("rb") as stream:
                line = stream.readline()
        except TimeoutError as error:
            raise NezubanError("the daemon does not answer. See `nezuban logs`.") from error
        except OSError:
            line = b""
    if not line.endswith(b"\n"):
        raise NoDaemonError("the daemon ended before it answered. Start it with `nezuban up`.")
    reply = msgspec.json.decode(line, type=Reply)
    if reply.error is not None:
        raise _ERRORS[reply.status](reply.error)
    return msgspec.convert(reply.result, returns)


def order_rollover(home: Home, name: str | None, order: Order) -> tuple[str, str]:
    """Returns the resident's name at once, and the rollover's id if it needs one."""
    return call(home, "roll_over", tuple[str, str], name=name, order=order)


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
