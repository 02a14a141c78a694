"""The driver of the built-in stand-in, which speaks Claude Code's hooks and transcript."""

import sys
from typing import ClassVar

from msgspec.structs import replace

from nezuban_common.agents.known import DEMO
from nezuban_supervisor.drivers.base import Driver, Placement
from nezuban_supervisor.drivers.claude.driver import ClaudeDriver
from nezuban_supervisor.tmux.typist import Editor


class DemoDriver(ClaudeDriver):
    """Runs `nezuban_supervisor.stand_in`."""

    defaults = replace(
        ClaudeDriver.defaults,
        command=(sys.executable, "-m", "nezuban_supervisor.stand_in"),
        command_prefixes=("/",),
        command_words=DEMO.command_words,
    )

    ladders: ClassVar = {}

    def version(self, place: Placement) -> tuple[int, ...]:  # noqa: ARG002
        return (3,)

    def hook_fault(self, place: Placement) -> str | None:  # noqa: ARG002
        return None  # it does not read Claude Code's settings

    def editor(self, place: Placement) -> Editor:  # noqa: ARG002
        return Editor()

    def as_command(self, text: str) -> str:
        return Driver.as_command(self, text)

    def disarm(self, place: Placement, text: str) -> str:
        return Driver.disarm(self, place, text)
