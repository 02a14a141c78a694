"""Pieces that several formats share: loosely typed fields, content blocks and injected tags."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime

import msgspec

from nezuban_memory.transcripts.records import Entry, Kind, Row

_TAG = re.compile(r"\s*<([A-Za-z][\w -]{1,40}?)(?: \w+=[^<>]{0,300})?>")
_LATEST = 32_503_680_000  # the year 3000


def text_of(value: object) -> str:
    return value if isinstance(value, str) else ""


def object_of(value: object) -> Row:
    return value if isinstance(value, dict) else {}


def list_of(value: object) -> list[object]:
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


def count_of(value: object) -> int:
    return value if type(value) is int and 0 < value < 2**40 else 0


def time_of(value: object) -> float | None:
    """Seconds since 1970, from ISO 8601 or from a count of seconds or milliseconds."""
    try:
        if isinstance(value, str):
            moment = datetime.fromisoformat(value)
            value = (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
        elif isinstance(value, int | float) and value > _LATEST:
            value /= 1000
    except (ValueError, OverflowError):
        return None
    return float(value) if isinstance(value, int | float) and 0 < value < _LATEST else None


def dumped(value: object) -> str:
    if value is None:
        return ""
    try:
        return value if isinstance(value, str) else msgspec.json.encode(value).decode()
    except RecursionError:  # it was parsed where the stack was shallower
        return "(nested too deeply to be kept; see the transcript)"


def first(row: Row, *keys: str) -> object:
    return next((row[key] for key in keys if row.get(key) is not None), None)


def tool_call(block: Row) -> Entry:
    function = object_of(block.get("function"))
    arguments = first(block, "input", "arguments", "args", "action") or function.get("arguments")
    name = text_of(block.get("name") or function.get("name") or block.get("type"))
    return Entry(Kind.TOOL_CALL, dumped(arguments) or "{}", name, _call_id(block))


def tool_result(block: Row) -> Iterator[Entry]:
    texts = []
    for part in list_of(first(block, "content", "output", "result", "response", "tools")):
        if _is_image(object_of(part)):
            yield _image(object_of(part))
        else:
            texts.append(text_of(object_of(part).get("text")) or dumped(part))
    name, failed = text_of(block.get("name")), bool(first(block, "is_error", "error"))
    yield Entry(Kind.TOOL_RESULT, "\n".join(texts), name, _call_id(block), failed=failed)


def thinking(block: Row) -> Entry:
    parts = [*list_of(first(block, "thinking", "text", "summary")), *list_of(block.get("content"))]
    texts = (text_of(part) or text_of(object_of(part).get("text")) for part in parts)
    return Entry(Kind.THINKING, "\n".join(texts))


def read_content(content: object, speaker: Kind) -> Iterator[Entry]:
    """The entries of a message's content, which is a string, a block, or a list of either."""
    for part in list_of(content):
        block = object_of(part)
        kind = text_of(block.get("type")).replace("-", "_")
        if isinstance(part, str):
            yield Entry(speaker, part)
        elif kind.endswith(("tool_use", "tool_call")):
            yield tool_call(block)
        elif kind.endswith("tool_result"):
            yield from tool_result(block)
        elif kind in {"thinking", "reasoning"} or block.get("thought"):
            yield thinking(block)
        elif _is_image(block):
            yield _image(block)
        elif isinstance(block.get("text"), str):
            yield Entry(speaker, block["text"])
        elif block and "encrypted" not in kind and "redacted" not in kind:
            yield Entry(Kind.SYSTEM, dumped(block), kind)


def without_injected(entries: Iterator[Entry], tags: frozenset[str]) -> Iterator[Entry]:
    """Take out of a person's words the tagged text that the agent's program put around them."""
    for entry in entries:
        if entry.kind is not Kind.PERSON or "<" not in entry.text:
            yield entry
            continue
        text, start = entry.text, 0
        while (found := _TAG.match(text, start)) and found[1] in tags:
            closing = f"</{found[1]}>"
            end = text.find(closing, start)
            end = len(text) if end < 0 else end + len(closing)
            yield Entry(Kind.SYSTEM, text[start:end].strip(), found[1])
            start = end
        words = text[start:].lstrip() if start else text
        tag = words.rstrip().rpartition("</")[2].removesuffix(">")
        if tag in tags and (cut := words.rfind(f"\n<{tag}>")) > 0:
            yield Entry(Kind.SYSTEM, words[cut:].strip(), tag)
            words = words[:cut].rstrip()
        yield Entry(Kind.PERSON, words)


def unwrap_query(entries: Iterator[Entry]) -> Iterator[Entry]:
    """Where a message has <user_query> tags, only what lies between them is the person's."""
    for entry in entries:
        before, opening, rest = entry.text.partition("<user_query>")
        if entry.kind is Kind.PERSON and opening:
            words, closing, after = rest.rpartition("</user_query>")
            yield Entry(Kind.SYSTEM, (before + after if closing else before).strip())
            yield Entry(Kind.PERSON, (words if closing else rest).strip("\n"))
        else:
            yield entry


def _call_id(block: Row) -> str:
    return text_of(first(block, "tool_use_id", "tool_call_id", "call_id", "id"))


def _is_image(block: Row) -> bool:
    return text_of(block.get("type")).endswith(("image", "image_url")) or "inlineData" in block


def _image(block: Row) -> Entry:
    source = object_of(first(block, "source", "inlineData", "image_url")) or block
    if data := text_of(source.get("data")):
        media = text_of(first(source, "media_type", "mimeType"))
        return Entry(Kind.IMAGE, f"data:{media};base64,{data}")
    return Entry(Kind.IMAGE, text_of(first(source, "url", "image_url")) or dumped(block))
