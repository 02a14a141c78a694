"""Launches Claude Code with our hooks, leaving the user's own settings alone."""

import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import ClassVar

from nezuban_common.agents.known import CLAUDE
from nezuban_supervisor.drivers import spool, tail
from nezuban_supervisor.drivers.base import MODE, PLAN, Delivery, Driver, Launch, Opening, Placement
from nezuban_supervisor.drivers.claude import listening
from nezuban_supervisor.drivers.claude.hook_faults import hook_fault
from nezuban_supervisor.drivers.claude.keybindings import read_keyboard
from nezuban_supervisor.drivers.claude.settings import (
    RunFiles,
    config_folder,
    hook_script,
    settings,
    take_settings,
)
from nezuban_supervisor.drivers.claude.status_file import StatusFinder
from nezuban_supervisor.drivers.options import values_of, without_options
from nezuban_supervisor.drivers.signals import Signals
from nezuban_supervisor.drivers.traits import Traits
from nezuban_supervisor.polling import poll
from nezuban_supervisor.tmux.keyboard import Keyboard
from nezuban_supervisor.tmux.typist import Editor

_SKIP_PERMISSIONS = "--dangerously-skip-permissions"
_STOP_FAILURE_SINCE = (2, 1, 78)
_KEY_BINDINGS_SINCE = (2, 1, 18)
_PLAIN_HASH_SINCE = (2, 0, 76)  # the oldest that was seen to take a leading # or & for text


