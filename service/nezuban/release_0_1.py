"""Public names of 0.1.0 whose parameters or attributes have changed, in their old form.

They are reached through `moved.py`. nezuban itself uses none of them.
"""

import functools
import inspect
from collections.abc import Callable
from typing import Any

from nezuban.config.model import Config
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
from nezuban.state.run import Run, RunFile  # noqa: F401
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
state_of = _taking_keeper(snapshot.state_of)
describe = _taking_keeper(snapshot.describe)
notice_records = snapshot.notice_records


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
