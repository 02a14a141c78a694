"""Keeps an agent alive: the first start, deaths, backoff and giving up for an hour."""

from contextlib import suppress

from nezuban.errors import EXPECTED, explain
from nezuban.notice_texts import Kind
from nezuban.resident import launcher, saving
from nezuban.resident.resident import Resident
from nezuban.resident.watcher import Watcher
from nezuban_memory.archive.old_erasures import known_erasures
from nezuban_memory.masking import mask
from nezuban_supervisor import revival
from nezuban_supervisor.errors import TmuxError

_OUTPUT_LINES = 20
RETRY_AFTER_FAULT = 10.0


def start_when_due(resident: Resident) -> None:
    marks = resident.marks
    longest = max(revival.delay_after(marks.deaths), RETRY_AFTER_FAULT)
    marks.revive_at = min(marks.revive_at, resident.clock() + longest)  # the clock may be set back
    if not marks.stopped and resident.clock() >= marks.revive_at:
        with suppress(*EXPECTED):
            start(resident)


def start(resident: Resident, resume: str | None = None) -> None:
    """A failure is recorded, with the time of the next try, and raised."""
    marks = resident.marks
    try:
        launcher.start(resident, resume)
    except TmuxError as error:
        marks.revive_at = resident.clock() + RETRY_AFTER_FAULT
        resident.post(Kind.TMUX, error=error)
        raise
    except EXPECTED as error:
        marks.deaths = max(marks.deaths + 1, 2)
        _back_off(resident, explain(error))
        raise
    marks.revive_at = 0
    saving.count_outside_session(resident, resume)


def record_death(resident: Resident, watcher: Watcher) -> None:
    """Count the agent's death, once."""
    run, marks = resident.current, resident.marks
    if run.mourned or run.ending:
        return
    run.mourned = True
    output = ""
    erasures = known_erasures(resident.folder)
    if watcher.facts and not erasures.may_be_shown(run.signals.sessions, run.started_at):
        with suppress(TmuxError):
            lines = filter(None, resident.pane.history(_OUTPUT_LINES).split("\n"))
            output = "\n".join(list(lines)[-_OUTPUT_LINES:])
    marks.deaths = revival.count_death(marks.deaths, resident.clock() - run.started_at)
    resident.log.warning("agent died", quick_deaths=marks.deaths)
    # tmux 3.3 now and then drops all that a program printed just before it exited.
    if output or marks.deaths < 2:
        resident.last_words = output
    _back_off(resident, resident.last_words)


def _back_off(resident: Resident, output: str) -> None:
    marks = resident.marks
    marks.last_output = mask(output)
    marks.revive_at = resident.clock() + revival.delay_after(marks.deaths)
    if revival.has_failed(marks.deaths):
        resident.post(Kind.CRASH_LOOP, detail=output)
