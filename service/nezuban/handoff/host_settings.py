"""Puts our hooks into the text of a host's settings, and takes them out."""

import json
import shlex
from collections.abc import Iterator
from pathlib import Path

from nezuban.errors import UsageError
from nezuban.handoff import jsonc
from nezuban.handoff.hosts import Host
from nezuban.handoff.jsonc import Node

SCRIPT_NAME = "nezuban-hook.sh"


def read_settings(path: Path, data: bytes) -> str:
    """The text, once it is known to be fit for editing. Bytes that are not UTF-8 are kept."""
    text = data.decode(errors="surrogateescape")
    try:
        if "\0" in text:
            raise ValueError("it is not saved as UTF-8")  # noqa: TRY301
        if text.strip("\ufeff \t\r\n"):
            _check(jsonc.parse(text))
    except (ValueError, RecursionError) as error:
        why = (
            f"line {error.lineno} is not JSON ({error.msg})"
            if isinstance(error, json.JSONDecodeError)
            else error
        )
        raise UsageError(f"cannot use {path}: {why}. Mend it, and try again.") from error
    return text if text.strip("\ufeff \t\r\n") else "{}\n"


def _check(root: Node) -> None:
    hooks = root.member("hooks")
    if root.bracket != "{":
        raise ValueError("it holds no JSON object")
    if hooks and hooks.bracket != "{":
        raise ValueError('its "hooks" is no object')


def with_hooks(path: Path, text: str, host: Host, script: Path) -> str:
    version = host.hooks.settings_version
    if version and not jsonc.parse(text).member("version"):
        text = jsonc.append(text, jsonc.parse(text), version, "version")
    for moment, event in host.events.items():
        # Without its script, sh exits 2, which would block the person's prompt.
        command = f"{shlex.join(['/bin/sh', str(script), host.name, moment])} || true"
        entry: object = {"hooks": [{"type": "command", "command": command}]}
        if host.hooks.flat:
            entry = {"command": command}
        root = jsonc.parse(text)
        hooks = root.member("hooks")
        if hooks is None:
            text = jsonc.append(text, root, {event: [entry]}, "hooks")
        elif (entries := hooks.member(event)) is None:
            text = jsonc.append(text, hooks, [entry], event)
        elif entries.bracket == "[":
            text = jsonc.append(text, entries, entry)  # last, since Codex trusts hooks by position
        else:
            raise UsageError(
                f'cannot use {path}: its "{event}" is no list. Mend it, and try again.'
            )
    return text


def without_hooks(text: str) -> str:
    """Whatever held nothing but a hook of ours goes with it."""
    while chain := next(_ours(jsonc.parse(text)), None):
        while len(chain) > 2 and _holds_only(*chain[-2:]):
            chain.pop()
        text = jsonc.remove(text, *chain[-2:])
    return text


def count_hooks(text: str) -> int:
    return sum(1 for _ in _ours(jsonc.parse(text)))


def _holds_only(parent: Node, child: Node) -> bool:
    """An entry's matcher means nothing without its hooks."""
    return len(parent.children) == 1 or child.key == "hooks"


def _ours(root: Node) -> Iterator[list[Node]]:
    """Each of our hooks, with the nodes that lead to it."""
    hooks = root.member("hooks")
    chains = [[root, hooks]] if hooks else []
    while chains:
        chain = chains.pop()
        command = chain[-1].member("command")
        if command and SCRIPT_NAME in str(command.scalar):
            yield chain
        else:
            chains += ([*chain, child] for child in chain[-1].children)
