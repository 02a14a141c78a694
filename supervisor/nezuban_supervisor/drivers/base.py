"""Drives any program by its pane, and defines what every driver is given and must answer."""

import json
import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import ClassVar

from nezuban_supervisor.drivers.signals import Origin, Signals
from nezuban_supervisor.drivers.traits import Traits
from nezuban_supervisor.drivers.wrapper import Wrapper
from nezuban_supervisor.errors import BadSettingError
from nezuban_supervisor.screen.matching import visible
from nezuban_supervisor.tmux.typist import Editor

MODE = "mode"  # the ladder of permissions that an agent shows beside its box
PLAN = "plan"
_MENTION = re.compile(r"@(?=(\S{1,1000}))")


@dataclass(frozen=True, kw_only=True)
class Placement:
    """Where and how one resident's agent runs."""

    name: str
    folder: Path
    command: tuple[str, ...]  # the agent's own, without its wrapper
    wrapper: Wrapper = field(default_factory=Wrapper)
    environment: Mapping[str, str]
    inbox: Path
    run_folder: Path  # private to this resident; for generated settings and spooled events
    wake: Path  # a FIFO; writing to it has the daemon look at once
    briefing_file: Path
    briefing_command: tuple[str, ...]  # prints a fresh briefing
    # For an agent that is briefed by several hooks, the file of each. A missing one is empty.
    # `briefing_command` is then given the part's number.
    briefing_parts: tuple[Path, ...] = ()
    allowed_commands: tuple[str, ...] = ()  # prefixes that may run without a prompt
    # Given a prompt hook's payload, prints background for that prompt. Run if the file exists.
    background: tuple[Path, tuple[str, ...]] | None = None
    mcp_command: tuple[str, ...] | None = None
    is_ours: Callable[[str], bool]
    is_routine: Callable[[str], bool] = lambda _: False

    @property
    def program(self) -> str:
        """What is started: the agent, or its wrapper."""
        return self.wrapper.wrap(self.command)[0]

    def origin_of(self, prompt: str) -> Origin:
        """Who sent a prompt, as far as its text tells."""
        if self.is_ours(prompt):
            return Origin.NEZUBAN
        return Origin.ROUTINE if self.is_routine(prompt) else Origin.PERSON


@dataclass(frozen=True, kw_only=True)
class Opening:
    """What is particular to one start."""

    briefing: str
    briefing_prompt: str  # the same, worded as a first prompt
    resume: str | None = None
    remote_name: str | None = None


class Delivery(StrEnum):
    """How the briefing reaches the agent."""

    HOOK = "hook"
    ARGUMENT = "argument"
    PROMPT = "prompt"


@dataclass(frozen=True, kw_only=True)
class Launch:
    """A command, and the files to write before it runs."""

    argv: tuple[str, ...]
    delivery: Delivery
    environment: Mapping[str, str] = field(default_factory=dict)
    files: Mapping[Path, str] = field(default_factory=dict)
    # The argument, or the variable as NAME=VALUE, that we added to bring the briefing.
    carrier: str | None = None


