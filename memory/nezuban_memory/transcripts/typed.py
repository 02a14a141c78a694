"""Finds what the person typed inside the text that an agent, or nezuban, has put around a message.

It needs only the message's text, so it also serves for entries that are already archived.
"""

import re

from nezuban_memory.transcripts.attached import with_plain_paths
from nezuban_memory.transcripts.escapes import without_escapes

_PASTE = re.compile(
    r'^<pasted_content id="([\w-]{1,40})">\n?(.*?)(?:(</pasted_content(?: id="\1")?>)|\Z)',
    re.DOTALL | re.MULTILINE,
)
_FROM_A_CHANNEL = re.compile(r'\s*(?:A message arrived from [^\n]{1,200}\n+)?<channel source="')
_CHANNEL = re.compile(
    r'<channel(?: [\w-]{1,80}="[^"]{0,2000}"){1,40} ?>(.*?)(?:</channel>|\Z)', re.DOTALL
)
_GOAL = re.compile(
    r'<codex_internal_context source="user_goal">\nUser set the goal: "(.*)"\n'
    r"User set goal status: .{1,40}\n</codex_internal_context>",
    re.DOTALL,
)


def as_typed(message: str, agent: str, folder: str, *, first_release: bool = False) -> str:
    """A message of the person's without an agent's tags, and without nezuban's backslashes."""
    if goal := _GOAL.fullmatch(message):
        return f"/goal {goal[1]}"
    words = channel_words(message) if message.rstrip().endswith("</channel>") else ""
    words = words or without_escapes(
        with_plain_paths(without_paste_tags(message)), agent, folder, first_release=first_release
    )
    return words if words.strip() else message


def without_paste_tags(message: str) -> str:
    """Claude Code 2.1 sets a long paste apart with tags and blank lines."""
    pieces, start = [], 0
    for paste in _PASTE.finditer(message):
        if paste[3]:
            pasted = paste[2].removesuffix("\n").replace("<\\/pasted_content", "</pasted_content")
            pieces += [message[start : paste.start()].strip("\n"), pasted]
            start = paste.end()
    return "\n".join(filter(None, [*pieces, message[start:].strip("\n")])) if start else message


def channel_words(text: str) -> str:
    """What came to Claude Code through a channel, such as Telegram, or nothing."""
    messages = _CHANNEL.findall(text) if _FROM_A_CHANNEL.match(text) else []
    return "\n\n".join(each.strip("\n") for each in messages).replace("<\\/channel", "</channel")
