"""The fixed prefixes by which nezuban knows its own prompts in a transcript."""

import re

FLUSH_PREFIX = "nezuban (flush): "
BRIEFING_PREFIX = "nezuban (briefing): "
BACKGROUND_PREFIX = "nezuban (background): "
# These two set the agent to work, so their turns are remembered as the others' are not.
ROUTINE_PREFIX = "nezuban (routine {number}, due {due}): "
CARRY_ON_PREFIX = "nezuban (carry on): "

# An agent may wrap a long paste in a tag before it stores the prompt.
_MARK = r"\s*(?:<[^<>]{1,200}>\s*){0,2}nezuban \("
_OURS = re.compile(_MARK + r"(?:flush|briefing|background)\):")
_AUTOMATIC = re.compile(_MARK + r"(?:routine \d{1,18}, due [^()\n]{1,60}|carry on)\):")


def is_ours(text: str) -> bool:
    return _OURS.match(text) is not None


def is_automatic(text: str) -> bool:
    return _AUTOMATIC.match(text) is not None


def without_automatic_mark(text: str) -> str:
    found = _AUTOMATIC.match(text)
    return text[found.end() :].lstrip() if found else text
