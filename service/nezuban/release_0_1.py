"""Public names of 0.1.0 whose parameters or attributes have changed, in their old form.

They are reached through `moved.py`. nezuban itself uses none of them.
"""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec

from nezuban.activity.account import Activity
from nezuban.config.model import Config
from nezuban.control.status import ResidentStatus
from nezuban.daemon import rehearsals
from nezuban.resident import commands, snapshot
from nezuban.resident.archiving import Archiver
from nezuban.resident.delivery.dispatcher import Dispatcher
from nezuban.resident.delivery.sender import PromptSender
from nezuban.resident.effects import Effects
from nezuban.resident.loop import ResidentLoop
from nezuban.resident.resident import Resident
from nezuban.resident.rollover_runner import RolloverRunner
from nezuban.resident.thread import LoopThread
from nezuban.resident.watcher import Watcher
from nezuban.state import run as stored
from nezuban_supervisor.rollover.state import Rollover


def _taking_keeper(function: Callable[..., Any]) -> Callable[..., Any]:
    """The same function, with its first parameter named `keeper`."""

    @functools.wraps(function)
    def old(keeper: ResidentLoop, *arguments: object, **options: object) -> object:
        return function(keeper, *arguments, **options)

    signature = inspect.signature(function)
    first, *others = signature.parameters.values()
    vars(old)["__signature__"] = signature.replace(
        parameters=[first.replace(name="keeper"), *others]
    )
    return old


roll_over = _taking_keeper(commands.roll_over)
is_settled = _taking_keeper(commands.is_settled)
send = _taking_keeper(commands.send)
enqueue = _taking_keeper(commands.enqueue)
press = _taking_keeper(commands.press)
start = _taking_keeper(commands.start)
start_with_next_daemon = _taking_keeper(commands.start_with_next_daemon)
pause = _taking_keeper(commands.pause)
unpause = _taking_keeper(commands.unpause)
forget = _taking_keeper(commands.forget)
notice_records = snapshot.notice_records


def state_of(keeper: ResidentLoop) -> str:
    return snapshot.state_of(keeper.publish())


def describe(keeper: ResidentLoop) -> ResidentStatus:
    return snapshot.describe(keeper.publish())


def archive_turns(resident: Resident) -> None:
    Archiver(resident).finish_session()


class Keeper(ResidentLoop):
    """`ResidentLoop`, with the old names of its parts."""

    def __init__(self, resident: Resident) -> None:
        super().__init__(resident)
        self.prompter, self.errands = self.sender, self.dispatcher
        self.concerns, self.conductor = self.notices, self.runner


class KeeperThread(LoopThread):
    """`LoopThread`."""

    def __init__(self, keeper: ResidentLoop) -> None:
        super().__init__(keeper)
        self.keeper = keeper


class Conductor(RolloverRunner):
    """`RolloverRunner`."""

    def __init__(
        self, resident: Resident, performer: Effects, on_end: Callable[[Rollover], None]
    ) -> None:
        super().__init__(resident, performer, on_end)


class Performer(Effects):
    """`Effects`, with an archiver of its own."""

    def __init__(self, resident: Resident, watcher: Watcher, prompter: PromptSender) -> None:
        super().__init__(resident, watcher, prompter, Archiver(resident))


class Errands(Dispatcher):
    """`Dispatcher`."""

    def __init__(self, resident: Resident, prompter: PromptSender) -> None:
        super().__init__(resident, prompter)


class Rehearsals(rehearsals.Rehearsals):
    """`begin` takes a `keeper`."""

    def begin(self, config: Config, keeper: ResidentLoop, timeout: float) -> None:
        super().begin(config, keeper, timeout)


_FlatRun: Any = msgspec.defstruct(
    "_FlatRun",
    [
        (f.name, f.type, msgspec.field(default=f.default, default_factory=f.default_factory))  # type: ignore[call-overload]
        for f in (*msgspec.structs.fields(stored.Run), *msgspec.structs.fields(Activity))
        if f.name != "activity"
    ],
    kw_only=True,
)


class Run(_FlatRun):  # type: ignore[misc]
    """A run with its activity's fields as its own, as in the file."""

    @property
    def turns(self) -> int:
        return _nested(self).turns

    def rewind(self, now: float) -> None:
        run = _nested(self)
        run.rewind(now)
        for name, value in msgspec.structs.asdict(_flat(run)).items():
            setattr(self, name, value)


class RunFile:
    """Reads and writes a flat `Run`."""

    def __init__(self, path: Path) -> None:
        self._file = stored.RunFile(path)

    def read(self) -> Run | None:
        return _flat(run) if (run := self._file.read()) else None

    def write(self, run: Run | stored.Run | None) -> None:
        self._file.write(_nested(run) if isinstance(run, Run) else run)


def _flat(run: stored.Run) -> Run:
    fields = msgspec.structs.asdict(run)
    return Run(**msgspec.structs.asdict(fields.pop("activity")), **fields)


def _nested(run: Run) -> stored.Run:
    fields = msgspec.structs.asdict(run)
    activity = Activity(**{name: fields.pop(name) for name in Activity.__struct_fields__})
    return stored.Run(**fields, activity=activity)
