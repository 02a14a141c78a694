"""Cuts a text into pastes that an agent leaves as they are.

An agent looks at each paste as a whole. It folds a long one into a chip, and attaches one that
names an image or, in Gemini CLI, any file. Two pastes that spell the same text are only text.
"""

import re
from itertools import accumulate, groupby, pairwise

from nezuban_supervisor.screen.box import Box
from nezuban_supervisor.screen.matching import shows

ORDINARY_LINES = 100
ORDINARY_LENGTH = 9000  # Claude Code folds a box of 10,000, however it was filled
# Claude Code folds a paste of more than 800 UTF-16 units or 3 lines.
_SHORT_LENGTH = 390
_THREE_LINES = re.compile(r"(?:.*\n){0,2}.*")
_IMAGE_CHIP = re.compile(r"\[Image #\d+\]")  # each is a paste of its own
_IMAGE_END = re.compile(
    r"(?i)\.(?=(?:png|jpe?g|gif|webp|bmp|tiff?|heic|avif|ico)['\"]?(?:[ \t]*$| +['\"]?[/~]))",
    re.MULTILINE,
)


def pastes_of(text: str, *, unfolded: bool) -> list[str]:
    """With `unfolded`, a text of ordinary length goes in pieces too short for a chip."""
    if not unfolded:
        return _unlike_paths(text)
    if len(text) <= ORDINARY_LENGTH and text.count("\n") <= ORDINARY_LINES:
        return short_pastes(text)
    # A chip ends with a line, since Claude Code tells the model where each one begins and ends.
    pieces: list[str] = []
    lines = re.findall(r".*\n|.+", text)
    for names_image, group in groupby(lines, lambda line: bool(_IMAGE_END.search(line))):
        stretch = "".join(group)
        pieces += short_pastes(stretch) if names_image else [stretch]
    return pieces


def short_pastes(text: str) -> list[str]:
    pieces, start = [], 0
    while start < len(text):
        short = _THREE_LINES.findall(text[start : start + _SHORT_LENGTH])[0]
        if start + len(short) < len(text):  # a survey takes a digit that the box ends in
            short = short.rstrip("0123456789") or short
        pieces += _unlike_paths(short)
        start += len(short)
    return pieces


def is_paste_of(box: Box, text: str) -> bool:
    """Whether the box holds the text, or as much of it as went before the pasting was cut short."""
    if not box.text.strip():
        return False
    starts = list(accumulate(pastes_of(text, unfolded=True)))
    starts += [text[: chip.start()] for chip in _IMAGE_CHIP.finditer(text)]
    return shows(box, text) or any(shows(box, start) for start in starts)


def _unlike_paths(text: str) -> list[str]:
    cuts = {match.end() for match in _IMAGE_END.finditer(text)}
    if len(text) < 1000 and re.match(r"\s*['\"\\]{0,2}[/~.]", text):
        cuts |= {text.rfind("/") + 1, text.rfind(".") + 1} - {1, 2}
    return [text[start:stop] for start, stop in pairwise(sorted({0, *cuts, len(text)}))]
