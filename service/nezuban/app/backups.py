"""Backs up a resident's or a project's memory, and restores it."""

import re
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import msgspec
from msgspec.structs import asdict

from nezuban.app.access import choose_memory, require_person
from nezuban.app.home_backup.needs import Missing, missing_for
from nezuban.app.home_backup.paths import Move
from nezuban.app.home_backup.restoring import RestoredHome, once_started, restore_home
from nezuban.app.rereading import RestoredMemory, restore_and_reread
from nezuban.app.rollovers import Progress, follow, stop_all
from nezuban.config.edit import add_resident
from nezuban.config.load import check_name, load_config
from nezuban.config.model import COMPANION, NO_AGENT
from nezuban.control.client import DaemonClient
from nezuban.control.lock import daemon_pid
from nezuban.errors import EXPECTED, UsageError, explain
from nezuban.home import Home
from nezuban.memory import memory_folder
from nezuban.tmux_host import live_residents
from nezuban_common.agents.known import describe_agent
from nezuban_memory import backup
from nezuban_memory.backup.sessions import workplaces
from nezuban_memory.backup.tarball import ONE_MEMORY, WHOLE_HOME, Manifest, read_manifest
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.persona import persona_path
from nezuban_supervisor.rollover.state import Order
from nezuban_supervisor.screen.rules import known_agents

_PROJECT_FOLDER = re.compile(r".+-[0-9a-f]{12}")


class RestoredOne(RestoredMemory, frozen=True, kw_only=True):
    """`added` are the settings of a resident that was new.

    `briefed` is None if no agent ran. If it is False, `why_not_briefed` has the next step too.
    """

    added: dict[str, str] | None = None
    missing: tuple[Missing, ...] = ()
    briefed: bool | None = None
    why_not_briefed: str | None = None


def back_up(home: Home, folder: MemoryFolder, target: Path | None) -> backup.Backup:
    manifest = Manifest(ONE_MEMORY, folder.root.name, user_home=str(Path.home()))
    if settings := load_config(home, thorough=False).residents.get(folder.name):
        manifest = msgspec.structs.replace(
            manifest, agent=settings.agent, dir=str(settings.dir or "")
        )
    return backup.backup(_plainly_named(folder), target, datetime.now(UTC), manifest)


def restore(
    home: Home, file: Path, names: tuple[str, ...], order: Order, progress: Progress | None = None
) -> RestoredOne | RestoredHome:
    """Put a backup of either kind back, and restart the agents that run so that they know it.

    `names` are what -r was given. `order` says how those agents are asked to save.
    """
    require_person("restore", "that would replace what the person has confirmed")
    manifest = read_manifest(file)
    if manifest.format == WHOLE_HOME and not names:
        return restore_home(home, file, manifest, order, progress)
    known = load_config(home, thorough=False).residents
    is_name = not names or (len(set(names)) == 1 and re.fullmatch(r"[\w-]+", names[0]))
    if not known and is_name and manifest.format != WHOLE_HOME:
        return _restore_first(home, file, manifest, names[0] if names else None)
    if not names and manifest.resident in known:
        names = (manifest.resident,)
    folder = choose_memory(home, names, new=True)
    done = _put(folder, file)
    if folder.name not in live_residents(home):
        return RestoredOne(**asdict(done))
    why = _brief_again(home, folder.name, order, progress)
    return RestoredOne(**asdict(done), briefed=why is None, why_not_briefed=why)


def _put(folder: MemoryFolder, file: Path) -> RestoredMemory:
    return restore_and_reread(
        folder, lambda: backup.restore(_plainly_named(folder), file, datetime.now(UTC))
    )


def _brief_again(home: Home, name: str, order: Order, progress: Progress | None) -> str | None:
    """Restart the agent. If it is not briefed then, returns why, with the next step."""
    if not daemon_pid(home):
        return f"The daemon is not running. Run `nezuban up`, and then `nezuban flush-now {name}`."
    daemon = DaemonClient(home)
    retry = f"See `nezuban status`, and run `nezuban flush-now {name}` once it is idle."
    try:
        if any(each.name == name and each.briefed for each in daemon.status().residents):
            record = follow(home, daemon.roll_over(name, order), progress)
            return None if record.briefed else f"Its rollover did not get that far. {retry}"
        stop_all(home, [name], order, progress)  # it may wait at a first dialog, and cannot save
        daemon.start(name)
        if any(each.name == name and each.briefed for each in once_started(home)):
            return None
    except EXPECTED as error:  # the memory is restored all the same
        return f"Its restart failed: {explain(error)} {retry}"
    return f"It was restarted, and is briefed once it has come up. See `nezuban attach {name}`."


def _restore_first(home: Home, file: Path, manifest: Manifest, name: str | None) -> RestoredOne:
    """In a home with no resident, add the one that the backup was made of."""
    if not (name or manifest.agent) and _PROJECT_FOLDER.fullmatch(manifest.resident):
        raise UsageError(
            f"cannot restore {file}: it is a project's. Add -r and the project's path."
        )
    name = name or manifest.resident or "main"
    try:
        check_name(name)
    except ValueError as error:
        raise UsageError(f"cannot restore {file}: {error} Give the name with -r.") from error
    folder = memory_folder(home, load_config(home), name)
    done = _put(folder, file)
    settings = _settings_of(home, folder, manifest)
    add_resident(home, name, settings)
    missing = tuple(missing_for(home, load_config(home), [name]))
    return RestoredOne(**asdict(done), added=settings, missing=missing)


def _settings_of(home: Home, folder: MemoryFolder, manifest: Manifest) -> dict[str, str]:
    """An older backup does not name its agent and folder, so its last session's are used."""
    places = [(manifest.agent, manifest.dir)] if manifest.agent else workplaces(folder.archive)
    for agent, place in places:
        if Path(place).is_absolute() and _runs_as_it_is(agent):
            return {"agent": agent, "dir": Move(manifest, home).text(place)}
    return {"agent": COMPANION if persona_path(folder).exists() else NO_AGENT}


def _runs_as_it_is(agent: str) -> bool:
    return agent in known_agents() and not describe_agent(agent).needs_screen_rules


def _plainly_named(folder: MemoryFolder) -> MemoryFolder:
    """The name goes into a backup's file name, and a project's name is a path."""
    return replace(folder, name=folder.root.name)
