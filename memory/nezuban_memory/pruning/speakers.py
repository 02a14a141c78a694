"""Find where each message of a pasted conversation begins."""

import bisect
import re
from collections.abc import Iterator

_COLOUR = r"\x1b\[[\d;]*m"
_PERSON = "user|you|human|person|me|prompt|ユーザー?|あなた|私|自分"
_AGENT = (
    "claude|assistant|chatgpt|gemini|agent|codex|copilot|cursor|grok|ai|model|response"
    "|アシスタント|エージェント"
)
# With a colon, and the message on the same line or the next.
_LABEL = re.compile(
    rf"^(?:[\s>#\ufeff](?<!\n)|{_COLOUR}){{0,8}}(?:\*\*)?"
    r"(?:user|you|human|claude|assistant|chatgpt|gemini|person|agent"
    r"|ユーザー|あなた|私|アシスタント|エージェント)(?: said)?(?:\*\*)?[ \u3000]?[:：]",
    re.IGNORECASE | re.MULTILINE,
)
# Alone on its line: `## User`, `**Claude**`, `### 🧑 User (10:02)`, `You said`.
_HEADING = re.compile(
    rf"^(?:{_COLOUR}|[^\w\n•●・+-]|_){{0,16}}(?:(?P<person>{_PERSON})|{_AGENT})(?: said)?"
    rf"(?:[^\S\n]{{0,2}}[(（][^\n)）]{{1,40}}[)）])?(?:{_COLOUR}|[^\S\n]|[*_#:：\]】]){{0,200}}$",
    re.IGNORECASE | re.MULTILINE,
)
# As an agent's terminal marks them. A reply's own lines are indented further.
_MARK = re.compile(
    rf"^\ufeff?(?:{_COLOUR}){{0,8}}(?P<indent>[^\S\n]{{0,16}})(?:{_COLOUR}){{0,8}}"
    rf"(?P<sign>[>❯›●⏺✦•])\ufe0f?(?:{_COLOUR}){{0,8}}[^\S\n]{{1,8}}(?=\S)",
    re.MULTILINE,
)
_PROMPT_SIGNS = ">❯›"
_FENCE = re.compile(r"^[ \t]{0,3}```", re.MULTILINE)


def message_starts(text: str) -> list[int]:
    """By labels or by a terminal's marks, whichever come first: the others are then quoted."""
    edges = [found.start() for found in _FENCE.finditer(text)]
    fences = edges[: len(edges) // 2 * 2]
    for code in (fences, []) if fences else ([],):  # the whole paste may stand in a code block
        ways = [starts for starts in (_labels(text, code), _marks(text, code)) if len(starts) > 1]
        if ways:
            return min(ways)
    return _labels(text, fences)


def _outside(pattern: re.Pattern[str], text: str, fences: list[int]) -> Iterator[re.Match[str]]:
    """The matches that are in no code block."""
    return (each for each in pattern.finditer(text) if bisect.bisect(fences, each.start()) % 2 == 0)


def _labels(text: str, fences: list[int]) -> list[int]:
    """A name alone on a line may be any heading, so those count only if both sides have one."""
    labels = [found.start() for found in _outside(_LABEL, text, fences)]
    headings = list(_outside(_HEADING, text, fences))
    if len({bool(found["person"]) for found in headings}) < 2:
        return labels
    return sorted({*labels, *(found.start() for found in headings)})


def _marks(text: str, fences: list[int]) -> list[int]:
    """A `>` alone is a quotation, and a `●` alone a list, so both sides must have a mark."""
    marks = list(_outside(_MARK, text, fences))
    if not any(mark["sign"] == "›" for mark in marks):  # only there does a reply begin with •
        marks = [mark for mark in marks if mark["sign"] != "•"]
    indents = [len(mark["indent"]) for mark in marks if mark["sign"] not in _PROMPT_SIGNS]
    margin = min(indents, default=0) + 1
    marks = [mark for mark in marks if len(mark["indent"]) <= margin]
    if len({mark["sign"] in _PROMPT_SIGNS for mark in marks}) < 2:
        return []
    return [
        mark.start()
        for before, mark in zip([None, *marks], marks, strict=False)
        if not (before and _continues(text, before, mark))
    ]


def _continues(text: str, before: re.Match[str], mark: re.Match[str]) -> bool:
    """A prompt of several lines may have its sign on each."""
    same = before["sign"] == mark["sign"] and mark["sign"] in _PROMPT_SIGNS
    return same and text.count("\n", before.start(), mark.start()) == 1
