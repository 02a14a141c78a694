"""Checks tmux, the units and the daemon."""

import re
import shutil
from collections.abc import Iterator

from nezuban.checkup.findings import Level, Remark
from nezuban.control.client import DaemonClient
from nezuban.control.lock import daemon_pid
from nezuban.control.status import NoticeRecord, ResidentStatus
from nezuban.home import Home, own_command
from nezuban.notice_texts import Kind
from nezuban.tmux_host import live_residents
from nezuban.units.base import ServiceManager, run
from nezuban.units.managers import find_manager, has_unit_files
from nezuban.units.plan import Role, recorded_plan
from nezuban.units.report import NO_LINGER, OUTSIDE, describe_service
from nezuban_supervisor.processes.identity import ProcessId
from nezuban_supervisor.tmux.server import find_tmux

_OLDEST_TMUX = (3, 2)
_NO_FAULT = frozenset({Kind.CANDIDATES, Kind.QUESTIONS, Kind.LINES, Kind.RESCUED, Kind.STATE_DB})
_REINSTALL = "Run `nezuban service install`, which ends no agent."


def check_tmux(home: Home) -> Iterator[Remark]:
    program = find_tmux()
    said = run(program, "-V", check=False).stdout.strip()
    version = re.search(r"(\d+)\.(\d+)", said)
    if not said:
        yield Level.FAULT, f"{program} does not run. Install tmux again."
    elif version and tuple(map(int, version.groups())) < _OLDEST_TMUX:
        yield Level.FAULT, f"{said} is too old. Install 3.2 or later."
    else:
        live_residents(home)  # raises if a server runs and does not answer
        yield Level.OK, f"{said}, at {program}."


def check_service(home: Home) -> Iterator[Remark]:
    report = describe_service(home)
    if not report.installed:
        if report.manager:
            yield Level.ADVICE, "Not installed, so a reboot ends it. Run `nezuban service install`."
        elif has_unit_files(home):
            why = report.why_no_manager
            yield Level.ADVICE, f"Cannot be checked: {why}. Try again from a login."
        else:
            why = report.why_no_manager
            yield Level.ADVICE, f"None, as {why}. After a reboot, run `nezuban up`."
        return
    manager = find_manager(home)
    yield from check_unit_files(home, manager)
    yield from ((Level.ADVICE, OUTSIDE[role]) for role in report.outside)
    if not any(unit.enabled for unit in report.units):
        yield Level.ADVICE, "Switched off. `nezuban up` switches it on."
        return
    for unit in report.units:
        if not unit.enabled:
            yield Level.FAULT, f"{unit.name} would not start after a reboot. {_REINSTALL}"
        elif unit.pid:
            yield Level.OK, f"{unit.name} runs under {manager.name}."
        elif unit.role not in report.outside:
            fix = f"See {manager.where_to_look()}, then run `nezuban service restart`."
            yield Level.FAULT, f"{unit.name} is {unit.state}. {fix}"
    if report.linger is False:
        yield Level.FAULT, NO_LINGER


def check_unit_files(home: Home, manager: ServiceManager) -> Iterator[Remark]:
    plan = recorded_plan(home)
    for role in Role:
        path = manager.path(role)
        if not path.exists():
            yield Level.FAULT, f"{path} is missing. {_REINSTALL}"
        elif plan is None or path.read_bytes() != manager.render(plan, role).encode():
            yield Level.ADVICE, f"{path} is not what this release writes. {_REINSTALL}"
    if plan is None:
        return
    if not shutil.which(plan.program[0]):
        yield Level.FAULT, f"The units run {plan.program[0]}, which is gone. {_REINSTALL}"
    elif plan.program != tuple(own_command()):
        yield Level.ADVICE, f"The units run another nezuban, {plan.program[0]}. {_REINSTALL}"
    if not shutil.which("tmux", path=plan.environment["PATH"]):
        yield Level.FAULT, f"tmux is not on the units' PATH. {_REINSTALL}"


def check_daemon(home: Home) -> Iterator[Remark]:
    if not (pid := daemon_pid(home)):
        if names := live_residents(home):
            text = f"Not running, so nobody will save {', '.join(names)}. Run `nezuban up`."
            yield Level.FAULT, text
        else:
            yield Level.ADVICE, "Not running. Start it with `nezuban up`."
        return
    if (process := ProcessId.of(pid)) and process.is_suspended():
        yield Level.FAULT, f"It is suspended. Resume it with `kill -CONT {pid}`."
        return
    status = DaemonClient(home).status()
    yield Level.OK, f"It answers (pid {status.daemon_pid})."
    yield from map(_remark_of, status.notices)
    for resident in status.residents:
        yield from _remarks_on(resident)


def _remark_of(notice: NoticeRecord) -> Remark:
    return Level.ADVICE if notice.kind in _NO_FAULT else Level.FAULT, notice.text


def _remarks_on(resident: ResidentStatus) -> Iterator[Remark]:
    name = resident.name
    yield from map(_remark_of, resident.notices)
    if resident.state in {"backoff", "failed"} and not resident.notices:
        yield Level.FAULT, f"{name} does not stay up. `nezuban status` shows its last output."
    elif resident.state == "stopped" and resident.dir:
        yield Level.ADVICE, f"{name} is stopped. Start it with `nezuban start {name}`."
    elif resident.paused:
        yield Level.ADVICE, f"{name} has no nights for now. Run `nezuban unpause {name}`."
