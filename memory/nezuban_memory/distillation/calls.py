"""The account of a resident's engine calls: tokens, failures, and the night's cap."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from msgspec import Struct

from nezuban_memory.archive.turns import moment
from nezuban_memory.distillation.schema import open_profile
from nezuban_memory.engines.chain import Reply
from nezuban_memory.engines.protocol import CapError
from nezuban_memory.folder import MemoryFolder

Clock = Callable[[], datetime]


def real_time() -> datetime:
    return datetime.now(UTC)


class Usage(Struct, frozen=True):
    """One engine's calls for one purpose. Tokens are those that it reported."""

    engine: str
    purpose: str
    calls: int
    failures: int
    input_tokens: int
    output_tokens: int


class Failure(Struct, frozen=True):
    """A call that gave no usable reply."""

    time: datetime
    engine: str
    purpose: str
    error: str


@dataclass
class Account:
    """A `Meter`. A night runs from noon to noon, and `cap` counts failed calls too."""

    folder: MemoryFolder
    purpose: str
    clock: Clock = real_time
    cap: int | None = None
    _used: int | None = None
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def admit(self) -> None:
        if self.cap is None:
            return
        with self._lock:
            if self._used is None:
                self._used = self._used_tonight()
            if self._used >= self.cap:
                raise CapError(
                    f"cannot call an engine again tonight: {self.purpose}.calls_per_night is "
                    f"{self.cap}. The next night carries on, or run it now with --no-cap."
                ).coded("calls_used_up", cap=self.cap)
            self._used += 1

    def record(self, engine: str, seconds: float, reply: Reply | None, error: str | None) -> None:
        tokens = (reply.input_tokens, reply.output_tokens) if reply else (None, None)
        with open_profile(self.folder, create=True) as conn:
            conn.execute(
                "INSERT INTO calls VALUES (NULL,?,?,?,?,?,?,?)",
                (self.clock().timestamp(), self.purpose, engine, seconds, *tokens, error),
            )

    def _used_tonight(self) -> int:
        morning = self.clock().astimezone(self.folder.zone) - timedelta(hours=12)
        noon = morning.replace(hour=12, minute=0, second=0, microsecond=0)
        with open_profile(self.folder) as conn:
            query = "SELECT count(*) FROM calls WHERE time >= ? AND purpose = ?"
            return int(conn.execute(query, (noon.timestamp(), self.purpose)).fetchone()[0])


def usage(folder: MemoryFolder, since: datetime | None = None) -> list[Usage]:
    with open_profile(folder) as conn:
        rows = conn.execute(
            "SELECT engine, purpose, count(*), count(error), coalesce(sum(input_tokens), 0),"
            " coalesce(sum(output_tokens), 0) FROM calls WHERE time >= ? GROUP BY 1, 2",
            (since.timestamp() if since else 0,),
        )
        return [Usage(*row) for row in rows]


def failures(folder: MemoryFolder, limit: int = 10) -> list[Failure]:
    """Newest first."""
    with open_profile(folder) as conn:
        rows = conn.execute(
            "SELECT time, engine, purpose, error FROM calls WHERE error NOTNULL"
            " ORDER BY id DESC LIMIT ?",
            (limit,),
        )
        return [Failure(moment(time, folder.zone), *rest) for time, *rest in rows]
