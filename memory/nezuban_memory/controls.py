"""Keeps remembered text from steering the terminal that it is shown in, or typed into."""

import re

_CONTROL = re.compile(
    r"\x1b\[[0-?]*[ -/]*[@-~]"  # colours and movements
    r"|\x1b\][^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\)"  # titles and links
    r"|\x1b[()][0-9A-Z]"  # character sets, as in `tput sgr0`
    r"|[\x00-\x08\x0b-\x1f\x7f-\x9f]"
)


def without_controls(text: str) -> str:
    return _CONTROL.sub("", text)
