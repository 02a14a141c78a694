"""Gemini CLI's chat log: ~/.gemini/tmp/<project>/chats/session-*.jsonl.

A message is appended again, under the same id, each time that it changes.
"""

import re
from collections.abc import Iterator

import msgspec
from msgspec.structs import replace

from nezuban_memory.transcripts.content import (
    count_of,
    list_of,
    object_of,
    read_content,
    text_of,
    tool_call,
    tool_result,
    without_injected,
)
from nezuban_memory.transcripts.records import Entry, Kind, Reading, Row, digest

_INJECTED = frozenset({"session_context", "hook_context", "state_snapshot"})
_POSING = ("- **Workspace Directories:**", "This is the Gemini CLI. We are setting up")
_SPEAKERS = {"user": Kind.PERSON, "gemini": Kind.AGENT}
_PLAN_FEEDBACK = re.compile(r"Plan rejected\. User feedback: (.*)\n\nThe plan is stored", re.DOTALL)


class _Answers(msgspec.Struct):
    answers: dict[str, str]


def recognises(row: Row) -> bool:
    return (
        "projectHash" in row
        or "$set" in row
        or (row.get("type") in ("user", "gemini") and {"id", "timestamp", "content"} <= row.keys())
    )


def read_row(row: Row, reading: Reading) -> Iterator[Entry]:
    header = object_of(row.get("$set")) or row
    reading.session = text_of(header.get("sessionId")) or reading.session
    reading.subagent |= header.get("kind") == "subagent"
    if _is_replay(row, reading):
        return
    for message in map(object_of, list_of(header.get("messages", row))):
        reading.model = text_of(message.get("model")) or reading.model
        tokens = count_of(object_of(message.get("tokens")).get("total"))
        reading.context_tokens = tokens or reading.context_tokens
        for entry in _entries(message, reading):
            name = entry.call or text_of(message.get("id"))
            yield replace(entry, identity=f"{reading.session}/{name}" if name else "")


def _is_replay(row: Row, reading: Reading) -> bool:
    """A compression sets the session's id, and writes the kept messages again under new ids.

    They follow its summary and a made-up reply, which unlike a real one has no tokens.
    """
    if "$set" in row or "$patch" in row:
        reading.reopened, reading.replaying = "sessionId" in object_of(row.get("$set")), False
    elif reading.reopened and row.get("type") == "gemini" and "tokens" not in row:
        reading.replaying = True
    return reading.replaying


def _entries(message: Row, reading: Reading) -> Iterator[Entry]:
    for thought in map(object_of, list_of(message.get("thoughts"))):
        parts = (text_of(thought.get("subject")), text_of(thought.get("description")))
        yield Entry(Kind.THINKING, "\n".join(parts).strip())
    speaker = _SPEAKERS.get(text_of(message.get("type")), Kind.SYSTEM)
    for entry in _parts(message.get("content"), speaker):
        if entry.kind is Kind.PERSON and entry.text.startswith(_POSING):
            yield Entry(Kind.SYSTEM, entry.text)
        elif entry.kind is Kind.PERSON:  # its content has a command's template, or attached files
            shown = _parts(message.get("displayContent"), speaker)
            yield replace(entry, typed="".join(e.text for e in shown if e.kind is Kind.PERSON))
        elif entry.kind is Kind.AGENT and isinstance(message["content"], str):
            yield Entry(Kind.AGENT, _growth(text_of(message.get("id")), entry.text, reading))
        else:
            yield entry
    for call in map(object_of, list_of(message.get("toolCalls"))):
        yield tool_call(call)
        yield from _parts(call.get("result"), Kind.TOOL_RESULT)


def _parts(content: object, speaker: Kind) -> Iterator[Entry]:
    for part in list_of(content):
        block = object_of(part)
        if "functionCall" in block:
            yield tool_call(object_of(block["functionCall"]))
        elif answer := object_of(block.get("functionResponse")):
            for entry in tool_result({**answer, **object_of(answer.get("response"))}):
                yield replace(entry, typed=_answers(entry.name, entry.text))
        else:
            yield from without_injected(read_content(part, speaker), _INJECTED)


def _growth(message: str, text: str, reading: Reading) -> str:
    """The part of a reply that its previous row did not have."""
    length, known = reading.repeats.get(message, ("0", ""))
    reading.repeats = {message: [str(len(text)), str(digest(text))]} if message else {}
    return text[int(length) :] if str(digest(text[: int(length)])) == known else text


def _answers(tool: str, result: str) -> str:
    """The answers to Gemini CLI's questions, or the feedback on its plan."""
    if tool == "exit_plan_mode" and (found := _PLAN_FEEDBACK.match(result)):
        return found[1]
    if tool != "ask_user":
        return ""
    try:
        return "\n".join(msgspec.json.decode(result, type=_Answers).answers.values())
    except msgspec.DecodeError:
        return ""


def archived_words(entry: Entry) -> str:
    """The person's words in an entry that 0.1.0 archived as detail, or nothing."""
    return _answers(entry.name, entry.text) if entry.kind is Kind.TOOL_RESULT else ""
