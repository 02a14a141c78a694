"""Restores a whole home: into an empty one, or beside what is there."""

import dataclasses
import shutil
import time
from contextlib import closing, suppress
from datetime import datetime
from functools import partial
from pathlib import Path

from msgspec import Struct
from msgspec.structs import asdict, replace

from nezuban.app import residents
from nezuban.app.home_backup.making import folders_in
from nezuban.app.home_backup.needs import Missing, missing_in
from nezuban.app.home_backup.paths import Move
from nezuban.app.home_backup.planning import Plan, plan_restore
from nezuban.app.rereading import RestoredMemory, restore_and_reread
from nezuban.app.rollovers import Progress
from nezuban.app.service import start_daemon
from nezuban.config.model import Config
from nezuban.config.zones import find_zone
from nezuban.control.client import DaemonClient
from nezuban.control.lock import daemon_pid
from nezuban.control.status import ResidentStatus
from nezuban.errors import EXPECTED, NezubanError, explain
from nezuban.handoff.project_keys import memory_root
from nezuban.handoff.projects import project_memory
from nezuban.home import Home
from nezuban.memory import memory_folder
from nezuban.state.marks import load_marks
from nezuban.state.portable import PortableState, merge_state, rename_state
from nezuban.state.routines import Routine
from nezuban.state.store import Store, open_or_replace
from nezuban.timing import parse_timing
from nezuban.tmux_host import live_residents
from nezuban.units.managers import installed_manager
from nezuban_common.paths import real_path
from nezuban_memory.archive.transcript_list import locate, read_list, write_list
from nezuban_memory.backup import Restored, put_memory, unpacked
from nezuban_memory.backup.sessions import workplaces
from nezuban_memory.backup.tarball import Manifest
from nezuban_memory.briefing.work import read_work, write_work
from nezuban_memory.errors import MemoryFaultError
from nezuban_memory.files import read_bytes, read_text, write_atomic, write_new
from nezuban_memory.folder import MemoryFolder
from nezuban_supervisor.polling import poll
from nezuban_supervisor.rollover.state import Order

_STARTING = ("starting", "idle", "busy")  # the states of an agent that will soon be briefed
_START_TIMEOUT = 30.0
_LOADING_TIMEOUT = 10.0  # while Codex loads, it reads as blocked


class RestoredResident(RestoredMemory, frozen=True, kw_only=True):
    """The counts are of what was new here. `missed` has the text of each routine that is past."""

    rollovers: int
    routines: int
    set_aside: int
    missed: tuple[str, ...]
    paused: bool


class RestoredHome(Struct, frozen=True, kw_only=True):
    """`running` is the status of the residents, if nezuban was up and has been started again."""

    files: int
    residents: tuple[RestoredResident, ...]
    projects: tuple[RestoredMemory, ...]
    previous_config: str | None
    renamed: dict[str, str]
    kept: tuple[str, ...]
    strata_moved: tuple[str, ...]
    missing: tuple[Missing, ...]
    running: tuple[ResidentStatus, ...] | None = None


def restore_home(
    home: Home, source: Path, manifest: Manifest, order: Order, progress: Progress | None = None
) -> RestoredHome:
    """Check the whole file, save and stop the agents, restore, and start them again."""
    move = Move(manifest, home)
    with unpacked(source, near=home.root) as scratch:
        copy = Home(scratch)
        plan = plan_restore(copy, source, move)
        was_up = bool(daemon_pid(home) or live_residents(home))
        as_service = was_up and installed_manager(home) is not None
        if was_up:
            _bring_down(home, order, progress)
        try:
            restored = _Restorer(copy, source, move, plan).run()
        except EXPECTED as error:
            raise NezubanError(
                f"the restore is incomplete, and nezuban is down: {explain(error)} "
                "Then restore the same file again, and run `nezuban up`."
            ) from error
    if not was_up:
        return restored
    start_daemon(home, use_service=as_service)
    return replace(restored, running=once_started(home))


def _bring_down(home: Home, order: Order, progress: Progress | None) -> None:
    """If one agent cannot be stopped, those that were are started again."""
    live = live_residents(home)
    try:
        residents.down(home, order, progress)
    except NezubanError as error:
        for name in live:
            with suppress(NezubanError):
                DaemonClient(home).start(name)
        raise type(error)(f"nothing was restored: {error}") from error


def once_started(home: Home) -> tuple[ResidentStatus, ...]:
    """The status of the residents that have an agent, once each is briefed or is held up."""

    def look() -> tuple[ResidentStatus, ...]:
        return tuple(r for r in DaemonClient(home).status().residents if r.dir)

    def none_is(*states: str) -> bool:
        return all(each.briefed or each.state not in states for each in look())

    poll(lambda: none_is(*_STARTING), _START_TIMEOUT, every=0.2)
    poll(lambda: none_is(*_STARTING, "blocked"), _LOADING_TIMEOUT, every=0.2)
    return look()


