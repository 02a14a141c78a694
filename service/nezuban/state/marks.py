"""What is remembered of a resident from one agent to the next."""

from contextlib import suppress
from datetime import tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import msgspec
from msgspec import Struct

from nezuban.state.store import Store
from nezuban_supervisor.processes.sweep import Work
from nezuban_supervisor.schedule import Schedule

DAY = 86400.0
MOST_AHEAD = 27 * 3600.0  # a move west can put the last slot 26 hours ahead


class Marks(Struct, kw_only=True):
    """Times are seconds since the epoch."""

    stopped: bool = False

    schedule: str = ""
    last_slot: float = 0  # slots up to here have been dealt with
    skipped_slot: float = 0
    paused: bool = False
    paused_until: float | None = None

    owed_at: float | None = None  # when the clock's last rollover left the agent alive
    retries: list[float] = []

    deaths: int = 0  # quick ones, in a row
    revive_at: float = 0
    last_output: str = ""

    limit_at: float = 0  # when the turn began that last met a usage limit
    limited_until: float | None = None

    # For each ladder of permissions that was lowered by hand: that level, and the one it left.
    lowered: dict[str, tuple[str, str]] = {}  # replaced whole, and never changed
    spared: tuple[Work, ...] = ()  # by any sweep, until they are found to have ended

    def follow(
        self, text: str, zone: tzinfo, schedule: Schedule | None, now: float, *, was: tzinfo | None
    ) -> None:
        """Go by this schedule from now on. `was` is the last zone, if the caller knows it.

        A new schedule has missed no slot. The same one in a new zone goes on where it was.
        """
        old_text, _, old_name = self.schedule.rpartition(" ")
        self.schedule = f"{text} {zone}"
        if old_text != text:
            self.last_slot = now
            return
        if was is None and old_name != str(zone):
            with suppress(ZoneInfoNotFoundError, ValueError, OSError):
                was = ZoneInfo(old_name)
        if schedule and was and was != zone:
            self.last_slot = schedule.carry_over(self.last_slot, was)
            self.skipped_slot = self.skipped_slot and schedule.carry_over(self.skipped_slot, was)

    def is_paused(self, moment: float) -> bool:
        return self.paused or (self.paused_until is not None and moment <= self.paused_until)

    def limited_for(self, now: float) -> float:
        """The seconds until a usage limit is known to end."""
        return max(0, (self.limited_until or 0) - now)

    def copy(self) -> "Marks":
        return msgspec.structs.replace(self, retries=list(self.retries))

    def next_slot(self, schedule: Schedule | None) -> float | None:
        """The next slot that will be used. It lies in the past while a catch-up is due."""
        if schedule is None or self.paused:
            return None
        return schedule.next_after(max(self.last_slot, self.skipped_slot, self.paused_until or 0))

    def take_slot(self, schedule: Schedule | None, now: float) -> float | None:
        """The slot that is due, if any. However many have passed, they are one."""
        if self.last_slot > now + MOST_AHEAD:  # the clock was far ahead, and has been put right
            self.last_slot = now
        slot = self.next_slot(schedule)
        if slot is None or slot > now:
            return None
        self.last_slot = now
        return slot


def load_marks(store: Store, resident: str) -> Marks:
    rows = store.execute("SELECT state FROM marks WHERE resident = ?", (resident,))
    return msgspec.json.decode(rows[0][0], type=Marks) if rows else Marks()


def save_marks(store: Store, resident: str, marks: Marks) -> None:
    state = msgspec.json.encode(marks).decode()
    store.execute("INSERT OR REPLACE INTO marks VALUES (?, ?)", (resident, state))
