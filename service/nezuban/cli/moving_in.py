"""Takes the person through what `up` finds in the folder of a new resident."""

import shlex
import time
from collections import Counter
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from nezuban.app import enrolment
from nezuban.app.enrolment import Enrolled
from nezuban.app.moving_in import history
from nezuban.app.moving_in.running import RunningAgent, find_running, is_held
from nezuban.app.moving_in.schedulers import Job
from nezuban.app.moving_in.survey import Survey, survey
from nezuban.cli.common import counted
from nezuban.cli.importing import progress_bar, tell_imported
from nezuban.cli.welcome import agrees, tell
from nezuban.config.load import load_config
from nezuban.config.model import Config
from nezuban.home import Home
from nezuban_memory.archive.importing import Imported
from nezuban_memory.masking import mask
from nezuban_memory.transcripts.finding import FoundSession

_LOOK_EVERY = 0.3
_RESTARTS_WITHIN = 1.5
_OFFER = "Resume that conversation under nezuban, once you have closed it?"


class Elsewhere(Struct, frozen=True):
    """An agent of the person's that runs in the folder. `session` is None if it is not known."""

    agent: str
    pid: int
    terminal: str
    tmux_session: str | None
    session: str | None


class Arrival(Struct, frozen=True):
    """What a new resident was given, and what was found beside it and left alone."""

    imported: Imported | None = None
    resumed: str | None = None
    running: tuple[Elsewhere, ...] = ()
    jobs: tuple[Job, ...] = ()


def tell_enrolled(new: Enrolled) -> None:
    if new.inherits:
        tell(f"{new.name} takes up the memory that was kept under its name.")
    elif new.passed_over:
        tell(
            f"{new.name} starts with no memory. To take up that of {' or '.join(new.passed_over)}, "
            "add a resident of that name."
        )


def move_in(  # noqa: PLR0913 - one for each option of `up`
    home: Home, name: str, work: Path, agent: str | None, *, fresh: bool, as_json: bool
) -> Arrival:
    """Add a resident with what its folder has. The config is written last, so Ctrl-C is safe."""
    config = load_config(home)
    found = Survey(find_running(work), [], []) if fresh else survey(work)
    settings = found.settings(work, agent)
    enrolment.check_new(home, config, name, settings)
    new, jobs = enrolment.describe_memory(home, config, name), found.jobs(settings.agent)
    _tell_jobs(jobs)

    running, resumed = [], None
    for each in found.running:
        session = found.session(found.session_of(each))
        _tell_running(each, history.last_prompt(session) if session else "")
        can_resume = each.agent == settings.agent
        if can_resume:
            _tell_flags(home, name, each)
        if session and can_resume and not resumed and not as_json and agrees(_OFFER):
            settings = replace(settings, env=each.settings_folder)
            found, resumed = _wait_until_closed(each, session, found, work), session.id
            continue
        tell("It is left running.", indent=2)
        if session and can_resume:
            tell("To resume it here, close it and run:", indent=2)
            tell(f"nezuban reopen {name} {session.id}", indent=4)
            if advice := each.description.release_advice:
                tell(advice, indent=2)
        identifier = session.id if session else None
        running.append(
            Elsewhere(each.agent, each.process.pid, each.terminal, each.tmux_session, identifier)
        )

    imported = _import(home, config, name, work, found, resumed)
    if resumed:
        history.hold_for_resume(home, name)
    enrolment.enrol(home, name, settings)
    tell_enrolled(new)
    if settings.command:
        tell(f"Its program is not on PATH, so its `command` is {settings.command[0]}.")
    return Arrival(imported, resumed, tuple(running), tuple(jobs))


def _tell_jobs(jobs: list[Job]) -> None:
    for job in jobs:
        if job.kind == "crontab":
            tell("This line of your crontab seems to kill or start the agent:", "yellow")
            remedy = "take it out with `crontab -e`"
        else:
            tell("This LaunchAgent seems to kill or start the agent:", "yellow")
            remedy = f"run `launchctl unload -w {shlex.quote(job.what)}`"
        tell(job.what, indent=2)
        tell(f"nezuban has not changed it. If it does the nightly restart, {remedy}.", indent=2)


def _tell_running(running: RunningAgent, last_prompt: str) -> None:
    where = f"on {running.terminal}"
    if running.tmux_session:
        where = f'in the tmux session "{running.tmux_session}"'
    title, pid = running.description.title, running.process.pid
    tell(f"{title} is already running in this folder, {where} (pid {pid}).", "yellow")
    if last_prompt:
        tell(f"Your last message there: {last_prompt}", indent=2)


def _wait_until_closed(
    running: RunningAgent, session: FoundSession, before: Survey, work: Path
) -> Survey:
    """Returns the folder as it then is."""
    how = "It is suspended: press Ctrl-C, bring it back with `fg`, and run this in another window."
    tell(
        how if running.process.is_suspended() else "Close it now. Waiting; Ctrl-C changes nothing."
    )
    known = {each.process for each in before.running}
    while True:
        while running.process.is_alive():
            time.sleep(_LOOK_EVERY)
        time.sleep(_RESTARTS_WITHIN)
        if not (again := [each for each in find_running(work) if each.process not in known]):
            break
        running = again[0]
        tell(
            f"Something has started it again (pid {running.process.pid}). Stop whatever does that, "
            "and close it once more. Waiting.",
            "yellow",
        )
    if is_held(session):
        tell(f"That conversation is still open. {session.agent.release_advice} Waiting.", "yellow")
        while is_held(session):
            time.sleep(_RESTARTS_WITHIN)
    return survey(work, earlier=before.running)


def _tell_flags(home: Home, name: str, running: RunningAgent) -> None:
    if running.arguments:
        tell(
            f"It had been started with: {mask(shlex.join(running.arguments))}. To keep those, "
            f"set `command` under [residents.{name}] in {home.config}.",
            indent=2,
        )


def _import(  # noqa: PLR0913, PLR0917
    home: Home, config: Config, name: str, work: Path, found: Survey, resumed: str | None
) -> Imported | None:
    withheld = history.withheld(home, config, name, work, found.sessions)
    withheld.pop(resumed or "", None)
    for reason, count in Counter(withheld.values()).items():
        tell(f"Left out {counted(count, 'earlier session')}: {reason}.")
    for reason in found.unreadable:
        tell(f"! {reason}", "yellow")
    if not (sessions := [each for each in found.sessions if each.id not in withheld]):
        return None
    count = len({each.id for each in sessions})
    tell(f"Importing {counted(count, 'earlier session')} of this folder (--fresh would not).")
    with progress_bar() as progress:
        imported = history.import_sessions(home, config, name, sessions, progress)
    tell_imported(imported, err=True)
    return imported
