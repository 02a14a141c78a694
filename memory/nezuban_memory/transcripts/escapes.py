r"""Take off what a driver's `disarm` adds so that an agent takes a message as words.

A transcript does not say who typed a backslash. One counts as nezuban's only where that agent's
driver would put it, so `f(\@list)` and `\$HOME` stay as they are.
"""

import os
import re
from functools import cache

from nezuban_common.agents.description import Transcripts
from nezuban_common.agents.known import describe_agent

_INVISIBLE = (
    r"\u00ad\u034f\u061c\u115f\u1160\u180e\u200b-\u200f\u202a-\u202e\u2060-\u206f\u3164"
    r"\ufe00-\ufe0f\ufeff\uffa0\U000e0001-\U000e007f"
)
_GAP = rf"[\s{_INVISIBLE}]*"
_AT_A_WORDS_START = re.compile(rf"(?<![^\s。、？！])([{_INVISIBLE}]{{0,8}})\\@(?=(\S{{1,1000}}))")
_AT_ANYWHERE = re.compile(r"(?<!\\)(?<!\b[A-Za-z]:)\\@(?=[^\s,;!?()\[\]{}'`])")
_IDENTIFIER = re.compile(r"([\w$@]*)(?:[{(\[].*|[,.;:!?)\]}]*)", re.ASCII)


def without_escapes(message: str, agent: str, folder: str, *, first_release: bool = False) -> str:
    """`folder` is where the agent worked. Release 0.1.0 escaped an @ alike for every agent."""
    escaped_command, escapes_any_at = _escaping(agent)
    if escaped_command.match(message):
        message = message[1:]
    if escapes_any_at and not first_release:
        message = _AT_ANYWHERE.sub("@", message)
    else:
        message = _AT_A_WORDS_START.sub(
            lambda at: at[0] if _is_code(at[2], folder) else f"{at[1]}@", message
        )
    return _without_closing_space(message)


@cache
def _escaping(name: str) -> tuple[re.Pattern[str], bool]:
    """The pattern of a command that the agent's driver has escaped, and its `escapes_any_at`."""
    agent = describe_agent(name)
    transcripts = agent.transcripts or Transcripts(reader="")
    signs = map(re.escape, transcripts.escaped_signs)
    words = (rf"{re.escape(word)}{_GAP}\Z" for word in agent.command_words)
    commands = "|".join([*signs, *words])
    return re.compile(rf"\\{_GAP}(?:{commands})", re.IGNORECASE), transcripts.escapes_any_at


def _is_code(mention: str, folder: str) -> bool:
    """A bare name, as in Perl or TeX, that is no file's. What looks like a path may be gone."""
    bare = _IDENTIFIER.fullmatch(mention)
    if bare is None:
        return False
    path = f"{folder}/{bare[1] or mention}"
    return not (folder and os.path.exists(path))  # noqa: PTH110 - never raises


def _without_closing_space(message: str) -> str:
    """It follows a last word for which the agent would open a menu, or that it takes for a key."""
    words = message.removesuffix(" ")
    if words == message or not words[-1:].strip():
        return message
    is_key = len(words) == 1 or words[-1].isdigit()
    return words if is_key or re.search(r"[@:$/#\\]", words.rsplit(maxsplit=1)[-1]) else message
