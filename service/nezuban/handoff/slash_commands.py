"""Writes the text of our slash commands, and recognises them in a prompt."""

import json
import re
from pathlib import Path

from nezuban.handoff.events import Event
from nezuban.handoff.hosts import Host
from nezuban_memory.prompts.marks import BRIEFING_PREFIX

# Some hosts show a hook what was typed, and others the command file's text. Codex refuses a
# slash command that it does not know, hence the last form.
_INVOCATION = re.compile(r"\s*(/nezuban-|/|nezuban: ?)(handoff|detail)(?:\s+(.*))?", re.DOTALL)
_FOR_THE_MODEL = "\n\n(From nezuban:"
_COMMANDS = {
    "handoff": (
        "Leave this session's memory for the next one",
        "its hook should have ended this turn. Say only that no baton was left, and that "
        "`nezuban doctor` may tell why.)",
    ),
    "detail": (
        "Bring back an earlier turn with its tool output, by id or time",
        "its hook attaches that turn. If none is attached, run `{nezuban} detail -r . ID` with the "
        "id or time that was given. Then say briefly what it holds.)",
    ),
}
NAMES = tuple(_COMMANDS)


def command_text(host: Host, name: str, nezuban: str) -> str:
    description, fallback = _COMMANDS[name]
    # The prefix keeps the prompt, and the reply that retells a turn, out of the archive's words.
    invocation = f"{BRIEFING_PREFIX}/nezuban-{name} {host.hooks.command_arguments}".rstrip()
    prompt = f"{invocation}{_FOR_THE_MODEL} {fallback.format(nezuban=nezuban)}\n"
    if host.command_suffix == ".toml":
        return f'description = "{description}"\nprompt = {json.dumps(prompt, ensure_ascii=False)}\n'
    if host.hooks.command_front_matter:
        return f"---\ndescription: {description}\ndisable-model-invocation: true\n---\n{prompt}"
    return prompt


def is_our_file(path: Path) -> bool:
    return path.is_file() and _FOR_THE_MODEL.strip().encode() in path.read_bytes()


def is_taken(host: Host, project: Path | None, name: str) -> bool:
    """Whether the person has a command or skill of that name, for themselves or the project."""
    for scope in {None, project}:
        file = host.command_file(scope, name)
        if (host.folder(scope) / "skills" / name).exists() or (
            file.exists() and not is_our_file(file)
        ):
            return True
    return False


def read_command(event: Event) -> tuple[str, str]:
    """The command that a prompt gives and its argument, or two empty strings."""
    found = _INVOCATION.fullmatch(
        event.prompt.removeprefix(BRIEFING_PREFIX).partition(_FOR_THE_MODEL)[0]
    )
    if not found or (found[1] == "/" and is_taken(event.host, event.project, found[2])):
        return "", ""
    return found[2], (found[3] or "").strip()
