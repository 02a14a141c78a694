"""Breaks a message into lines that fit a narrow terminal, in English and Japanese."""

import re
import unicodedata

_WIDE = "\u2e80-\ua4cf\uf900-\ufaff\uff01-\uff60"
_OPENING, _CLOSING = "\uff08「『", "、。」』ー\uff09\uff01\uff1f"
_DETACH_KEYS = r"(?:(?:Ctrl|Alt)-\S+ )+(?:\S )?d\b"
# What stays on one line: a path, a word, a command, or a Japanese character with its marks.
_PIECE = re.compile(
    rf" *[{_OPENING}]*"
    rf"(?:~?/[^ 、。\uff09]+|[{_WIDE}]|(?:`[^`]*`|{_DETACH_KEYS}|[^ {_WIDE}])+)"
    rf"[{_CLOSING}]*"
)


def wrap(text: str, columns: int) -> str:
    """A piece that is wider than the line, such as a path, is left whole."""
    lines = []
    for paragraph in text.split("\n"):
        line = ""
        for piece in _PIECE.findall(paragraph):
            if line and _width(line + piece) > columns:
                lines.append(line)
                line = piece.lstrip(" ")
            else:
                line += piece
        lines.append(line)
    return "\n".join(lines)


def _width(text: str) -> int:
    return sum(1 + (unicodedata.east_asian_width(char) in "WF") for char in text)
