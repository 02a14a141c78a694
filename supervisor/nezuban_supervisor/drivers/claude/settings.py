"""The settings file and hook script that one Claude Code launch is given."""

import json
import shlex
import sys
from pathlib import Path
from typing import Any

import msgspec

from nezuban_common.agents.known import CLAUDE
from nezuban_supervisor.drivers.base import Placement
from nezuban_supervisor.errors import BadSettingError

# sh, because the agent waits for each hook, and Python would take ten times as long to start.
_SCRIPT = """\
#!/bin/sh
# Written by nezuban at each start. It spools the event and wakes the daemon.
umask 077
case $1 in
background) [ -e {needed} ] && {background}; exit 0 ;;
brief) cat "$2" ;;
rebrief) {fresh} $3 </dev/null || cat "$2" ;;
permit) [ -f {expected} ] && {permit} {expected} ;;
esac 2>/dev/null
[ "${{3:-1}}" = 1 ] || exec cat >/dev/null  # the briefing's first part alone reports the event
{{
  printf %s "$CLAUDE_CODE_BRIDGE_SESSION_ID" >{link}
  [ "$1" = permit ] || cat >{spool}/$$
  [ -p {wake} ] && echo 1<>{wake}
}} 2>/dev/null
exit 0
"""


class _Permissions(msgspec.Struct):
    allow: list[Any] = []


class _Extended(msgspec.Struct):
    """The parts of the person's settings that ours are added to."""

    hooks: dict[str, list[Any]] = {}
    permissions: _Permissions = msgspec.field(default_factory=_Permissions)


class RunFiles:
    """The driver's files in a resident's run folder."""

    def __init__(self, place: Placement) -> None:
        self.settings = place.run_folder / "settings.json"
        self.mcp = place.run_folder / "mcp.json"
        self.script = place.run_folder / "hook.sh"
        self.spool = place.run_folder / "events"
        self.expected = place.run_folder / "expected-note"
        self.link = place.run_folder / "link"


def config_folder(place: Placement) -> Path:
    return CLAUDE.home_folder(place.environment)


def hook_script(place: Placement) -> str:
    files = RunFiles(place)
    permit = [sys.executable, "-I", "-S", str(Path(__file__).with_name("permit_note.py"))]
    needed, background = place.background or (Path(), ("true",))
    paths = {
        "needed": needed,
        "wake": place.wake,
        "expected": files.expected,
        "link": files.link,
        "spool": files.spool,
    }
    return _SCRIPT.format(
        background=shlex.join(background),
        fresh=shlex.join(place.briefing_command),
        permit=shlex.join(permit),
        **{name: shlex.quote(str(path)) for name, path in paths.items()},
    )


def settings(place: Placement, theirs: dict[str, Any], *, knows_stop_failure: bool) -> str:
    """Our hooks and permissions, added to any that the user's own command names."""
    parts = [[str(path), str(number)] for number, path in enumerate(place.briefing_parts, 1)]
    wanted: list[tuple[str, ...]] = [
        ("SessionStart", matcher, verb, *part)
        for matcher, verb in (("startup|resume", "brief"), ("clear|compact", "rebrief"))
        for part in parts or [[str(place.briefing_file)]]
    ]
    wanted += [
        ("UserPromptSubmit", "", "note"),
        ("Stop", "", "note"),
        ("Notification", "", "note"),
        ("PermissionRequest", "", "permit"),
        ("PermissionRequest", "", "note"),
    ]
    if place.background:
        wanted.append(("UserPromptSubmit", "", "background"))
    if knows_stop_failure:  # 2.0 opens a blocking error on a hook that it does not know
        wanted.append(("StopFailure", "", "note"))
    hooks = theirs.setdefault("hooks", {})
    for event, matcher, *arguments in wanted:
        command = shlex.join(["/bin/sh", str(RunFiles(place).script), *arguments])
        entry = {"matcher": matcher, "hooks": [{"type": "command", "command": command}]}
        hooks.setdefault(event, []).append(entry)
    allow = theirs.setdefault("permissions", {}).setdefault("allow", [])
    allow.append(f"Edit(/{place.inbox}/**)")  # an absolute path takes two slashes
    allow.extend(f"Bash({prefix}:*)" for prefix in place.allowed_commands)
    if place.mcp_command:
        allow.append("mcp__nezuban")
    return json.dumps(theirs, ensure_ascii=False, indent=1)


def take_settings(place: Placement) -> tuple[list[str], dict[str, Any]]:
    """The command without its --settings, and what that held: Claude Code reads only one."""
    argv: list[str] = []
    value = "{}"
    words = iter(place.command)
    for word in words:
        if word == "--settings":
            value = next(words, "")
        elif word.startswith("--settings="):
            value = word.partition("=")[2]
        else:
            argv.append(word)
    try:
        inline = value.lstrip().startswith("{")
        theirs = json.loads(value if inline else (place.folder / value).read_bytes())
        msgspec.convert(theirs, _Extended)
        return argv, dict(theirs)
    except (OSError, ValueError, msgspec.ValidationError) as error:
        raise BadSettingError(
            f'cannot read --settings "{value}" in the command of {place.name}: {error}. '
            "Mend the file, or take the option out."
        ) from error
