"""A frozen picture of a resident, for threads other than its loop's, and its status from that."""

from collections.abc import Callable, Iterable
from datetime import datetime, tzinfo
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from nezuban.activity.account import Activity
from nezuban.activity.dialogs import Dialog
from nezuban.activity.observing import Look
from nezuban.activity.turns import failure_words
from nezuban.alerts.notices import Notice
from nezuban.config.model import ResidentConfig
from nezuban.control.status import (
    ContextUse,
    LastTurn,
    NoticeRecord,
    OpenDialog,
    ResidentStatus,
    RuleChange,
    TmuxPlace,
)
from nezuban.resident.carried import CarriedNews
from nezuban.resident.delivery.drafts import held_in
from nezuban.resident.notices import START_TIMEOUT
from nezuban.resident.triggers import context_window
from nezuban.state.journal import record_of
from nezuban.state.marks import Marks
from nezuban.state.run import Run
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.masking import mask
from nezuban_supervisor.drivers.base import Placement
from nezuban_supervisor.processes.identity import ProcessId
from nezuban_supervisor.revival import has_failed
from nezuban_supervisor.rollover.events import Sight, Turn
from nezuban_supervisor.rollover.judgement import obstacle_to_typing
from nezuban_supervisor.rollover.state import Phase, Rollover
from nezuban_supervisor.schedule import Schedule
from nezuban_supervisor.screen.rules import State
from nezuban_supervisor.tmux.pane import PaneFacts

_CHANGING = {Phase.CLEARING, Phase.STOPPING, Phase.STARTING}
_PAUSE_IN_TALK = 60.0


class RunSnapshot(Struct, frozen=True, kw_only=True):
    """What other threads need of a run."""

    started_at: float
    pane: str | None
    process: ProcessId | None
    pruned: bool
    briefed: bool
    death_counted: bool
    activity: Activity
    session: str | None
    model: str | None
    context: ContextUse | None
    link: str | None

    @classmethod
    def of(cls, run: Run, settings: ResidentConfig) -> "RunSnapshot":
        signals, tokens = run.signals, run.signals.tokens
        return cls(
            started_at=run.started_at,
            pane=run.pane,
            process=run.process,
            pruned=run.pruned,
            briefed=run.is_known_briefed,
            death_counted=run.mourned,
            activity=run.activity,
            session=signals.sessions[-1] if signals.sessions else None,
            model=signals.model,
            context=ContextUse(tokens, context_window(settings, signals)) if tokens else None,
            link=signals.link,
        )


class Snapshot(Struct, frozen=True, kw_only=True):
    """It shares nothing that the loop goes on to change."""

    name: str
    clock: Callable[[], float]
    settings: ResidentConfig
    folder: MemoryFolder
    place: Placement
    tmux_socket: Path
    schedule: Schedule | None
    marks: Marks
    run: RunSnapshot | None
    facts: PaneFacts | None
    sight: Sight
    screen: Look = Look()
    dialog: Dialog | None = None
    turn: str = ""  # the id of the one that runs
    rollover: Rollover | None  # the newest, finished or not
    queued: int  # messages that wait
    routines: int = 0  # active ones
    next_routine: float | None = None
    wake_at: float | None = None  # for a routine, or the end of a usage limit
    carried: CarriedNews
    notices: tuple[Notice, ...]

    @property
    def has_agent(self) -> bool:
        return self.run is not None and self.run.pane is not None

    @property
    def next_slot(self) -> float | None:
        return self.marks.next_slot(self.schedule)

    @property
    def is_quiet(self) -> bool:
        """Nobody is talking to it, and any rollover is only waiting, unwatched, for its moment."""
        rollover = self.rollover
        if rollover is None or rollover.phase is Phase.DONE:
            rolling = False
        else:
            rolling = not (rollover.phase is Phase.WAITING and rollover.policy.by_clock)
        return not rolling and self.clock() - self.sight.spoke_at >= _PAUSE_IN_TALK


def state_of(snapshot: Snapshot) -> str:
    run, marks, sight, now = snapshot.run, snapshot.marks, snapshot.sight, snapshot.clock()
    if snapshot.rollover and snapshot.rollover.phase in _CHANGING:
        return "starting"
    if run is None or run.process is None or not run.process.is_alive():
        if marks.stopped:
            return "stopped"
        if has_failed(marks.deaths):
            return "failed"
        return "backoff" if marks.revive_at > now or (run and run.death_counted) else "starting"
    young = now - run.started_at < START_TIMEOUT
    if young and sight.state is not State.BLOCKED and not (sight.came_up and sight.briefed):
        return "starting"
    return sight.state


def notice_records(notices: Iterable[Notice], zone: tzinfo) -> tuple[NoticeRecord, ...]:
    return tuple(NoticeRecord(n.kind, n.text, datetime.fromtimestamp(n.at, zone)) for n in notices)


def describe(snapshot: Snapshot) -> ResidentStatus:
    run, marks, zone = snapshot.run, snapshot.marks, snapshot.folder.zone
    state, slot, rollover = state_of(snapshot), snapshot.next_slot, snapshot.rollover
    next_routine, reset = snapshot.next_routine, marks.limited_until or 0
    down = state in {"backoff", "failed"}
    strata = {Path(path).name for path in rollover.strata} if rollover else set()
    changes = [change for change in snapshot.carried.rollover_changes if change.stratum in strata]
    status = ResidentStatus(
        name=snapshot.name,
        agent=snapshot.settings.agent,
        dir=str(snapshot.settings.dir),
        state=state,
        tmux=TmuxPlace(str(snapshot.tmux_socket), run.pane if run else None),
        next_rollover=datetime.fromtimestamp(slot, zone) if slot and not marks.stopped else None,
        paused=marks.is_paused(snapshot.clock()),
        remote_control=snapshot.settings.remote_control,
        queued=snapshot.queued,
        routines=snapshot.routines,
        next_routine=datetime.fromtimestamp(next_routine, zone) if next_routine else None,
        limit_resets_at=datetime.fromtimestamp(reset, zone) if reset > snapshot.clock() else None,
        held_drafts=tuple(map(str, held_in(snapshot.folder))),
        retry_at=datetime.fromtimestamp(marks.revive_at, zone) if down else None,
        last_output=marks.last_output if down else None,
        rollover=record_of(rollover, zone, changes) if rollover else None,
        rule_changes=tuple(
            RuleChange("closed" if c.action == "closed" else "added", c.id, c.date, c.text, c.why)
            for c in snapshot.carried.rule_changes
        ),
        notices=notice_records(snapshot.notices, zone),
    )
    if run is None or run.process is None or not run.process.is_alive():
        return status
    dialog = snapshot.dialog
    return replace(
        status,
        pid=run.process.pid,
        briefed=run.briefed,
        session=run.session,
        model=run.model,
        context=run.context,
        link=run.link,
        dialog=OpenDialog(dialog.id, dialog.gist) if dialog and state == "blocked" else None,
        turn=_last_turn(snapshot, run.activity),
        obstacle=obstacle_to_typing(snapshot.sight),
    )


def _last_turn(snapshot: Snapshot, activity: Activity) -> LastTurn | None:
    rollover = snapshot.rollover
    if rollover and rollover.phase not in {Phase.WAITING, Phase.DONE}:
        return None
    if snapshot.turn:
        return LastTurn(Turn.RUNNING, snapshot.turn)
    if snapshot.sight.state is State.ERROR:
        return LastTurn(Turn.API_ERROR, error=mask(failure_words(snapshot.screen)))
    last = activity.history[-1] if activity.history else None
    return LastTurn(last.outcome) if last and last.ended_at is not None else None
