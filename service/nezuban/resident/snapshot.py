"""Describes a resident from what its loop last saw. Any thread may ask."""

from datetime import datetime, tzinfo
from pathlib import Path

from msgspec.structs import replace

from nezuban.alerts.notices import Notice
from nezuban.control.status import ContextUse, NoticeRecord, ResidentStatus, RuleChange, TmuxPlace
from nezuban.resident import triggers
from nezuban.resident.delivery import drafts
from nezuban.resident.loop import ResidentLoop
from nezuban.resident.notices import START_TIMEOUT
from nezuban.state.journal import record_of
from nezuban_supervisor.revival import has_failed
from nezuban_supervisor.rollover.state import Phase
from nezuban_supervisor.screen.rules import State

_CHANGING = {Phase.CLEARING, Phase.STOPPING, Phase.STARTING}


def state_of(loop: ResidentLoop) -> str:
    resident, sight = loop.resident, loop.sight
    run, marks, active = resident.run, resident.marks, loop.runner.active
    if active and active.phase in _CHANGING:
        return "starting"
    if run is None or run.process is None or not run.process.is_alive():
        if marks.stopped:
            return "stopped"
        if has_failed(marks.deaths):
            return "failed"
        return (
            "backoff" if marks.revive_at > resident.clock() or (run and run.mourned) else "starting"
        )
    young = resident.clock() - run.started_at < START_TIMEOUT
    if young and sight.state is not State.BLOCKED and not (sight.came_up and sight.briefed):
        return "starting"
    return sight.state


def notice_records(notices: list[Notice], zone: tzinfo) -> tuple[NoticeRecord, ...]:
    return tuple(NoticeRecord(n.kind, n.text, datetime.fromtimestamp(n.at, zone)) for n in notices)


def describe(loop: ResidentLoop) -> ResidentStatus:
    resident = loop.resident
    run, marks, zone = resident.run, resident.marks, resident.folder.zone
    state, slot, rollover = state_of(loop), resident.next_slot, loop.runner.newest
    down = state in {"backoff", "failed"}
    strata = {Path(path).name for path in rollover.strata} if rollover else set()
    changes = [change for change in loop.carried.rollover_changes if change.stratum in strata]
    status = ResidentStatus(
        name=resident.name,
        agent=resident.settings.agent,
        dir=str(resident.settings.dir),
        state=state,
        tmux=TmuxPlace(str(resident.household.home.tmux_socket), run.pane if run else None),
        next_rollover=datetime.fromtimestamp(slot, zone) if slot and not marks.stopped else None,
        paused=triggers.is_paused(resident, resident.clock()),
        remote_control=resident.settings.remote_control,
        queued=len(resident.queue.waiting),
        held_drafts=tuple(map(str, drafts.held(resident))),
        retry_at=datetime.fromtimestamp(marks.revive_at, zone) if down else None,
        last_output=marks.last_output if down else None,
        rollover=record_of(rollover, zone, changes) if rollover else None,
        rule_changes=tuple(
            RuleChange("closed" if c.action == "closed" else "added", c.id, c.date, c.text, c.why)
            for c in loop.carried.rule_changes
        ),
        notices=notice_records(resident.household.notices.of(resident.name), zone),
    )
    if run is None or run.process is None or not run.process.is_alive():
        return status
    signals = run.signals
    window = triggers.context_window(resident.settings, signals)
    return replace(
        status,
        pid=run.process.pid,
        briefed=run.briefed,
        session=signals.sessions[-1] if signals.sessions else None,
        model=signals.model,
        context=ContextUse(signals.tokens, window) if signals.tokens else None,
        link=signals.link,
    )
