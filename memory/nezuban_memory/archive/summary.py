"""L1: a turn in one line, made of its own sentences."""

import re
from collections.abc import Sequence

from nezuban_memory.archive.turns import Message
from nezuban_memory.budget import one_line
from nezuban_memory.transcripts.attached import reference, replace_references

_ASKED = 100
_ANSWERED = 140
_CODE = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)
_SENTENCE_END = re.compile(r"[.!?](?= )|[。！？]")


def summarise(messages: Sequence[Message]) -> str:
    """The opening of the request, and of the last reply, which is where an agent concludes."""
    asked = " / ".join(_request(message) for message in messages if message.role != "agent")
    replies = [message.text[:2000] for message in messages if message.role == "agent"]
    parts = (_opening(asked, _ASKED), _opening(replies[-1], _ANSWERED) if replies else "")
    return " → ".join(parts).strip() if replies else parts[0]


def _request(message: Message) -> str:
    label = "(automatic) " if message.role == "automatic" else ""
    return label + replace_references(message.text[:2000], reference)


def _opening(text: str, length: int) -> str:
    line = one_line(_CODE.sub(" ", text).strip() or text, length)
    if line.endswith("…"):
        whole = max((found.end() for found in _SENTENCE_END.finditer(line)), default=0)
        if whole > length // 2:
            return line[:whole] + " …"
    return line
