"""Raises and closes a resident's notices as its state changes."""

from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Protocol

from nezuban.alerts.notices import Notice
from nezuban.notice_texts import Kind
from nezuban.resident import turn_ends
from nezuban.resident.resident import Resident
from nezuban.resident.triggers import NIGHTLY
from nezuban.resident.watcher import Seen, Watcher
from nezuban_memory.errors import MemoryFaultError
from nezuban_memory.saving.rescue import EMPTY_TAG
from nezuban_memory.strata.reading import read_stratum
from nezuban_supervisor.revival import QUICK_DEATH
from nezuban_supervisor.rollover.events import READY, Sight, Turn
from nezuban_supervisor.rollover.state import Outcome, Rollover, Trigger
from nezuban_supervisor.screen.rules import Cause, State

# A dialog that the person is about to answer needs no alert. The loop looks every 5 s at worst.
BLOCKED_AFTER = 8.0
BLOCKED_AT_START = 5.0  # Codex looks blocked for a moment as it starts
START_TIMEOUT = 90.0

_CAUSES = {Cause.LOGIN: Kind.LOGIN, Cause.USAGE_LIMIT: Kind.USAGE_LIMIT, Cause.TRUST: Kind.TRUST}
_ABOUT_THE_SCREEN = (*_CAUSES.values(), Kind.BLOCKED, Kind.NOT_UP, Kind.TMUX)
_OUTLIVE_THE_AGENT = (Kind.SET_ASIDE, Kind.ARCHIVE, Kind.ROUTINE_PAUSED)


class Board(Protocol):
    """Where one resident's notices go: to the person, or into a preview."""

    def post(self, kind: Kind, *, detail: str = "", **fields: object) -> None: ...

    def close(self, *kinds: Kind) -> None: ...


class Preview:
    """The notices that would be open after a review. It stores and sends nothing."""

    def __init__(self, resident: Resident) -> None:
        self._resident = resident
        self._open = {n.kind: n for n in resident.household.notices.of(resident.name)}

    @property
    def notices(self) -> tuple[Notice, ...]:
        return tuple(self._open.values())

    def post(self, kind: Kind, *, detail: str = "", **fields: object) -> None:
        resident = self._resident
        notice = resident.household.notices.compose(resident.name, kind, detail=detail, **fields)
        if kind not in self._open or self._open[kind].text != notice.text:
            self._open[kind] = notice

    def close(self, *kinds: Kind) -> None:
        for kind in kinds:
            self._open.pop(kind, None)


