"""A resident as its loop holds it: settings, driver, memory and present run."""

import dataclasses
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, tzinfo
from pathlib import Path

from structlog.typing import FilteringBoundLogger

from nezuban.alerts.notices import Notices
from nezuban.config.model import Config, ResidentConfig
from nezuban.config.zones import find_zone
from nezuban.home import Home
from nezuban.memory import memory_folder
from nezuban.notice_texts import Kind
from nezuban.resident.placement import prepare
from nezuban.state.journal import Journal
from nezuban.state.marks import Marks, load_marks, save_marks
from nezuban.state.queue import MessageQueue
from nezuban.state.routines import RoutineBook
from nezuban.state.run import Run, RunFile
from nezuban.state.store import Store
from nezuban.tmux_host import TmuxHost
from nezuban_supervisor.drivers.base import Placement
from nezuban_supervisor.drivers.registry import Kit, load_kit
from nezuban_supervisor.errors import BadSettingError
from nezuban_supervisor.repository import RepositoryReader
from nezuban_supervisor.schedule import Schedule, parse_schedule
from nezuban_supervisor.tmux.pane import Pane
from nezuban_supervisor.tmux.typist import Editor, Typist


@dataclass(frozen=True)
class Household:
    """What all residents share."""

    home: Home
    store: Store
    tmux: TmuxHost
    notices: Notices
    log: FilteringBoundLogger
    clock: Callable[[], float]
    uptime: Callable[[], float] = time.monotonic  # it stands still while the machine sleeps


class Resident:
    """Used by its loop's thread alone. Other threads read the loop's snapshot."""

    def __init__(self, household: Household, name: str, config: Config) -> None:
        self.name = name
        self.household = household
        self.clock, self.uptime = household.clock, household.uptime
        self.log = household.log.bind(resident=name)
        self.journal = Journal(household.store, name)
        self.queue = MessageQueue(household.store, name)
        self.routines = RoutineBook(household.store, name)
        self.repository = RepositoryReader()
        self.marks = load_marks(household.store, name)
        self._stored_marks = self.marks.copy()
        self._run_file = RunFile(household.home.run_of(name) / "run.json")
        self.run = self._run_file.read()
        self.settings: ResidentConfig
        self.schedule: Schedule | None = None
        self.kit_is_current = False  # the kit and placement are those of the present settings
        self.configure(config)
        if self.run and self.run.agent != self.settings.agent:
            self.equip()
            with suppress(BadSettingError):
                self.kit = load_kit(self.run.agent, folder=household.home.agents)
            self.kit_is_current = False

    def configure(self, config: Config) -> None:
        """If it raises, the old settings stay."""
        home, settings = self.household.home, config.residents[self.name]
        folder = memory_folder(home, config, self.name)
        schedule = parse_schedule(settings.schedule, folder.zone)
        # A running agent keeps its driver, though the config now names another.
        same_agent = self.run is None or self.run.agent == settings.agent
        if same_agent:
            self.kit, self.place = prepare(home, config, self.name)
        self.kit_is_current = same_agent
        was = self.schedule.zone if self.schedule else None
        self.marks.follow(settings.schedule, folder.zone, schedule, self.clock(), was=was)
        self.config, self.settings, self.folder, self.schedule = config, settings, folder, schedule
        self.last_words = ""  # of an agent that died under these settings

    def equip(self) -> None:
        self.kit, self.place = self.next_start()
        self.kit_is_current = True

    def next_start(self) -> tuple[Kit, Placement]:
        return prepare(self.household.home, self.config, self.name)

    @property
    def current(self) -> Run:
        """The run, where the caller knows that there is one."""
        if self.run is None:
            raise LookupError(f"{self.name} has no agent")
        return self.run

    @property
    def pane(self) -> Pane:
        return Pane(self.household.tmux.server, self.current.pane or "", self.current.marker)

    @property
    def editor(self) -> Editor:
        """Read afresh each time, since an agent applies new key bindings at once."""
        return dataclasses.replace(
            self.kit.driver.editor(self.place), modal=self.current.activity.modal
        )

    @property
    def typist(self) -> Typist:
        return Typist(self.pane, self.kit.rules, self.editor)

    @property
    def next_slot(self) -> float | None:
        return self.marks.next_slot(self.schedule)

    @property
    def agent_zone(self) -> tzinfo:
        """That of the agent's own clock, which knows nothing of `timezone` in the config."""
        with suppress(ValueError):
            return find_zone(self.settings.env.get("TZ"))
        return find_zone(None)

    @property
    def recording(self) -> Path:
        """The output of an agent that keeps no transcript."""
        return self.place.run_folder / "output"

    def pasteable(self, text: str) -> str:
        """A program that does not take a paste whole would submit it at its first newline."""
        return text if self.kit.driver.traits.multiline else text.replace("\n", " ")

    def now(self) -> datetime:
        return datetime.fromtimestamp(self.clock(), self.folder.zone)

    def save_run(self) -> None:
        self._run_file.write(self.run)

    def save(self) -> None:
        """Store whatever has changed."""
        self.save_run()
        if self.run and self.run.signals.consumed:
            self.kit.driver.tidy(self.place, self.run.signals)
        if self.marks != self._stored_marks:
            self.set_marks(self.marks)

    def set_marks(self, marks: Marks) -> None:
        """Store the marks, and only then use them."""
        save_marks(self.household.store, self.name, marks)
        self.marks, self._stored_marks = marks, marks.copy()

    def post(self, kind: Kind, *, detail: str = "", **fields: object) -> None:
        self.household.notices.post(self.name, kind, detail=detail, **fields)

    def close(self, *kinds: Kind) -> None:
        self.household.notices.close(self.name, *kinds)
