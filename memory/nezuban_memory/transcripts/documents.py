"""Turn a session that was saved as one JSON document into JSON Lines.

Gemini CLI's older `session-*.json` is such a document. The lines are those that Gemini CLI itself
writes when it migrates one: the session's fields, then each of its `messages`.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress

_MESSAGES = re.compile(r'"messages"\s*:\s*\[')
_GAP = re.compile(r"[\s,]*")
_DECODER = json.JSONDecoder(strict=False)
_UNREADABLE = b"...\n"  # stands for the rest of a damaged document, and counts as a bad line


def as_lines(text: str) -> bytes | None:
    """None if the text is no such document. Of a damaged one, the messages before the damage."""
    try:
        document, ending = _DECODER.decode(text), b""
    except (ValueError, RecursionError):
        document, ending = _intact_part(text), _UNREADABLE
    match document:
        case {"sessionId": str(), "messages": list(messages), **fields}:
            rows = [{"sessionId": document["sessionId"], **fields}, *messages]
            return b"".join(f"{json.dumps(row)}\n".encode() for row in rows) + ending
    return None


def _intact_part(text: str) -> object:
    with suppress(ValueError, RecursionError):
        if found := _MESSAGES.search(text):
            document = _DECODER.decode(text[: found.end()] + "]}")
            return {**document, "messages": list(_values(text, found.end()))}
    return None


def _values(text: str, end: int) -> Iterator[object]:
    with suppress(ValueError, RecursionError):
        while gap := _GAP.match(text, end):
            value, end = _DECODER.raw_decode(text, gap.end())
            yield value
