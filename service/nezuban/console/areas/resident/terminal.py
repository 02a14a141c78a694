"""A captured screen as rows of classed text, since the content policy allows no inline style."""

import re
from functools import lru_cache
from typing import NamedTuple

from rich.color import ColorSystem
from rich.console import Console
from rich.segment import Segment
from rich.text import Text

_CONSOLE = Console(width=10_000)
_RULE = re.compile(r"[ │╭╰╹]*[─━═▔▁▀▄╌]{20,}[ │╮╯]*")
_HUES = ("", "red", "green", "yellow", "blue", "magenta", "cyan", "")


class Row(NamedTuple):
    """A `rule` is a drawn line and nothing else, which a narrow screen clips and does not wrap."""

    spans: list[tuple[str, str]]
    rule: bool


@lru_cache(maxsize=8)
def rows_of(raw: str) -> list[Row]:
    """Blank rows count once, so that a mostly empty screen fits a phone."""
    rows: list[Row] = []
    for line in Text.from_ansi(raw).split():
        line.rstrip()
        if line.plain or (rows and rows[-1].spans):
            spans = [(_classes(part), part.text) for part in line.render(_CONSOLE) if part.text]
            rows.append(Row(spans, _RULE.fullmatch(line.plain) is not None))
    return rows[:-1] if rows and not rows[-1].spans else rows


def _classes(part: Segment) -> str:
    style = part.style
    if style is None:
        return ""
    number = style.color.downgrade(ColorSystem.STANDARD).number if style.color else None
    shaded = style.bgcolor is not None and not style.bgcolor.is_default
    marks = {"bold": style.bold, "dim": style.dim, "reverse": style.reverse, "shaded": shaded}
    return " ".join([_HUES[(number or 0) % 8], *(name for name, on in marks.items() if on)]).strip()
