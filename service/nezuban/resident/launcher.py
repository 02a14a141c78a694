"""Starts a resident's agent, or adopts one that is already in its pane."""

import os
import secrets
import shlex
import shutil
from dataclasses import replace

from nezuban.activity import transitions
from nezuban.allowance import allowance_of
from nezuban.errors import UsageError
from nezuban.home import own_command
from nezuban.resident.resident import Resident
from nezuban.resident.work import leavings, permissions
from nezuban.state.briefing_files import BriefingFiles, write_if_changed
from nezuban.state.run import Run
from nezuban.tmux_host import shared_environment
from nezuban_memory.archive.attachments import discard_unsent
from nezuban_memory.briefing.compose import compose_briefing
from nezuban_memory.briefing.later_notes import start_text
from nezuban_memory.briefing.next_start import NextStart, pending_start
from nezuban_memory.briefing.parts import split_briefing
from nezuban_memory.files import make_folder, write_atomic
from nezuban_memory.prompts.catalog import briefing_as_prompt
from nezuban_supervisor.drivers.base import MODE, PLAN, Launch, Opening, Placement
from nezuban_supervisor.drivers.registry import Kit
from nezuban_supervisor.drivers.signals import Signals
from nezuban_supervisor.drivers.wrapped import fingerprint
from nezuban_supervisor.errors import TmuxError
from nezuban_supervisor.processes.identity import ProcessId
from nezuban_supervisor.processes.sweep import RUN_VARIABLE
from nezuban_supervisor.tmux.pane import PaneFacts, spawn

_SCRIPT = "launch.sh"


def check_startable(kit: Kit, place: Placement) -> None:
    """Tmux would start an agent in some other folder without a word."""
    if not place.folder.is_dir():
        raise UsageError(
            f"cannot start {place.name}: its folder {place.folder} does not exist. "
            "Create it, or change `dir` in config.toml."
        ).coded("no_folder", folder=str(place.folder))
    program = place.program
    named = str(place.folder / program) if os.sep in program else program
    if shutil.which(named, path=place.environment["PATH"]) is None:
        raise UsageError(
            f'cannot start {place.name}: "{program}" is not on the daemon\'s PATH. '
            "Install it, or give its whole path as `command` in config.toml."
        ).coded("no_program", program=program)
    kit.driver.check(place)


def adopt(resident: Resident) -> bool:
    """Take over a live process in the resident's pane that no stored run accounts for."""
    facts = resident.household.tmux.panes().get(resident.name)
    run = resident.run
    if facts is None:
        return False
    if run is None or run.marker != facts.run:
        if facts.dead or ProcessId.of(facts.pid) is None:
            return False
        run = resident.run = Run(
            marker=facts.run,
            agent=resident.settings.agent,
            started_at=0,
            activity=transitions.adopted(),
        )
    _bind(resident, run, facts)
    resident.log.info("adopted", pid=facts.pid)
    return True


