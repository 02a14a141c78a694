"""Whether words arrived unchanged, and which of the few allowed differences they show."""

import re
import unicodedata
from enum import StrEnum

COMMAND = re.compile(r"[/!#$&?]|(exit|quit|:w?q!?)\Z", re.IGNORECASE)
WRAPPER = re.compile(
    r'<pasted_content id="[^"\n]*">\n?(.*?)\n?</pasted_content(?: id="[^"\n]*")?>', re.DOTALL
)
_MAY_DIFFER = re.compile(r"(@|(?<! ) *\t[ \t]*)")
_WIDEST_TAB = 8
# The last range chooses a kanji's glyph. None of them makes one emoji into another.
_INVISIBLE = re.compile(
    "[\u00ad\u200b\u200c\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff\U000e0100-\U000e01ef]"
)


class Forgiven(StrEnum):
    ENDS = "whitespace at the ends"
    COMMAND = "a backslash before a command"
    MENTION = "a backslash before an @"
    TABS = "tabs turned into spaces"
    NORMALISED = "Unicode normalisation"
    INVISIBLE = "invisible characters that the agent dropped"
    WRAPPER = "the agent's paste wrapper"


def differences(sent: str, arrived: str) -> frozenset[Forgiven] | None:
    """Empty if the two are equal, and None if the words were changed."""
    found = set()
    if arrived != sent and (wrapped := WRAPPER.fullmatch(arrived.strip())):
        found.add(Forgiven.WRAPPER)
        arrived = wrapped[1]
    if _INVISIBLE.search(sent) and not _INVISIBLE.search(arrived):
        found.add(Forgiven.INVISIBLE)
        sent = _INVISIBLE.sub("", sent)
    if _ends(sent) != _ends(arrived):
        found.add(Forgiven.ENDS)
    sent, arrived = sent.strip(), arrived.strip()
    if COMMAND.match(sent) and arrived.startswith("\\"):
        found.add(Forgiven.COMMAND)
        arrived = arrived[1:]
    for form in (sent, unicodedata.normalize("NFC", sent), unicodedata.normalize("NFD", sent)):
        if (inner := _inner_differences(form, arrived)) is not None:
            return frozenset(found | inner | ({Forgiven.NORMALISED} if form != sent else set()))
    return None


def _ends(text: str) -> tuple[str, str]:
    return text[: len(text) - len(text.lstrip())], text[len(text.rstrip()) :]


def _inner_differences(sent: str, arrived: str) -> set[Forgiven] | None:
    found, at = set(), 0
    for piece in _MAY_DIFFER.split(sent):
        if arrived.startswith(piece, at):
            at += len(piece)
        elif piece == "@" and arrived.startswith("\\@", at):
            found.add(Forgiven.MENTION)
            at += 2
        elif "\t" in piece:
            most = len(piece) + (_WIDEST_TAB - 1) * piece.count("\t")
            if not (spaces := re.compile(f" {{{len(piece)},{most}}}").match(arrived, at)):
                return None
            found.add(Forgiven.TABS)
            at = spaces.end()
        else:
            return None
    return found if at == len(arrived) else None
