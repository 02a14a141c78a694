"""Codex's rollout: $CODEX_HOME/sessions/Y/M/D/rollout-*.jsonl."""

from collections.abc import Iterator

import msgspec
from msgspec.structs import replace

from nezuban_memory.transcripts.codex_forks import follow, turn_key
from nezuban_memory.transcripts.content import (
    count_of,
    dumped,
    first,
    object_of,
    read_content,
    text_of,
    thinking,
    tool_call,
    tool_result,
    without_injected,
)
from nezuban_memory.transcripts.records import Entry, Kind, Reading, Row, digest

_ENVELOPES = frozenset({"session_meta", "response_item", "event_msg", "turn_context", "compacted"})
_INJECTED = frozenset(
    {
        "environment_context",
        "user_instructions",
        "turn_aborted",
        "user_shell_command",
        "subagent_notification",
        "skill",
        "image",
    }
)
_POSING = ("# AGENTS.md instructions", "</image>")
_SPEAKERS = {
    "user": Kind.PERSON,
    "user_message": Kind.PERSON,
    "UserMessage": Kind.PERSON,
    "assistant": Kind.AGENT,
    "agent_message": Kind.AGENT,
    "AgentMessage": Kind.AGENT,
}
_REMEMBERED = 8


class _Answer(msgspec.Struct, forbid_unknown_fields=True):
    answers: list[str]


class _Answers(msgspec.Struct, forbid_unknown_fields=True):
    answers: dict[str, _Answer]


def recognises(row: Row) -> bool:
    kind = text_of(row.get("type"))
    if "payload" in row:
        return kind in _ENVELOPES
    # Early rollouts have bare items, without an envelope.
    return "role" in row and (kind == "message" or "created_at" in row)


def read_row(row: Row, reading: Reading) -> Iterator[Entry]:
    envelope = text_of(row.get("type")) if "payload" in row else "response_item"
    payload = object_of(row.get("payload", row))
    follow(row, reading)
    reading.model = text_of(payload.get("model")) or reading.model
    if envelope == "session_meta" and not reading.begun:  # later ones are a fork's ancestors
        reading.begun = True
        reading.session = text_of(first(payload, "id", "session_id")) or reading.session
        reading.cwd = text_of(payload.get("cwd"))
        reading.subagent = "subagent" in object_of(payload.get("source"))
    elif envelope == "response_item":
        yield from _item(payload, reading)
    elif envelope == "event_msg":
        yield from _event(payload, reading)
    elif envelope == "compacted":
        yield Entry(Kind.SYSTEM, text_of(payload.get("message")), envelope)


def _item(item: Row, reading: Reading) -> Iterator[Entry]:
    kind = text_of(item.get("type"))
    if kind in {"message", "agent_message", ""}:
        speaker = _SPEAKERS.get(text_of(item.get("role")), Kind.SYSTEM)
        yield from _message(first(item, "content", "message"), speaker, "item", reading)
    elif kind == "reasoning":
        yield thinking(item)
    elif kind.endswith("_call"):
        yield tool_call(item)
    elif kind.endswith(("_output", "_result")):
        yield from (replace(each, typed=_answers(each.text)) for each in tool_result(item))


def _event(event: Row, reading: Reading) -> Iterator[Entry]:
    kind = text_of(event.get("type"))
    info = object_of(event.get("info")) or event
    tokens = count_of(object_of(info.get("last_token_usage")).get("total_tokens"))
    reading.context_tokens = tokens or reading.context_tokens
    reading.context_window = count_of(info.get("model_context_window")) or reading.context_window
    item = object_of(event.get("item"))
    if kind in _SPEAKERS:
        yield from _message(event.get("message"), _SPEAKERS[kind], kind, reading)
    elif kind == "item_completed" and (speaker := _SPEAKERS.get(text_of(item.get("type")))):
        yield from _message(item.get("content"), speaker, kind, reading)
    elif kind == "task_complete":
        if not any(key.startswith(Kind.AGENT) for key in reading.repeats):
            yield Entry(Kind.AGENT, text_of(event.get("last_agent_message")))
        yield Entry(Kind.SYSTEM, dumped(event.get("error")), "error")
        reading.repeats = {}
    elif kind == "error":
        yield Entry(Kind.SYSTEM, text_of(event.get("message")), kind)


def _message(content: object, speaker: Kind, channel: str, reading: Reading) -> Iterator[Entry]:
    words = []
    for entry in without_injected(read_content(content, speaker), _INJECTED):
        if entry.kind is Kind.PERSON and entry.text.startswith(_POSING):
            yield Entry(Kind.SYSTEM, entry.text)
        elif entry.kind is speaker is not Kind.SYSTEM:
            words.append(entry.text)
        elif channel == "item":
            yield entry
    text = "\n".join(filter(None, words))
    if text.strip() and not _is_copy(text, speaker, channel, reading):
        key = turn_key(text, reading) if speaker is Kind.PERSON else None
        yield Entry(speaker, text, turn_key=key)


def _is_copy(text: str, speaker: Kind, channel: str, reading: Reading) -> bool:
    """A message is recorded once on each of several channels. Twice on one, it was said twice."""
    key = f"{speaker}:{digest(''.join(text.split()))}"
    channels = reading.repeats.get(key)
    if channels and channel not in channels:
        channels.append(channel)
        return True
    run = [pair for pair in reading.repeats.items() if pair[0].startswith(speaker)]
    reading.repeats = {**dict(run[-_REMEMBERED:]), key: [channel]}
    return False


def _answers(result: str) -> str:
    """The answers to Codex's questions, and the notes typed beside them."""
    try:
        questions = msgspec.json.decode(result, type=_Answers).answers.values()
    except msgspec.DecodeError:
        return ""
    answers = (answer for question in questions for answer in question.answers)
    return "\n".join(
        each.removeprefix("user_note: ") for each in answers if each != "None of the above"
    )


def archived_words(entry: Entry) -> str:
    """The person's words in an entry that 0.1.0 archived as detail, or nothing."""
    return _answers(entry.text) if entry.kind is Kind.TOOL_RESULT else ""
