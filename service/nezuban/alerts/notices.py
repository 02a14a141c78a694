"""Notices: conditions that need the person, each raised once until it is over."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace
from structlog.typing import FilteringBoundLogger

from nezuban.notice_texts import NEWS, Kind, wording
from nezuban.state.store import Store
from nezuban_memory.errors import MemoryFaultError
from nezuban_memory.masking import mask

DAEMON = ""  # the resident of a notice that is about none
_KEPT = 1000


class Notice(Struct, frozen=True):
    """`text` never holds conversation; `detail` may."""

    resident: str
    kind: Kind
    text: str
    detail: str
    at: float
    link: str = ""
    turn: float | None = None  # when the turn began whose end it tells of
    routine: int | None = None  # whose report it is


class Occasion(Struct, frozen=True):
    """The turn that a notice is about."""

    began_at: float
    ended_at: float
    routine: int | None = None


def _clean(text: str) -> str:
    """A file's name may hold bytes that are no UTF-8, which SQLite and JSON refuse."""
    return mask(text.encode(errors="replace").decode())


class Notices:
    """Held in memory too, so that a full disk can still be reported."""

    def __init__(
        self, store: Store, log: FilteringBoundLogger, clock: Callable[[], float] = time.time
    ) -> None:
        self.language = "en"
        self.on_post: Callable[[Notice], None] = lambda _: None
        self._store = store
        self._log = log
        self._clock = clock
        self._lock = threading.Lock()
        rows = store.execute("SELECT resident, kind, text, detail, at FROM notices WHERE open")
        self._open = {
            (row[0], Kind(row[1])): Notice(row[0], Kind(row[1]), *row[2:]) for row in rows
        }

    def compose(self, resident: str, kind: Kind, *, detail: str = "", **fields: object) -> Notice:
        text = _clean(wording(kind, self.language, name=resident, **fields))
        link = _clean(str(fields.get("link", "")))
        return Notice(resident, kind, text, _clean(detail), self._clock(), link)

    def post(self, resident: str, kind: Kind, *, detail: str = "", **fields: object) -> None:
        """Raise a notice, unless the same one is open."""
        notice = self.compose(resident, kind, detail=detail, **fields)
        text = notice.text
        with self._lock:
            if (old := self._open.get((resident, kind))) and old.text == text:
                return
            self._close(resident, kind)
            if kind not in NEWS:
                self._open[resident, kind] = notice
            with suppress(MemoryFaultError):
                [(number,)] = self._store.execute(
                    "INSERT INTO notices (resident, kind, text, detail, at, open) "
                    "VALUES (?, ?, ?, ?, ?, ?) RETURNING id",
                    (resident, kind, text, notice.detail, notice.at, kind not in NEWS),
                )
                self._store.execute(
                    "DELETE FROM notices WHERE id <= ? AND NOT open", (number - _KEPT,)
                )
        say = self._log.info if kind in NEWS else self._log.warning
        say("notice", resident=resident, kind=kind, text=text)
        self.on_post(notice)

    def post_turn(
        self, resident: str, kind: Kind, about: Occasion, *, detail: str = "", **fields: object
    ) -> None:
        """Tell of a turn's end. It is never open, and only its alerts are stored."""
        notice = self.compose(resident, kind, detail=detail, number=about.routine, **fields)
        self._log.info("notice", resident=resident, kind=kind, text=notice.text)
        self.on_post(replace(notice, at=about.ended_at, turn=about.began_at, routine=about.routine))

    def close(self, resident: str, *kinds: Kind) -> None:
        with self._lock:
            for kind in kinds:
                self._close(resident, kind)

    def of(self, resident: str) -> list[Notice]:
        with self._lock:
            return [notice for notice in self._open.values() if notice.resident == resident]

    def all(self) -> list[Notice]:
        with self._lock:
            return list(self._open.values())

    def is_open(self, notice: Notice) -> bool:
        with self._lock:
            current = self._open.get((notice.resident, notice.kind))
        return current is not None and current.at == notice.at

    def _close(self, resident: str, kind: Kind) -> None:
        if self._open.pop((resident, kind), None):
            with suppress(MemoryFaultError):
                self._store.execute(
                    "UPDATE notices SET open = 0, detail = '' "
                    "WHERE resident = ? AND kind = ? AND open",
                    (resident, kind),
                )
