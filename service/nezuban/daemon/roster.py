"""The loops of one home, kept in step with its config."""

import threading
import time
from collections.abc import Collection
from contextlib import suppress
from functools import partial

from nezuban.alerts.delivery import AlertDelivery
from nezuban.alerts.notices import DAEMON
from nezuban.alerts.outbox import Outbox
from nezuban.config.load import load_config
from nezuban.config.model import COMPANION, Config
from nezuban.daemon.alarms import Alarms
from nezuban.daemon.companions import CompanionNights
from nezuban.daemon.console_host import ConsoleHost
from nezuban.distilling import close_settled, is_distilling
from nezuban.errors import EXPECTED, NezubanError, explain
from nezuban.memory import memory_folder
from nezuban.notice_texts import Kind
from nezuban.resident.archiving import archive_stamps
from nezuban.resident.loop import ResidentLoop
from nezuban.resident.resident import Household, Resident
from nezuban.resident.thread import LoopThread
from nezuban_memory.prompts.catalog import check_prompts
from nezuban_supervisor.errors import TmuxError
from nezuban_supervisor.schedule import parse_schedule
from nezuban_supervisor.tmux.pane import PaneFacts

_CLOSING_TIME = 3.0
_LONGEST_REPLY = 300.0


class Roster:
    """A config that is invalid, or cannot be applied, changes nothing but a notice."""

    def __init__(self, household: Household, config: Config) -> None:
        self.household = household
        self.config = config
        self.threads: dict[str, LoopThread] = {}
        outbox = Outbox(household.store, household.home.run)
        self.alerts = AlertDelivery(
            outbox, household.notices, household.log, household.clock, household.home
        )
        household.notices.on_post = self.alerts.accept
        self._alarms = Alarms()
        self._companions = CompanionNights(household, self._alarms)
        self._console = ConsoleHost(household)
        self._lock = threading.Lock()
        self._closing: dict[str, LoopThread] = {}
        self._stamp: list[object] | None = self._file_stamp()
        self._zone = config.zone  # in which the schedules were last set
        self._apply(config)

    def _file_stamp(self) -> list[object]:
        home = self.household.home
        stamp: list[object] = []
        for path in (home.config, *sorted(home.agents.glob("*.toml"))):
            with suppress(OSError):
                facts = path.stat()
                stamp.append((path, facts.st_mtime_ns, facts.st_size, facts.st_ino))
        return stamp

    def reload(self, *, force: bool = False) -> str | None:
        """Apply the config if it, a rules file or the machine's time zone has changed.

        Returns why a valid config could not be applied. The next call then tries again.
        """
        household = self.household
        with self._lock:
            if self.config.zone != self._zone:  # the last good config follows it too
                self._set_schedules()
            stamp = self._file_stamp()
            if stamp == self._stamp and not force:
                return None
            self._stamp = stamp
            try:
                household.home.config.stat()  # a file that is gone is not an empty one
                config = load_config(household.home)
            except EXPECTED as error:
                household.notices.post(DAEMON, Kind.CONFIG, error=explain(error))
                return None
            kept = set(self.threads)
            try:
                self._apply(config)
            except Exception as error:
                if not isinstance(error, EXPECTED):
                    household.log.exception("reload failed")
                self._stamp = None
                household.notices.post(DAEMON, Kind.CONFIG, error=explain(error))
                return explain(error)
            household.log.info("config loaded")
            if self.threads.keys() != kept:
                with suppress(TmuxError):
                    self.review_unkept(household.tmux.panes())
            return None

    def _apply(self, config: Config) -> None:
        """Whatever can fail comes first, and changes nothing."""
        household = self.household
        wanted = sorted(name for name, settings in config.residents.items() if settings.has_pane)
        added = {name: self._loop(name, config) for name in wanted if name not in self.threads}
        faults = {
            name: check_prompts(memory_folder(household.home, config, name))
            for name in config.residents
        }

        self.config = config
        household.notices.language = config.language
        household.notices.close(DAEMON, Kind.CONFIG)
        for name in self.threads.keys() - wanted:
            self._retire(name)
        for notice in household.notices.all():
            if notice.resident not in {DAEMON, *config.residents}:
                household.notices.close(notice.resident, notice.kind)
        self.alerts.configure(config)
        self._console.configure(config.console)
        for name, loop in added.items():
            thread = LoopThread(loop, partial(self._alarms.set_once, name))
            thread.start()
            self.threads = {**self.threads, name: thread}  # other threads iterate over it
        self._set_schedules(configured=added)
        for name, found in faults.items():
            if found:
                household.notices.post(name, Kind.PROMPTS, error=found[0])
            else:
                household.notices.close(name, Kind.PROMPTS)

    def _set_schedules(self, configured: Collection[str] = ()) -> None:
        """Give the config, with the zone as it now is, to every loop, companion and alarm."""
        config = self.config
        self._zone = config.zone
        self._companions.configure(config)
        for name, thread in self.threads.items():
            if name not in configured:
                thread.ask(partial(self._configure, thread.loop, config))
            schedule = parse_schedule(config.residents[name].schedule, self._zone)
            self._alarms.set(name, schedule, thread.wake)

    def _loop(self, name: str, config: Config) -> ResidentLoop:
        if (last := self._closing.get(name)) and last.round_began is not None:
            raise NezubanError(f"{name} is still finishing a step. Wait a moment.").coded(
                "finishing_step", name=name
            )
        self._closing.pop(name, None)
        return ResidentLoop(Resident(self.household, name, config))

    def _configure(self, loop: ResidentLoop, config: Config) -> None:
        """Runs on the loop's thread, where nobody waits for its error."""
        try:
            loop.configure(config)
        except EXPECTED as error:
            with self._lock:
                self._stamp = None
                self.household.notices.post(DAEMON, Kind.CONFIG, error=explain(error))

    def _retire(self, name: str) -> None:
        """An agent that is taken out of the file by hand is left running, with all it knows."""
        thread = self._closing[name] = self.threads[name]
        self.threads = {key: other for key, other in self.threads.items() if key != name}
        self._alarms.cancel(name)
        thread.close()
        thread.join(_CLOSING_TIME)
        self._alarms.set_once(name, None, thread.wake)

    def unkept(self) -> list[str]:
        """The names under which an agent runs with no loop."""
        with suppress(TmuxError):
            return self._unkept_in(self.household.tmux.panes())
        return []

    def _unkept_in(self, panes: dict[str, PaneFacts]) -> list[str]:
        return sorted(name for name in panes.keys() - self.threads.keys() if not panes[name].dead)

    def review_unkept(self, panes: dict[str, PaneFacts]) -> None:
        if names := self._unkept_in(panes):
            self.household.notices.post(DAEMON, Kind.UNKEPT, resident_name=names[0])
        else:
            self.household.notices.close(DAEMON, Kind.UNKEPT)

    def settle_notices(self) -> None:
        close_settled(self.household.home, self.config, self.household.notices)

    def is_quiet(self) -> bool:
        """Whether a restart of the daemon would interrupt nothing."""
        loops = (t.round_began is None and t.loop.snapshot.is_quiet for t in self.threads.values())
        return all(loops) and not is_distilling() and not self._companion_is_talking()

    def _companion_is_talking(self) -> bool:
        """Its reply is written in the console's process, which ends with the daemon."""
        folders = (
            memory_folder(self.household.home, self.config, name)
            for name, settings in self.config.residents.items()
            if settings.agent == COMPANION
        )
        stamps = (stamp for folder in folders for stamp in archive_stamps(folder) if stamp)
        return any(
            0 <= time.time() - written_ns / 1e9 < _LONGEST_REPLY for _, written_ns, _ in stamps
        )

    def patrol(self) -> None:
        self.reload()
        self._companions.start_due()
        self.settle_notices()
        panes: dict[str, PaneFacts] = {}
        with suppress(TmuxError):
            panes = self.household.tmux.panes()
            with self._lock:  # a reload may be about to register a loop
                self.review_unkept(panes)
        for name, thread in self.threads.items():
            thread.patrol(panes.get(name))

    def close(self) -> None:
        self._alarms.close()
        self._console.close()
        for thread in self.threads.values():
            thread.close()
        deadline = time.monotonic() + _CLOSING_TIME
        for thread in self.threads.values():
            thread.join(max(0, deadline - time.monotonic()))
        self.alerts.close()
