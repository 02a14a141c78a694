"""Runs distillation in a process of its own, and keeps the notices about it true."""

import os
import subprocess
import threading
from contextlib import suppress

import msgspec

from nezuban.alerts.notices import Notice, Notices
from nezuban.config.model import Config
from nezuban.errors import EXPECTED, NezubanError, explain
from nezuban.home import HOME_VARIABLE, Home, own_command
from nezuban.memory import memory_folder
from nezuban.notice_texts import Kind
from nezuban_memory.distillation.progress import read_progress
from nezuban_memory.distillation.schema import questions_waiting
from nezuban_supervisor.processes import power

_THREAD = "a distillation"  # no resident can have this name


class _Result(msgspec.Struct, frozen=True):
    applied: int = 0
    questions: int = 0


def run_distill(home: Home, name: str, *options: str) -> bytes:
    """Wait for `nezuban distill`, and return its JSON."""
    done = subprocess.run(
        [*own_command(), "distill", f"--resident={name}", *options, "--json"],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        env={**os.environ, HOME_VARIABLE: str(home.root)},  # with the engines' keys
        check=False,
    )
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise NezubanError(
            said.removeprefix("nezuban: ") or f"it ended with status {done.returncode}."
        )
    return done.stdout


def distill_in_background(home: Home, notices: Notices, name: str) -> None:
    """Returns at once. The command holds a lock, so a second one does nothing."""
    threading.Thread(target=_distill, args=(home, notices, name), name=_THREAD, daemon=True).start()


def is_distilling() -> bool:
    return any(thread.name == _THREAD for thread in threading.enumerate())


def _distill(home: Home, notices: Notices, name: str) -> None:
    try:
        with power.AWAKE.during():
            printed = run_distill(home, name, "--after-rollover")
    except EXPECTED as error:
        notices.post(name, Kind.UNDISTILLED, error=explain(error))
        return
    notices.close(name, Kind.UNDISTILLED)
    with suppress(msgspec.DecodeError):
        result = msgspec.json.decode(printed, type=_Result)
        if result.applied:
            notices.post(name, Kind.PROFILE)
        if result.questions:
            notices.post(name, Kind.QUESTIONS)


def close_settled(home: Home, config: Config, notices: Notices) -> None:
    for notice in notices.all():
        if is_settled(home, config, notice):
            notices.close(notice.resident, notice.kind)


def is_settled(home: Home, config: Config, notice: Notice) -> bool:
    """Answers and runs by hand happen in other processes, which tell the daemon nothing."""
    if notice.kind in {Kind.QUESTIONS, Kind.UNDISTILLED} and notice.resident in config.residents:
        with suppress(*EXPECTED):
            folder = memory_folder(home, config, notice.resident)
            if notice.kind is Kind.QUESTIONS:
                return not questions_waiting(folder)
            run = read_progress(folder)
            return bool(run and run.state == "done" and run.started.timestamp() > notice.at)
    return False
