"""Finds the secrets in a config, and merges a backup's config with the one that is here."""

import re
import shlex
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from nezuban.app.home_backup.paths import Move
from nezuban.config.edit import as_written
from nezuban.config.model import DEFAULT_SCHEDULE
from nezuban_common.toml_reader import plain_key
from nezuban_memory.masking import mask

Table = Any  # any of tomlkit's
_SECRET_VARIABLE = re.compile(r"(?:^|_)(?:KEY|TOKEN|SECRET|PASSWORD|WEBHOOK|HEADERS)(?:_|$)")
_OF_ONE_AGENT = ("command", "rules", "screen", "reset", "remote_control", "context_window")


def secret_keys(text: str) -> list[str]:
    """The dotted names of the settings that hold a key, a token or a private address."""
    found = [
        ".".join(path)
        for path, value in _leaves(tomlkit.parse(text).unwrap(), ())
        if value and _is_secret(tuple(map(plain_key, path)), value)
    ]
    comments = "\n".join(re.findall(r"(?m)(?:^|\s)#(.*)", text))
    return found + ["a comment"] * (mask(comments) != comments)


def _leaves(
    table: Mapping[str, object], path: tuple[str, ...]
) -> Iterator[tuple[tuple[str, ...], str]]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _leaves(value, (*path, key))
        elif isinstance(value, list):
            yield (*path, key), shlex.join(map(str, value))
        elif isinstance(value, str):
            yield (*path, key), value


def _is_secret(path: tuple[str, ...], value: str) -> bool:
    if path in {("alerts", "ntfy"), ("alerts", "apprise")}:
        return True
    if path == ("alerts", "command") and "://" in value:
        return True
    if path[-1] in {"key_env", "key_file", "ntfy_token_file"}:
        return False
    if path[-2:-1] == ("env",) and _SECRET_VARIABLE.search(path[-1].upper()):
        return True
    assignment = f"{path[-1]}={value}"
    return mask(assignment) != assignment


def move_paths(table: Table, move: Move) -> None:
    """Rewrite each value that has a path of the old machine in it."""
    for key, value in list(table.items() if isinstance(table, dict) else enumerate(table)):
        if isinstance(value, dict | list):
            move_paths(value, move)
        elif isinstance(value, str) and (moved := move.text(str(value))) != value:
            table[key] = moved


def lookup(table: Table, *path: str) -> Table:
    """The value under those keys, however the file spells them, or an empty table."""
    for key in path:
        table = table.get(as_written(table, key), {})
    return table


def merge_configs(theirs: tomlkit.TOMLDocument, ours: Mapping[str, Any]) -> tuple[str, list[str]]:
    """The backup's config, with its comments, and over it every setting that is here.

    Also returns the settings for which the backup has another value.
    """
    plain = theirs.unwrap()
    kept = list(_merge(plain, ours, ()))
    with suppress(ValueError, TOMLKitError):  # tomlkit can misplace a table among dotted keys
        list(_merge(theirs, ours, ()))
        if tomlkit.parse(text := tomlkit.dumps(theirs)).unwrap() == plain:
            return text, kept
    return tomlkit.dumps(plain), kept


def _merge(theirs: Table, ours: Mapping[str, Any], path: tuple[str, ...]) -> Iterator[str]:
    kind = plain_key(path[0]) if len(path) == 2 else None
    if kind == "residents" and _word(theirs, "agent") != _word(ours, "agent"):
        for key in _OF_ONE_AGENT:
            theirs.pop(as_written(theirs, key), None)
    if kind == "engines" and _word(theirs, "kind") != _word(ours, "kind"):
        theirs.clear()
        yield ".".join(path)
    is_names = bool(path) and plain_key(path[-1]) in {"residents", "engines", "env"}
    for name, value in ours.items():
        key = name if is_names or name in theirs else as_written(theirs, plain_key(name))
        if key not in theirs:
            theirs[name] = value
        elif isinstance(value, dict) and isinstance(theirs[key], dict):
            yield from _merge(theirs[key], value, (*path, name))
        elif kind == "residents" and (name, value) == ("schedule", DEFAULT_SCHEDULE):
            continue  # `up` wrote it, and not the person
        elif theirs[key] != value:
            theirs[key] = value
            yield ".".join((*path, name))


def _word(table: Table, key: str) -> str:
    return str(lookup(table, key)).strip().lower()
