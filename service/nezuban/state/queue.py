"""Messages for an agent, and the queue of those that wait until it can take them."""

from msgspec import Struct
from msgspec.structs import replace

from nezuban.state.store import Store
from nezuban_supervisor.rollover.events import Failure


class Message(Struct, frozen=True):
    """`command` lets a leading / or ! act. `may_decide` lets `approve 3` approve."""

    text: str
    command: bool = False
    may_decide: bool = False


class Queued(Struct, frozen=True):
    """`attempted` is stored before typing, so that a killed daemon does not send twice."""

    id: int
    message: Message
    attempted: bool
    attempts: int = 0
    failure: Failure | None = None  # why it was set aside


class QueueEntry(Struct, frozen=True, kw_only=True):
    """What `queue list` says of a message. Fields may be added, and never changed."""

    id: int
    text: str
    state: str
    attempts: int
    reason: Failure | None


class MessageQueue:
    """One resident's messages, oldest first."""

    def __init__(self, store: Store, resident: str) -> None:
        self._store = store
        self._resident = resident
        self.all = self._read()

    @property
    def waiting(self) -> list[Queued]:
        return [queued for queued in self.all if queued.failure is None]

    def entries(self) -> list[QueueEntry]:
        return [
            QueueEntry(
                id=queued.id,
                text=queued.message.text,
                state="set_aside" if queued.failure else "waiting",
                attempts=queued.attempts,
                reason=queued.failure,
            )
            for queued in self.all
        ]

    def add(self, message: Message) -> None:
        self._change(
            "INSERT INTO queue (resident, text, command, may_decide) VALUES (?, ?, ?, ?)",
            (self._resident, message.text, message.command, message.may_decide),
        )

    def mark(self, queued: Queued, *, attempted: bool) -> None:
        self.update(replace(queued, attempted=attempted))

    def update(self, queued: Queued) -> None:
        self._change(
            "UPDATE queue SET attempted = ?, attempts = ?, failure = ? WHERE id = ?",
            (queued.attempted, queued.attempts, queued.failure, queued.id),
        )

    def reword(self, queued: Queued, text: str) -> None:
        """It then waits as a new message would, in its old place."""
        self._change(
            "UPDATE queue SET text = ?, attempted = 0, attempts = 0, failure = NULL WHERE id = ?",
            (text, queued.id),
        )
        self._store.empty_log()

    def remove(self, queued: Queued) -> None:
        self._change("DELETE FROM queue WHERE id = ?", (queued.id,))
        self._store.empty_log()

    def _change(self, statement: str, values: tuple[object, ...]) -> None:
        self._store.execute(statement, values)
        self.all = self._read()

    def _read(self) -> list[Queued]:
        rows = self._store.execute(
            "SELECT id, text, command, may_decide, attempted, attempts, failure FROM queue "
            "WHERE resident = ? ORDER BY id",
            (self._resident,),
        )
        return [
            Queued(
                number,
                Message(text, bool(command), bool(may_decide)),
                bool(attempted),
                attempts,
                Failure(failure) if failure else None,
            )
            for number, text, command, may_decide, attempted, attempts, failure in rows
        ]
