"""Reads what a call in a Codex rollout would ask for. It is recorded whether or not it asks."""

import re

from nezuban_supervisor.drivers.asks import Ask, AskKind
from nezuban_supervisor.drivers.rows import Row, parse, table, tables

_PATCH = re.compile(r"^\*\*\* Begin Patch\n(.*)\n\*\*\* End Patch$", re.DOTALL | re.MULTILINE)
_PATCHED = re.compile(r"^\*\*\* \w+ File: (.+)", re.MULTILINE)


def asks_of(call: Row) -> list[Ask]:
    given = table(parse(str(call.get("arguments"))))
    command = str(given.get("cmd", ""))
    questions = (str(each.get("question", "")) for each in tables(given.get("questions")))
    asks = [Ask(kind=AskKind.QUESTION, text=text) for text in questions]
    if command:
        reason, folder = (str(given.get(key) or "") for key in ("justification", "workdir"))
        cue = "following command"
        asks.append(Ask(kind=AskKind.COMMAND, text=command, cue=cue, reason=reason, folder=folder))
    if patch := _PATCH.search(command or str(call.get("input"))):
        paths = "\n".join(_PATCHED.findall(patch[1]))
        asks.append(Ask(kind=AskKind.EDIT, text=paths, cue="following edits", patch=patch[1]))
    return asks