@dataclasses.dataclass(frozen=True)
class _Restorer:
    """Writes to a home in which no daemon runs. If it is cut short, it can be run again."""

    copy: Home
    source: Path
    move: Move
    plan: Plan

    def run(self) -> RestoredHome:
        home, plan = self.move.home, self.plan
        home.create()
        names = {*plan.states, *(path.name for path in folders_in(self.copy.residents))}
        with closing(open_or_replace(home.state)[0]) as store:
            for old, new in plan.renamed.items():
                with suppress(FileNotFoundError):
                    home.memory_of(old).rename(home.memory_of(new))
                rename_state(store, old, new)
                shutil.rmtree(home.run_of(old), ignore_errors=True)
            previous_config = self._put_config()
            restored = tuple(self._put_resident(store, name) for name in sorted(names))
        projects = tuple(map(self._put_project, folders_in(self.copy.projects)))
        return RestoredHome(
            files=sum(each.files for each in (*restored, *projects)),
            residents=restored,
            projects=projects,
            previous_config=previous_config,
            renamed=plan.renamed,
            kept=tuple(plan.kept),
            strata_moved=tuple(plan.strata_moved),
            missing=tuple(missing_in(home, plan.config)),
        )

    def _put_config(self) -> str | None:
        """Returns the path of a copy of the config that was replaced."""
        home, previous = self.move.home, None
        for path in self.copy.agents.glob("*.toml"):
            if not (home.agents / path.name).exists():
                write_atomic(home.agents / path.name, path.read_bytes())
        if home.config.exists():
            if read_text(home.config) == self.plan.text:
                return None
            stem = f"config-{self._now():%Y%m%d-%H%M%S}"
            previous = str(write_new(home.backups, stem, ".toml", read_bytes(home.config)))
        write_atomic(home.config.resolve(), self.plan.text)  # it may be a link
        return previous

    def _put_resident(self, store: Store, name: str) -> RestoredResident:
        config, copy = self.plan.config, self.copy.memory_of(name)
        memory = RestoredMemory(name)
        if copy in folders_in(self.copy.residents):
            folder = memory_folder(self.move.home, config, name)
            chosen_here = {each.strata for each in self.plan.here.residents.values()}
            if folder.outside_strata and config.residents[name].strata not in chosen_here:
                shutil.rmtree(copy / "strata", ignore_errors=True)  # that folder has them all
            memory = self._put_memory(folder, copy)
        state = self._with_new_paths(self.plan.states.get(name, PortableState()))
        merged = merge_state(store, name, state, partial(_from_now, config, name, time.time()))
        return RestoredResident(
            **asdict(memory),
            rollovers=merged.rollovers,
            routines=merged.routines,
            set_aside=merged.messages,
            missed=tuple(routine.text for routine in merged.missed),
            paused=load_marks(store, name).is_paused(time.time()),
        )

    def _put_project(self, copy: Path) -> RestoredMemory:
        """Its folder's name holds a hash of the project's path, which may be another one here."""
        home, config = self.move.home, self.plan.config
        folder = MemoryFolder(home.projects / copy.name, copy.name, config.language, config.zone)
        places = [Path(cwd) for _, cwd in workplaces(copy / folder.archive.name)]
        for old in dict.fromkeys(path for place in places for path in (place, *place.parents)):
            if memory_root(home, old) == folder.root:
                new = project_memory(home, real_path(self.move.text(str(old))))
                moved = self._put_memory(dataclasses.replace(new, name=new.root.name), copy)
                return replace(moved, name=new.name)
        return self._put_memory(folder, copy)

    def _put_memory(self, folder: MemoryFolder, copy: Path) -> RestoredMemory:
        theirs = dataclasses.replace(folder, root=copy)
        if work := read_work(theirs):  # those lived in the old machine's processes
            write_work(theirs, replace(work, running=(), tasks=()))

        def put() -> Restored:
            done = put_memory(folder, copy, self.source, self._now())
            with suppress(MemoryFaultError):  # `doctor` names a damaged list
                self._put_transcript_list(folder, theirs)
            return done

        return restore_and_reread(folder, put)

    def _put_transcript_list(self, folder: MemoryFolder, theirs: MemoryFolder) -> None:
        """A transcript that stayed on the old machine would be reported as lost."""
        moved = {Path(self.move.text(str(path))): size for path, size in read_list(theirs).items()}
        if found := {path: size for path, size in moved.items() if locate(path)}:
            write_list(folder, found | read_list(folder))

    def _with_new_paths(self, state: PortableState) -> PortableState:
        moved = self.move.in_home
        rollovers = (
            replace(
                r, strata=tuple(map(moved, r.strata)), briefing=r.briefing and moved(r.briefing)
            )
            for r in state.rollovers
        )
        return replace(state, rollovers=tuple(rollovers))

    def _now(self) -> datetime:
        return datetime.now(self.plan.config.zone)


def _from_now(config: Config, name: str, now: float, routine: Routine) -> Routine:
    """The routine with its first slot after `now`. Those that have passed are not made up for."""
    zone = config.zone
    if routine.task and name in config.residents:  # it keeps to the clock of its agent
        with suppress(ValueError):
            zone = find_zone(config.residents[name].env.get("TZ"))
    if next_at := routine.next_at:
        timing = parse_timing(routine.at, zone, now)
        if timing.schedule:
            next_at = timing.first_after(now)
        elif next_at <= now:
            next_at = timing.passed(next_at, now).following
    if next_at and routine.expires_at and next_at > routine.expires_at:
        next_at = None
    return replace(routine, zone=str(zone), next_at=next_at, last_at=now)