class Driver:
    """Drives by the rules file alone. Subclasses add an agent's own signals."""

    defaults = Traits()
    has_remote_control = False
    briefs_by_hooks = False
    sees_git = False  # it tells its model the branch and the changed files
    # Each way in which it can be permitted more or less, with the levels from least to most.
    ladders: ClassVar[Mapping[str, tuple[str, ...]]] = {}
    plan_command: str | None = None  # for an agent that cannot be started in plan mode
    image_tool: str | None = None  # for an agent whose model sees an image only by calling this

    def __init__(self, traits: Traits) -> None:
        self.traits = traits

    @property
    def can_resume(self) -> bool:
        return bool(self.traits.resume)

    @property
    def by_pane_alone(self) -> bool:
        return type(self) is Driver

    @property
    def program(self) -> str:
        """The agent's usual program, if it has one."""
        return self.traits.command[0] if self.traits.command else ""

    def check(self, place: Placement) -> None:
        """Raise if a setting would make `launch` fail. It changes nothing."""
        if place.wrapper.fault and not self.by_pane_alone:
            example = json.dumps(["bash", "-lc", f". ~/.profile; exec {self.program}"])
            raise BadSettingError(
                f"cannot start {place.name}: its command {place.wrapper.fault}. "
                f"In config.toml, run the agent once and last: command = {example}."
            )

    def hook_fault(self, place: Placement) -> str | None:  # noqa: ARG002
        """A setting that keeps our hooks from running, and the fix."""
        return None

    def reads_briefing(self, place: Placement) -> bool:  # noqa: ARG002
        """Whether an agent that came up with our arguments has read the briefing in them."""
        return True

    def launch(self, place: Placement, opening: Opening) -> Launch:
        if opening.resume and not self.can_resume:
            raise BadSettingError(
                f"cannot reopen a session of {place.name}: its rules have no `resume` "
                "arguments. Add them under [launch]."
            )
        values = {
            "briefing": opening.briefing,
            "briefing_prompt": opening.briefing_prompt,
            "briefing_file": str(place.briefing_file),
            "inbox": str(place.inbox),
            "session": opening.resume or "",
        }
        used: set[str] = set()

        def fill(text: str) -> str:
            placeholder = re.compile(r"\{(" + "|".join(values) + r")\}")
            used.update(placeholder.findall(text))
            return placeholder.sub(lambda match: values[match[1]], text)

        words = (*place.command, *self.traits.args, *(self.traits.resume if opening.resume else ()))
        argv = tuple(map(fill, words))
        # The person's own variables win, and then carry no briefing.
        ours = self.traits.env.items()
        environment = {key: fill(value) for key, value in ours if key not in place.environment}
        briefed = any(name.startswith("briefing") for name in used)
        delivery = Delivery.ARGUMENT if briefed else Delivery.PROMPT
        added = [*self.traits.args, *(f"{k}={v}" for k, v in ours if k in environment)]
        carrier = next((fill(word) for word in added if "{briefing" in word), None)
        return Launch(argv=argv, delivery=delivery, environment=environment, carrier=carrier)

    def stated_permissions(self, place: Placement) -> dict[str, str]:  # noqa: ARG002
        """The levels that its command or its settings are known to start it with."""
        return {}

    def restricted(self, place: Placement, levels: Mapping[str, str]) -> tuple[str, ...]:  # noqa: ARG002
        """Its command, changed to start it with these levels."""
        return place.command

    def listen(self, place: Placement, signals: Signals, pid: int) -> None:
        """Add what the agent has signalled since the last call. It may be dead by now."""

    def tidy(self, place: Placement, signals: Signals) -> None:
        """Delete spooled events, now that `signals` is stored."""

    def expect_note(self, place: Placement, note: Path | None) -> None:
        """Let the agent write this note unasked; None when the flush is over."""

    def editor(self, place: Placement) -> Editor:  # noqa: ARG002
        """How its box takes input, by the person's own settings."""
        return Editor()

    def is_command(self, text: str) -> bool:
        """Whether the agent would run the text, rather than give it to the model."""
        text, traits = visible(text).strip(), self.traits
        return text.startswith(traits.command_prefixes) or text.lower() in traits.command_words

    def as_command(self, text: str) -> str:
        """The text in a form that the agent runs as the very command that it names."""
        alone = self.by_pane_alone and len(text.split()) == 1  # any program may compare it exactly
        return text if alone else _closing_menus(text)

    def disarm(self, place: Placement, text: str) -> str:
        """The text in a form that the agent takes as words, not as a command or an attachment."""
        if self.is_command(text):
            text = "\\" + text.lstrip()
        return _closing_menus(self.escape_mentions(place, text))

    def escape_mentions(self, place: Placement, text: str) -> str:
        """Put a backslash before each @ that would attach something."""

        def escaped(match: re.Match[str]) -> str:
            before = visible(text[max(match.start() - 8, 0) : match.start()])[-1:]
            begins_word = before.isspace() or before in "。、？！"
            return "\\@" if begins_word and _attaches(place, visible(match[1])) else "@"

        return _MENTION.sub(escaped, text)

    def image_mention(self, image: Path) -> str | None:  # noqa: ARG002
        """The words that have the agent attach an image, if any do."""
        return None

    def image_chips(self, images: Sequence[Path]) -> dict[str, str]:  # noqa: ARG002
        """For an agent that attaches by a paste: each chip that it will draw, with that paste."""
        return {}

    def trust_fault(self, place: Placement, folder: Path) -> str | None:  # noqa: ARG002
        """Why the agent would ask about a twin's folders, which are in `folder`, and the fix."""
        return None

    def first_steps(self, place: Placement) -> list[str]:
        """What the person must do once, by hand, before a night can work."""
        steps = [self.traits.first_step] if self.traits.first_step else []
        if not self.editor(place).keyboard.submit:
            steps.append(
                f"The key bindings of {place.name}'s agent leave no key that nezuban can press to "
                "submit a prompt. Bind Enter to that, or a key with Ctrl or Alt."
            )
        return steps


def _closing_menus(text: str) -> str:
    """Enter would pick from the completions for a final @file, :emoji, $skill or /command.

    A final backslash would make it a newline. After a space it does neither.
    """
    open_ended = text[-1:].strip() and re.search(r"[@:$/#\\]", text.rsplit(maxsplit=1)[-1])
    return text + " " if open_ended else text


def _attaches(place: Placement, mention: str) -> bool:
    """Any stretch of it may be the name: Japanese goes on after one with no space."""
    if mention.startswith(("~", '"', "agent-")) or "://" in mention:
        return True
    names = (mention[: end.start() + 1] for end in re.finditer(r"\w\b|[!-~](?![!-~])|.$", mention))
    return any(os.path.exists(place.folder / name) for name in names)  # noqa: PTH110 - never raises
