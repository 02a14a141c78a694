"""Says which dialog is open, and which of the things that the agent has asked for it is about."""

import hashlib
from collections.abc import Iterable, Sequence
from pathlib import PurePath

from msgspec import Struct
from msgspec.structs import replace
from wcwidth import wcswidth

from nezuban.activity.account import Activity
from nezuban_memory.masking import mask
from nezuban_supervisor.drivers.asks import Ask, AskKind
from nezuban_supervisor.screen.matching import squeeze
from nezuban_supervisor.screen.menu import Menu

_GIST = 500
_DRAWN_WITHIN = 5.0  # of its signal; an ask whose dialog has not come by then needed none
_AROUND_A_QUESTION = 4  # rows, such as a heading and tabs


class Dialog(Struct, frozen=True):
    """`id` stays while it is open, and differs for a later one that looks the same."""

    id: str
    menu: Menu
    ask: Ask | None

    @property
    def gist(self) -> str:
        """The command or the question itself, masked and on one line."""
        text = mask(self.ask.text[: 20 * _GIST]) if self.ask else _masked(self.menu.body)
        return " ".join(text.split())[:_GIST]


def _masked(rows: Sequence[str]) -> str:
    """A secret may have been wrapped in the middle, which only a full row can be."""
    full = max(map(wcswidth, rows), default=0) - 1
    joined = "".join(row.strip() + "\n" * (wcswidth(row) < full) for row in rows)
    return masked if (masked := mask(joined)) != joined else mask("\n".join(rows))


def dialog_of(run: str, activity: Activity, asks: Sequence[Ask], menu: Menu) -> Dialog:
    """With an ask, the id holds however the screen is scrolled or resized."""
    ask = ask_shown(menu, asks)
    about = (ask.text, ask.at) if ask else menu.outline
    return Dialog(token(run, activity.dialogs, about), menu, ask)


def token(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def still_asked(
    asks: Sequence[Ask], shown_before: Ask | None, dialog: Dialog | None, now: float
) -> list[Ask]:
    """Less those that have been dealt with, so that none is taken for a later dialog's."""
    if dialog is None:
        return [ask for ask in asks if ask != shown_before and now - ask.at < _DRAWN_WITHIN]
    return [ask for ask in asks if ask != shown_before or dialog.ask in {None, ask}]


def ask_shown(menu: Menu, asks: Sequence[Ask]) -> Ask | None:
    """Several may wait at once. In doubt it is none, and the screen speaks for itself."""
    rows = [row for row in map(squeeze, menu.body) if row]
    fitting = [
        ask for ask in asks if _fits(ask, rows, cut=menu.cut) and not _is_quoted(ask, asks, rows)
    ]
    alike = {replace(ask, reason="", at=0) for ask in fitting}
    return fitting[-1] if len(alike) == 1 else None


def _is_quoted(ask: Ask, asks: Sequence[Ask], rows: Sequence[str]) -> bool:
    """What looks like a whole command may be one line of another."""
    text = squeeze(ask.text)
    others = {squeeze(each.text) for each in asks if each.kind is AskKind.COMMAND} - {text}
    is_command = ask.kind is AskKind.COMMAND
    return is_command and _holds_command(rows, text) and any(text in other for other in others)


def _holds_command(rows: Sequence[str], text: str) -> bool:
    return bool(_rows_holding(rows, text) or _rows_holding(rows, f"${text}"))


def _fits(ask: Ask, rows: Sequence[str], *, cut: bool) -> bool:
    text, body = squeeze(ask.text), "".join(rows)
    if squeeze(ask.cue) not in body and not (cut and ask.kind is AskKind.COMMAND):
        return False
    match ask.kind:
        case AskKind.COMMAND:
            return _holds_command(rows, text) or (cut and _mostly_in(rows, text, spare=0))
        case AskKind.EDIT if ask.patch:
            return all(squeeze(PurePath(path).name) in body for path in ask.text.split("\n"))
        case AskKind.EDIT:  # its question ends with the file's name
            return body.endswith(f"{squeeze(PurePath(ask.text).name)}?")
        case AskKind.PLAN:  # it is drawn as Markdown
            return _mostly_in(map(_letters, rows), _letters(text), spare=3)
        case AskKind.QUESTION:
            count = _rows_holding(rows, text)
            return count > 0 and len(rows) - count <= _AROUND_A_QUESTION


def _rows_holding(rows: Sequence[str], text: str) -> int:
    """How many rows in a run hold this text and nothing else; 0 if none do."""
    for first in range(len(rows)):
        rest = text
        for count, row in enumerate(rows[first:], 1):
            if not rest.startswith(row):
                break
            if not (rest := rest.removeprefix(row)):
                return count
    return 0


def _mostly_in(rows: Iterable[str], text: str, *, spare: int) -> bool:
    found = [row in text for row in rows if row]
    return any(found) and 2 * sum(found) > len(found) - spare


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text))