class ClaudeDriver(Driver):
    """Claude Code 2.0 and 2.1."""

    defaults = Traits(
        command=(CLAUDE.program,),
        resume=("--resume", "{session}"),
        multiline=True,
        clear="/clear",
        command_words=CLAUDE.command_words,
    )
    has_remote_control = True
    briefs_by_hooks = True
    sees_git = True
    ladders: ClassVar = {
        MODE: (PLAN, "dontAsk", "default", "acceptEdits", "auto", "bypassPermissions")
    }

    def __init__(self, traits: Traits) -> None:
        super().__init__(traits)
        self._versions: dict[object, tuple[int, ...]] = {}
        self._status = StatusFinder()

    def check(self, place: Placement) -> None:
        super().check(place)
        take_settings(place)

    def hook_fault(self, place: Placement) -> str | None:
        return hook_fault(place)

    def launch(self, place: Placement, opening: Opening) -> Launch:
        files = RunFiles(place)
        argv, theirs = take_settings(place)
        modern = self.version(place) >= _STOP_FAILURE_SINCE
        written = {
            files.script: hook_script(place),
            files.settings: settings(place, theirs, knows_stop_failure=modern),
            files.link: "",
        }
        argv += self.traits.args
        if place.mcp_command:
            server = {"command": place.mcp_command[0], "args": place.mcp_command[1:]}
            written[files.mcp] = json.dumps({"mcpServers": {"nezuban": server}})
            argv += ["--mcp-config", str(files.mcp)]
        argv += ["--settings", str(files.settings)]
        if opening.resume:
            argv += [word.replace("{session}", opening.resume) for word in self.traits.resume]
        if opening.remote_name:
            argv += ["--remote-control", opening.remote_name]
        shutil.rmtree(files.spool, ignore_errors=True)
        files.spool.mkdir(mode=0o700, parents=True)
        return Launch(
            argv=tuple(argv), delivery=Delivery.HOOK, environment=self.traits.env, files=written
        )

    def stated_permissions(self, place: Placement) -> dict[str, str]:
        if _SKIP_PERMISSIONS in place.command:
            return {MODE: "bypassPermissions"}
        modes = values_of(place.command, "--permission-mode")
        return {MODE: listening.mode_named(modes[-1])} if modes else {}

    def restricted(self, place: Placement, levels: Mapping[str, str]) -> tuple[str, ...]:
        command = without_options(
            place.command, flags=[_SKIP_PERMISSIONS], valued=["--permission-mode"]
        )
        # The person can then still choose that mode by hand, as they could before.
        skips = self.stated_permissions(place).get(MODE) == "bypassPermissions"
        offer = ["--allow-dangerously-skip-permissions"] if skips else []
        return (*command, *offer, "--permission-mode", levels[MODE])

    def version(self, place: Placement) -> tuple[int, ...]:
        """Asked once per build of the program; empty if it does not say."""
        found = shutil.which(place.program, path=place.environment.get("PATH"))
        with suppress(OSError):
            program = Path(found or place.folder / place.program).resolve()
            command = place.wrapper.wrap([*place.command, "--version"])
            build = (command, program, program.stat().st_mtime)
            if build not in self._versions:
                self._versions = {build: _ask_version(command, place)}
            return self._versions[build]
        return ()

    def editor(self, place: Placement) -> Editor:
        version = self.version(place) or _STOP_FAILURE_SINCE
        keyboard = read_keyboard(place) if version >= _KEY_BINDINGS_SINCE else Keyboard()
        return Editor(keyboard=keyboard, marks_pastes=version >= (2, 1))

    def as_command(self, text: str) -> str:
        # After a space its menu stays open, and Enter would make /clear of /cle.
        alone = text.startswith("/") and len(text.split()) == 1
        return f"{text.strip()}\n" if alone else super().as_command(text)

    def disarm(self, place: Placement, text: str) -> str:
        if text.lstrip().startswith(("#", "&")) and self.version(place) < _PLAIN_HASH_SINCE:
            text = "\\" + text.lstrip()
        text = super().disarm(place, text)
        # 2.0 takes a lone ? for a key, and its survey takes a final digit.
        return text + " " if len(text) == 1 or text[-1:].isdigit() else text

    def image_mention(self, image: Path) -> str | None:
        return None if '"' in str(image) else f'@"{image}"'

    def listen(self, place: Placement, signals: Signals, pid: int) -> None:
        files = RunFiles(place)
        for event, at in spool.spooled(files.spool, signals):
            listening.hear_hook(place, signals, event, at)
        for row in tail.new_rows(signals):
            listening.hear_prompt_row(place, signals, row)
            listening.hear_row(signals, row)
            listening.hear_holdings(signals, row)
        pid = self._status.pid_under(config_folder(place) / "sessions", pid, signals.sessions)
        status = listening.hear_status(place, signals, pid)
        listening.hear_subagents(signals)
        bridge = status.get("bridgeSessionId")
        if "bridgeSessionId" not in status:
            with suppress(OSError):
                bridge = files.link.read_text(encoding="utf-8", errors="replace")
        signals.link = listening.link_of(bridge)

    def tidy(self, place: Placement, signals: Signals) -> None:
        spool.discard_spooled(RunFiles(place).spool, signals)

    def expect_note(self, place: Placement, note: Path | None) -> None:
        expected = RunFiles(place).expected
        if note is None:
            expected.unlink(missing_ok=True)
        else:
            expected.write_text(str(note), encoding="utf-8")


def _ask_version(command: tuple[str, ...], place: Placement) -> tuple[int, ...]:
    """The output goes to a file, since something that a profile starts could hold a pipe open."""
    # Without $TMUX, many profiles start or join the person's own tmux. Here no server can be.
    environment = {**place.environment, "TMUX": f"{place.run_folder}/nowhere/tmux,0,0"}
    with tempfile.NamedTemporaryFile() as output:
        process = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.DEVNULL,
            cwd=place.folder,
            env=environment,
            start_new_session=True,  # an interactive shell would take the daemon's terminal
        )

        def printed() -> re.Match[bytes] | None:
            return re.search(rb"(\d+)\.(\d+)\.(\d+) \(Claude", Path(output.name).read_bytes())

        poll(lambda: process.poll() is not None or printed(), 20, every=0.01)  # a wrapper may go on
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        return tuple(map(int, match.groups())) if (match := printed()) else ()
