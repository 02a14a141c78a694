"""The owner-only socket on which the daemon takes requests."""

import select
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import msgspec
from structlog.typing import FilteringBoundLogger

from nezuban.control.client import LONGEST_REQUEST, Reply, Request
from nezuban.errors import EXPECTED, UsageError, exit_status, explain
from nezuban_common.errors import code_of


class ControlSocket:
    """Each request gets a thread, since some wait for a loop."""

    def __init__(
        self, path: Path, answer: Callable[[Request], object], log: FilteringBoundLogger
    ) -> None:
        self._path = path
        self._answer = answer
        self._log = log
        self._listener = self._bind()
        self._threads: list[threading.Thread] = []

    @property
    def is_serving(self) -> bool:
        """Whether a request is being answered, or waits to be accepted."""
        poller = select.poll()
        poller.register(self._listener, select.POLLIN)
        return bool(poller.poll(0)) or any(thread.is_alive() for thread in self._threads)

    def _bind(self) -> socket.socket:
        self._path.unlink(missing_ok=True)
        listener = socket.socket(socket.AF_UNIX)
        listener.bind(str(self._path))
        self._path.chmod(0o600)
        listener.listen(64)
        return listener

    def fileno(self) -> int:
        return self._listener.fileno()

    def mend(self) -> None:
        """Temp cleaners delete sockets."""
        if not self._path.is_socket():
            old, self._listener = self._listener, self._bind()
            old.close()

    def accept(self) -> None:
        connection, _ = self._listener.accept()
        thread = threading.Thread(target=self._serve, args=(connection,), daemon=True)
        self._threads = [*filter(threading.Thread.is_alive, self._threads), thread]
        thread.start()

    def close(self) -> None:
        self._listener.close()
        self._path.unlink(missing_ok=True)

    def _serve(self, connection: socket.socket) -> None:
        with suppress(OSError), connection, connection.makefile("rb") as stream:
            connection.settimeout(30)
            if line := stream.readline(LONGEST_REQUEST):
                connection.sendall(msgspec.json.encode(self._reply(line)) + b"\n")

    def _reply(self, line: bytes) -> Reply:
        try:
            return Reply(self._answer(_parse(line)))
        except Exception as error:  # noqa: BLE001 - the client is told, and the daemon goes on
            if not isinstance(error, EXPECTED):
                self._log.exception("request failed")
            code = code_of(error) or msgspec.UNSET
            return Reply(error=explain(error), status=exit_status(error), code=code)


def _parse(line: bytes) -> Request:
    try:
        return msgspec.json.decode(line, type=Request)
    except msgspec.DecodeError as error:
        raise UsageError(
            f"cannot read the request: {error}. It must be one JSON line of at most 4 MB."
        ) from error
