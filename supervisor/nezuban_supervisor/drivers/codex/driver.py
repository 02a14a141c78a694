"""Launches Codex with overrides that last for one run, and follows its rollout."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import ClassVar

from nezuban_common.agents.known import CODEX
from nezuban_supervisor.drivers import tail
from nezuban_supervisor.drivers.base import MODE, PLAN, Delivery, Driver, Launch, Opening, Placement
from nezuban_supervisor.drivers.codex.config import CodexConfig, codex_home
from nezuban_supervisor.drivers.codex.listening import ACCESS, hear_row
from nezuban_supervisor.drivers.codex.rollout_finder import RolloutFinder
from nezuban_supervisor.drivers.options import values_of, without_options
from nezuban_supervisor.drivers.signals import Signals
from nezuban_supervisor.drivers.start_record import read_start, start_file
from nezuban_supervisor.drivers.traits import Traits
from nezuban_supervisor.processes.sweep import RUN_VARIABLE
from nezuban_supervisor.tmux.typist import Editor

_UNSANDBOXED = ("--dangerously-bypass-approvals-and-sandbox", "--yolo")


class CodexDriver(Driver):
    """Codex 0.177."""

    defaults = Traits(
        command=(CODEX.program,),
        args=("--no-daemon",),  # else a turn runs in a shared server, and outlives the pane
        resume=("resume", "{session}"),
        multiline=True,
        clear="/new",
        command_words=CODEX.command_words,
    )
    ladders: ClassVar = {
        MODE: (PLAN, "default"),
        ACCESS: ("read-only", "workspace-write", "approve-for-me", "danger-full-access"),
    }
    plan_command = "/plan"

    def __init__(self, traits: Traits) -> None:
        super().__init__(traits)
        self._finder = RolloutFinder()

    def launch(self, place: Placement, opening: Opening) -> Launch:
        config, plain = CodexConfig(place), super().launch(place, opening)
        argv = list(plain.argv)
        if _profile(place, config) == ":workspace":  # a profile ignores `writable_roots`
            argv += ["--add-dir", str(place.inbox)]
        for key, value in _overrides(place, config, opening.briefing).items():
            argv += ["-c", f"{key}={_toml(value)}"]
        return Launch(
            # Codex refuses a flag that its command already has.
            argv=tuple(w for i, w in enumerate(argv) if w != "--no-daemon" or w not in argv[:i]),
            # A reopened session keeps the instructions that it began with.
            delivery=Delivery.PROMPT if opening.resume else Delivery.ARGUMENT,
            environment=plain.environment,
            files=start_file(place),
            carrier=next(w for w in reversed(argv) if w.startswith("developer_instructions=")),
        )

    def stated_permissions(self, place: Placement) -> dict[str, str]:
        config = CodexConfig(place)
        access = _sandbox(place, config)
        if set(_UNSANDBOXED) & set(place.command):
            access = "danger-full-access"
        elif "--approve-for-me" in place.command:
            access = "approve-for-me"
        elif config.get("approvals_reviewer") or access not in self.ladders[ACCESS]:
            return {MODE: "default"}  # its rollout will tell
        return {MODE: "default", ACCESS: access}

    def restricted(self, place: Placement, levels: Mapping[str, str]) -> tuple[str, ...]:
        if ACCESS not in levels:
            return place.command
        command = without_options(
            place.command,
            flags=(*_UNSANDBOXED, "--approve-for-me"),
            valued=("-s", "--sandbox", "-a", "--ask-for-approval"),
        )
        if levels[ACCESS] == "approve-for-me":
            return (*command, "--approve-for-me")
        asking = ("-a", "on-request", "-c", 'approvals_reviewer="user"')
        return (*command, "--sandbox", levels[ACCESS], *asking)

    def listen(self, place: Placement, signals: Signals, pid: int) -> None:
        _read_on(place, signals)
        session, rollout = self._finder.find(codex_home(place), signals, pid) or ("", None)
        if rollout:
            signals.in_session(session, rollout)
            _read_on(place, signals)
        elif session:  # not yet `heard`: the pane must show that start-up is over
            signals.sessions.append(session)

    def editor(self, place: Placement) -> Editor:
        return Editor(keyboard=CodexConfig(place).keyboard())

    def escape_mentions(self, place: Placement, text: str) -> str:  # noqa: ARG002
        return text  # it attaches nothing for an @

    def image_chips(self, images: Sequence[Path]) -> dict[str, str]:
        return {f"[Image #{number}]": image.as_uri() for number, image in enumerate(images, 1)}

    def first_steps(self, place: Placement) -> list[str]:
        config = CodexConfig(place)
        steps = super().first_steps(place)
        if config.asks_for_trust:
            steps.append(
                f"Run `nezuban attach {place.name}` and answer Codex's question whether to trust "
                f"{place.folder}. It writes a note unasked only from a folder that it trusts."
            )
        profile, mode = _profile(place, config), _sandbox(place, config)
        if profile and not profile.startswith(":"):  # one of the person's own
            if config.get("permissions", profile, "filesystem", str(place.inbox)) != "write":
                steps.append(
                    f'Let Codex write its note: add {_toml(str(place.inbox))} = "write" under '
                    f"[permissions.{profile}.filesystem] in {codex_home(place) / 'config.toml'}."
                )
        elif mode in ("read-only", ":read-only"):
            steps.append(
                "Codex runs read-only here, so it cannot write its note unasked. In config.toml, "
                f'give {place.name} a `command` with "--sandbox", "workspace-write" after the '
                f"program. Then run `nezuban flush-now {place.name} --force`."
            )
        return steps


def _read_on(place: Placement, signals: Signals) -> None:
    since = None
    for row in tail.new_rows(signals):
        since = read_start(place).at if since is None else since
        hear_row(place, signals, row, since)


def _profile(place: Placement, config: CodexConfig) -> str | None:
    """The permission profile, unless the command names a sandbox in its place."""
    name = config.get("default_permissions")
    return str(name) if name and not values_of(place.command, "-s", "--sandbox") else None


def _sandbox(place: Placement, config: CodexConfig) -> str:
    """The name of the profile or of the sandbox that it starts with."""
    modes = [config.get("sandbox_mode"), *values_of(place.command, "-s", "--sandbox")]
    may_write = config.trust == "trusted" or config.asks_for_trust
    usual = "workspace-write" if may_write else "read-only"
    return str(_profile(place, config) or modes[-1] or usual)


def _overrides(place: Placement, config: CodexConfig, briefing: str) -> dict[str, object]:
    theirs = config.get("developer_instructions")
    roots = config.get("sandbox_workspace_write", "writable_roots")
    overrides: dict[str, object] = {
        "developer_instructions": f"{theirs}\n\n{briefing}" if theirs else briefing,
        # With --add-dir, Codex would exit in a folder that is read-only or not yet trusted.
        "sandbox_workspace_write.writable_roots": [
            *(roots if isinstance(roots, list) else []),
            str(place.inbox),
        ],
    }
    if place.mcp_command:
        ours = [name for name in place.environment if name.startswith("NEZUBAN_")]
        overrides |= {
            "mcp_servers.nezuban.command": place.mcp_command[0],
            "mcp_servers.nezuban.args": place.mcp_command[1:],
            "mcp_servers.nezuban.env_vars": [*ours, RUN_VARIABLE],  # a server inherits no others
            "mcp_servers.nezuban.default_tools_approval_mode": "approve",
        }
    return overrides


def _toml(value: object) -> str:
    """JSON's strings and arrays are TOML's too, save that TOML forbids a bare DEL."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
