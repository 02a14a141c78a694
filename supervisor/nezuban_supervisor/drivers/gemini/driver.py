"""Launches Gemini CLI with a policy and a context folder of its own, and follows its chat log.

Hooks and MCP servers can be named only in settings files. The two that a variable can move are
skipped unless root owns them and every folder above them, so there are none for one launch.
"""

import json
import re
import shlex
import shutil
import time
import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import ClassVar

from nezuban_common.agents.known import GEMINI
from nezuban_supervisor.drivers import tail
from nezuban_supervisor.drivers.base import MODE, PLAN, Delivery, Driver, Launch, Opening, Placement
from nezuban_supervisor.drivers.gemini.chat_finder import ChatFinder
from nezuban_supervisor.drivers.gemini.config import GeminiConfig, gemini_home, read_keyboard
from nezuban_supervisor.drivers.gemini.listening import hear_row, without_replays
from nezuban_supervisor.drivers.gemini.mentions import escape_mentions
from nezuban_supervisor.drivers.gemini.policy import policy
from nezuban_supervisor.drivers.options import values_of, without_options
from nezuban_supervisor.drivers.signals import Signals
from nezuban_supervisor.drivers.start_record import read_start, start_file
from nezuban_supervisor.drivers.traits import Traits
from nezuban_supervisor.errors import BadSettingError
from nezuban_supervisor.screen.rules import State
from nezuban_supervisor.tmux.typist import Editor

_LOADS_WITHIN = 60.0
_YOLO = ("-y", "--yolo")
_SESSION_OPTIONS = ("-r", "--resume", "--session-id", "--session-file")


class GeminiDriver(Driver):
    """Gemini CLI 0.72."""

    defaults = Traits(
        command=(GEMINI.program,),
        resume=("--resume", "{session}"),
        multiline=True,
        command_words=GEMINI.command_words,
    )
    ladders: ClassVar = {MODE: (PLAN, "default", "auto_edit", "yolo")}
    # For `@photo.png` it sends "No files matching the criteria were found", wherever the file is.
    image_tool = "read_file"

    def __init__(self, traits: Traits) -> None:
        super().__init__(traits)
        self._finder = ChatFinder()

    def check(self, place: Placement) -> None:
        super().check(place)
        if "," in f"{place.inbox}{_context_folder(place)}":
            raise BadSettingError(
                f"cannot start {place.name}: Gemini CLI would split {place.inbox} at its comma. "
                "Move NEZUBAN_HOME to a path without one."
            )

    def launch(self, place: Placement, opening: Opening) -> Launch:
        config, plain = GeminiConfig(place), super().launch(place, opening)
        context, policy_file = _context_folder(place), place.run_folder / "policy.toml"
        argv = [
            *plain.argv,
            *(f"--include-directories={folder}" for folder in (place.inbox, context)),
            *(f"--policy={path}" for path in (*_their_policies(place, config), policy_file)),
        ]
        session = opening.resume or ""
        if not session and not values_of(plain.argv, *_SESSION_OPTIONS):
            session = str(uuid.uuid4())
            argv += ["--session-id", session]
        name = Path(next(iter(config.strings("context", "fileName")[-1:]), "GEMINI.md")).name
        shutil.rmtree(context, ignore_errors=True)
        context.mkdir(mode=0o700, parents=True)
        # It reads context files only where it trusts the workspace.
        loads = config.workspace_trust and config.trusts(context) is not False
        return Launch(
            argv=tuple(argv),
            delivery=Delivery.ARGUMENT if loads else Delivery.PROMPT,
            environment=plain.environment,
            files={
                policy_file: policy(place),
                # In a context file, @word imports a file.
                context / name: re.sub(r"(?<!\S)@", r"\\@", opening.briefing),
                **start_file(place, session, reopens=bool(opening.resume)),
            },
            carrier=f"--include-directories={context}",
        )

    def reads_briefing(self, place: Placement) -> bool:
        """At its question about the folder, only an answer that it remembers can be seen."""
        return bool(GeminiConfig(place).trusts(_context_folder(place)))

    def stated_permissions(self, place: Placement) -> dict[str, str]:
        if set(_YOLO) & set(place.command):
            return {MODE: "yolo"}
        modes = values_of(place.command, "--approval-mode")
        return {MODE: modes[-1]} if modes else {}

    def restricted(self, place: Placement, levels: Mapping[str, str]) -> tuple[str, ...]:
        command = without_options(place.command, flags=_YOLO, valued=["--approval-mode"])
        return (*command, "--approval-mode", levels[MODE])

    def listen(self, place: Placement, signals: Signals, pid: int) -> None:  # noqa: ARG002
        start = read_start(place)
        _read_on(place, signals, start.at)
        if found := self._finder.find(place, signals, start):
            signals.in_session(*found)
            _read_on(place, signals, start.at)
        # It takes a prompt before it has loaded the session, and answers without its past.
        loading = start.reopens and not signals.heard and time.time() - start.at < _LOADS_WITHIN
        signals.status = State.BUSY if loading else None

    def editor(self, place: Placement) -> Editor:
        return Editor(keyboard=read_keyboard(place))

    def escape_mentions(self, place: Placement, text: str) -> str:
        return escape_mentions(text, (place.folder, place.inbox, _context_folder(place)))

    def trust_fault(self, place: Placement, folder: Path) -> str | None:
        config = GeminiConfig(place)
        if config.trusts(folder / place.name):
            return None
        entry = f'{json.dumps(str(folder), ensure_ascii=False)}: "TRUST_FOLDER"'
        return (
            f"Gemini CLI does not trust the twin's own folders. Add {entry} to {config.trust_file}."
        )

    def first_steps(self, place: Placement) -> list[str]:
        config, steps = GeminiConfig(place), super().first_steps(place)
        attach = f"Run `nezuban attach {place.name}`. When Gemini CLI asks whether to trust"
        ours = {folder: config.trusts(folder) for folder in (place.inbox, _context_folder(place))}
        if config.workspace_trust is None:
            steps.append(f'{attach} {place.folder}, choose "Trust folder".')
        if unknown := [str(folder) for folder, trusted in ours.items() if trusted is None]:
            steps.append(
                f"{attach} {' and '.join(unknown)}, "
                'choose "Yes, and remember the directories as trusted".'
            )
        steps.extend(
            f"Gemini CLI is set to distrust {folder}, which a night needs. "
            f'Give that folder "TRUST_FOLDER" in {config.trust_file}.'
            for folder, trusted in ours.items()
            if trusted is False
        )
        if place.mcp_command and not config.get("mcpServers", "nezuban"):
            program, *arguments = place.mcp_command
            add = shlex.join([GEMINI.program, "mcp", "add", "nezuban", program, "--", *arguments])
            steps.append(f"Give Gemini CLI the memory tools. In {place.folder}, run: {add}")
        return steps


def _read_on(place: Placement, signals: Signals, since: float) -> None:
    for row in without_replays(tail.new_rows(signals)):
        hear_row(place, signals, row, since)


def _context_folder(place: Placement) -> Path:
    return place.run_folder / "briefing"


def _their_policies(place: Placement, config: GeminiConfig) -> list[str]:
    """One --policy replaces all of the person's own, their deny rules too, so name those again."""
    if values_of(place.command, "--policy"):
        return []
    return config.strings("policyPaths") or [str(gemini_home(place) / "policies")]