class NoticeReview:
    """One condition, one notice: a flush that fails for a known cause adds none."""

    def __init__(self, resident: Resident, watcher: Watcher) -> None:
        self._resident = resident
        self._watcher = watcher
        self._blocked_since: float | None = None
        self._dialog: str | None = None  # the id of the last one seen; None before the first look
        self._linked_at = 0.0

    def review(self, sight: Sight) -> None:
        """Bring the notices about the agent into line with the watcher's last look."""
        resident, run, now = self._resident, self._resident.current, self._resident.clock()
        seen, facts = Seen(run, self._watcher.screen, sight), self._watcher.facts
        if not self._watcher.fault:
            if now - run.started_at >= QUICK_DEATH:
                resident.marks.deaths = 0
            self._follow_dialog(seen, now)
            self._follow_link(now)
        self.judge(resident, seen)
        with suppress(MemoryFaultError):  # it must not cost a night, and the next look tries again
            turn_ends.review(resident, sight, attached=facts is not None and facts.attached)

    def _follow_dialog(self, seen: Seen, now: float) -> None:
        """Each dialog has a notice of its own, and a wait of its own before it."""
        dialog = seen.dialog
        if dialog is None and seen.sight.state is State.UNKNOWN:  # perhaps a half-drawn frame
            return
        present = dialog.id if dialog else ""
        if present != self._dialog:
            if self._dialog is not None or not self._was_announced(seen):
                self._resident.close(Kind.BLOCKED)
            self._dialog, self._blocked_since = present, None
        if dialog:
            self._blocked_since = self._blocked_since or now

    def _was_announced(self, seen: Seen) -> bool:
        """By an earlier daemon, which knew the dialog by another id."""
        run, dialog = seen.run, seen.dialog
        if dialog is None:
            return False
        signalled = max(dialog.ask.at if dialog.ask else 0, run.signals.moved_at)
        moved_at = signalled if run.signals.heard else run.activity.changed_at
        notices = self._resident.household.notices.of(self._resident.name)
        return any(notice.kind is Kind.BLOCKED and notice.at >= moved_at for notice in notices)

    def _follow_link(self, now: float) -> None:
        resident, run = self._resident, self._resident.current
        link = run.signals.link
        if link and link != run.announced_link:
            run.announced_link = link
            resident.post(Kind.LINK, link=link)
        unlinked_for = now - max(self._linked_at, run.started_at)
        if link or not run.remote_control:
            self._linked_at = now
        elif run.came_up and unlinked_for >= resident.settings.link_timeout:
            resident.post(Kind.NO_LINK)

    def judge(self, board: Board, seen: Seen) -> None:
        """Say on `board` what one look calls for. It changes nothing else."""
        resident, (run, screen, sight), now = self._resident, seen, self._resident.clock()
        if screen.fault:
            board.post(Kind.TMUX, error=screen.fault)
            return
        board.close(Kind.TMUX)
        if run.came_up and (resident.marks.deaths == 0 or now - run.started_at >= QUICK_DEATH):
            board.close(Kind.CRASH_LOOP)
        self._judge_screen(board, seen, now)
        if run.is_unwired:
            board.post(Kind.UNWIRED)
        elif run.briefed:
            board.close(Kind.UNWIRED)
        if sight.state is State.DRAFT and sight.draft_unreadable and resident.queue.waiting:
            board.post(Kind.HELD_UP)
        else:
            board.close(Kind.HELD_UP)
        if run.signals.link or not run.remote_control:
            board.close(Kind.NO_LINK)

    def _judge_screen(self, board: Board, seen: Seen, now: float) -> None:
        run, screen, sight = seen
        dialog, blocked = seen.dialog, sight.state is State.BLOCKED
        # Someone who is pressing keys in it has seen it.
        waited = now - max(self._blocked_since or now, run.activity.keys_at)
        grace = BLOCKED_AFTER if run.came_up else BLOCKED_AT_START
        reset = self._resident.marks.limited_until or 0
        if sight.cause is Cause.USAGE_LIMIT and reset > now:
            until = f"{datetime.fromtimestamp(reset, self._resident.folder.zone):%m-%d %H:%M}"
            board.post(Kind.USAGE_LIMIT, detail=screen.reading.detail, until=until)
        elif sight.cause:
            asked = dialog.gist if dialog and sight.cause is Cause.TRUST else ""
            board.post(_CAUSES[sight.cause], detail=asked or screen.reading.detail)
        elif dialog and dialog.id == self._dialog and waited >= grace:
            board.post(Kind.BLOCKED, detail=dialog.gist)
        elif not run.came_up and not blocked and now - run.started_at >= START_TIMEOUT:
            board.post(Kind.NOT_UP)
        elif sight.state in READY and run.came_up:
            board.close(Kind.TRUST, Kind.BLOCKED, Kind.NOT_UP)
            # Only a turn that went well shows that a login or a limit is fixed.
            went_well = run.signals.turn is Turn.DONE or not run.signals.heard
            if sight.state is State.IDLE and went_well:
                board.close(Kind.LOGIN, Kind.USAGE_LIMIT)

    def conclude(self, rollover: Rollover) -> None:
        resident = self._resident
        # A dialog at the start gets a notice of its own within seconds.
        at_start = self._blocked_since and resident.run and not resident.run.came_up
        explained = at_start or any(
            notice.kind in _ABOUT_THE_SCREEN
            for notice in resident.household.notices.of(resident.name)
        )
        if rollover.outcome in {Outcome.SAVED, Outcome.NOTHING}:
            resident.close(Kind.UNCONFIRMED, Kind.RESCUED, Kind.NOT_RESTARTED, Kind.DECISION)
            if rollover.trigger in NIGHTLY and not rollover.error:
                resident.post(
                    Kind.SAVED, outcome=rollover.outcome, detail=_title(resident, rollover)
                )
        if rollover.rescued and rollover.stopped:
            resident.close(Kind.UNCONFIRMED, Kind.RESCUED)
            frozen = rollover.trigger is Trigger.FROZEN
            reason = rollover.trigger if frozen else rollover.reason
            resident.post(Kind.RESCUED, reason=reason, empty=_found_nothing(resident, rollover))
        elif rollover.outcome is Outcome.UNCONFIRMED and not (
            rollover.stopped or rollover.error or explained
        ):
            resident.post(Kind.UNCONFIRMED, reason=rollover.reason)
        # A new agent that exits or stands at a dialog has notices of its own.
        if (
            rollover.error
            and not rollover.restarted
            and not (rollover.stopped and resident.marks.deaths)
        ):
            resident.post(Kind.NOT_RESTARTED, error=rollover.error)
        elif rollover.restarted:
            resident.close(Kind.NOT_RESTARTED)

    def close_all(self) -> None:
        """Close the notices that end with the agent."""
        self._resident.close(*(kind for kind in Kind if kind not in _OUTLIVE_THE_AGENT))


def _found_nothing(resident: Resident, rollover: Rollover) -> bool:
    with suppress(MemoryFaultError):
        strata = [read_stratum(resident.folder, Path(path)) for path in rollover.strata]
        return all(EMPTY_TAG in stratum.tags for stratum in strata)
    return False


def _title(resident: Resident, rollover: Rollover) -> str:
    with suppress(MemoryFaultError, IndexError):
        return read_stratum(resident.folder, Path(rollover.strata[-1])).title
    return ""
