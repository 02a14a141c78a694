"""Reads what is new in a request to the model: the person's words, and any attached file."""

import json
from dataclasses import dataclass

from benchmarks.messages import FILE_CONTENT

# Text that an agent or a hook adds to a turn, in a part of its own.
BACKGROUND = ("<system-reminder>", "<environment_context>", "<hook_context>", "<session_context>")
MEDIA_TYPES = {"image", "document", "input_image", "input_file"}
MEDIA_KEYS = {"inlineData", "fileData"}


@dataclass(frozen=True)
class Turn:
    text: str
    attached: bool = False


def turn_of(body: dict) -> Turn:
    """For a request to the Anthropic, OpenAI or Gemini API."""
    items = body.get("messages") or body.get("input") or body["contents"]
    replies = [n for n, item in enumerate(items) if item.get("role") in {"assistant", "model"}]
    new = items[max(replies, default=-1) + 1 :]
    parts = [part for item in new if item.get("role") == "user" for part in _parts(item)]
    texts = [part["text"] for part in parts if "text" in part]
    # Gemini CLI opens a session with the names of all the files in its folder.
    every = [part for item in new for part in _parts(item)]
    added = [part for part in every if not part.get("text", "").startswith("<session_context>")]
    return Turn(
        "\n".join(text for text in texts if not text.lstrip().startswith(BACKGROUND)),
        FILE_CONTENT in json.dumps(added)
        or any(part.get("type") in MEDIA_TYPES or part.keys() & MEDIA_KEYS for part in parts),
    )


def _parts(item: dict) -> list[dict]:
    content = item.get("content") or item.get("parts") or []
    return [{"text": content}] if isinstance(content, str) else content