def start(resident: Resident, resume: str | None = None, *, after_crash: bool = False) -> None:
    """Start the agent, unless that has already happened."""
    if (resident.run and resident.run.pane) or adopt(resident):
        return
    # A start that tmux has yet to carry out must find its own marker.
    marker = resident.run.marker if resident.run else secrets.token_hex(8)
    resident.run = None
    # A new driver would ask the agent's version again, which takes as long as all the rest.
    if not (after_crash and resident.kit_is_current):
        resident.equip()
    place = resident.place
    check_startable(resident.kit, place)
    resident.folder.create()
    discard_unsent(resident.folder, (q.message.text for q in resident.queue.all), resident.clock())
    make_folder(place.run_folder)
    briefing, chosen = write_briefing(resident)
    driver, levels = resident.kit.driver, permissions.for_next_start(resident, place)
    if levels.kept:
        place = replace(place, command=driver.restricted(place, levels.kept))
    if chosen and chosen.pruned:  # the usual briefing must not come back at a compaction
        again = ("cat", str(place.briefing_file))
        place = replace(place, briefing_command=again, briefing_parts=(), background=None)
    remote = resident.settings.remote_control
    opening = Opening(
        briefing=briefing,
        briefing_prompt=briefing_as_prompt(resident.folder, briefing),
        resume=resume,
        remote_name=f"{resident.name} {resident.now():%m-%d %H:%M}" if remote else None,
    )
    launch = driver.launch(place, opening)
    script = place.run_folder / _SCRIPT
    for path, text in {**launch.files, script: _script(place, launch, marker)}.items():
        write_if_changed(path, text)
    write_if_changed(
        place.run_folder / "bin" / "nezuban",
        f'#!/bin/sh\nexec {shlex.join(own_command())} "$@"\n',
        0o700,
    )
    _offer_prompt_hook(resident, place)
    recording = resident.recording if driver.by_pane_alone else None
    if recording:
        write_atomic(recording, "")
    now = resident.clock()
    owes_plan = bool(driver.plan_command and levels.kept.get(MODE) == PLAN)
    reached = {name: level for name, level in levels.kept.items() if not owes_plan or name != MODE}
    run = resident.run = Run(
        marker=marker,
        agent=resident.settings.agent,
        started_at=now,
        signals=Signals(permissions=reached, granted=levels.granted),
        activity=transitions.launched(launch.delivery, now),
        carrier=launch.carrier and fingerprint(launch.carrier),
        owes_plan=owes_plan,
        remote_control=remote,
        chosen_start=str(chosen.path) if chosen else None,
        pruned=bool(chosen and chosen.pruned),
    )
    resident.save()
    tmux = resident.household.tmux
    spawn(tmux.server, resident.name, marker, ["/bin/sh", str(script)], recording)
    if (facts := tmux.panes().get(resident.name)) is None:
        raise TmuxError(f"cannot start {resident.name}: tmux was lost meanwhile. It is retried.")
    _bind(resident, run, facts)
    resident.pane.regain_size(facts)
    resident.log.info("started", pid=facts.pid, resume=resume)


def discard_script(resident: Resident) -> None:
    """Call once the launch script has run. It holds the agent's environment, with any keys."""
    (resident.place.run_folder / _SCRIPT).unlink(missing_ok=True)


def write_briefing(resident: Resident) -> tuple[str, NextStart | None]:
    """The usual briefing, or the start that the person set in its place."""
    folder, driver = resident.folder, resident.kit.driver
    leavings.complete(resident)
    chosen, allowance = pending_start(folder), allowance_of(resident.settings, driver)
    if chosen:
        briefing = start_text(folder, chosen, allowance.limit)
    else:
        briefing = compose_briefing(folder, budget=allowance.budget, limit=allowance.limit)
    parts = split_briefing(folder, briefing, allowance.part_size) if driver.briefs_by_hooks else []
    last = allowance.parts - 1  # a start that was lengthened by hand must not lose its end unseen
    parts[last:] = ["".join(parts[last:])] if parts[last:] else []
    BriefingFiles(resident.place.run_folder).write(briefing, parts)
    return briefing, chosen


def _offer_prompt_hook(resident: Resident, place: Placement) -> None:
    """An agent that takes no hooks for one launch gets hints by those of `hooks install`."""
    for path in place.run_folder.glob("prompt-hook-*.sh"):
        path.unlink()
    if place.background and not resident.kit.driver.briefs_by_hooks:
        script = place.run_folder / f"prompt-hook-{resident.settings.agent}.sh"
        write_atomic(script, f"exec {shlex.join(place.background[1])}\n")


def _bind(resident: Resident, run: Run, facts: PaneFacts) -> None:
    run.pane = facts.id
    run.apply(transitions.found_pane, facts.keys_at)
    run.process = None if facts.dead else ProcessId.of(facts.pid)
    resident.save()


def _script(place: Placement, launch: Launch, marker: str) -> str:
    """A script, because a tmux command is limited to 16 KB and would show secrets in `ps`."""
    inherited = shared_environment()
    variables = {
        key: value
        for key, value in {**launch.environment, **place.environment}.items()
        if key in {"PATH", "LANG"} or inherited.get(key) != value
    }
    variables[RUN_VARIABLE] = marker
    exports = "".join(f"export {key}={shlex.quote(value)}\n" for key, value in variables.items())
    command = shlex.join(place.wrapper.wrap(launch.argv))
    return f"cd {shlex.quote(str(place.folder))} || exit\n{exports}exec {command}\n"
