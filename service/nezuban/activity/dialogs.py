"""Says which dialog is open, and which of the things that the agent has asked for it is about."""

import hashlib
from collections.abc import Iterable, Sequence
from pathlib import PurePath

from msgspec import Struct
from msgspec.structs import replace

from nezuban.activity.account import Activity
from nezuban_memory.masking import mask
from nezuban_supervisor.drivers.asks import Ask, AskKind
from nezuban_supervisor.drivers.signals import Signals
from nezuban_supervisor.screen.matching import squeeze
from nezuban_supervisor.screen.menu import Menu

_GIST = 500


class Dialog(Struct, frozen=True):
    """`id` stays while it is open, and differs for a later one that looks the same."""

    id: str
    menu: Menu
    ask: Ask | None

    @property
    def gist(self) -> str:
        """The command or the question itself, masked and on one line."""
        text = self.ask.text if self.ask else "\n".join(self.menu.body)
        return " ".join(mask(text[: 20 * _GIST]).split())[:_GIST]


def dialog_of(run: str, activity: Activity, signals: Signals, menu: Menu) -> Dialog:
    """A signal may come after its dialog is drawn, so the id takes from one only what it must."""
    ask = ask_shown(menu, signals.asks)
    repeats = sum(each.text == ask.text for each in signals.asks) - 1 if ask else 0
    unseen = ask.text if ask and menu.cut else ""
    return Dialog(token(run, activity.dialogs, menu.outline, repeats, unseen), menu, ask)


def token(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def ask_shown(menu: Menu, asks: Sequence[Ask]) -> Ask | None:
    """Several may wait at once. In doubt it is none, and the screen speaks for itself."""
    rows = [row for row in (squeeze(row.strip().removeprefix("$ ")) for row in menu.body) if row]
    fitting = [ask for ask in asks if _fits(ask, rows, cut=menu.cut)]
    if whole := [ask for ask in fitting if _stands_in(rows, squeeze(ask.text))]:
        longest = max(reversed(whole), key=lambda ask: len(ask.text))
        if all(squeeze(ask.text) in squeeze(longest.text) for ask in fitting):
            fitting = [ask for ask in fitting if ask.text == longest.text]
    alike = {replace(ask, reason="", at=0) for ask in fitting}
    return fitting[-1] if len(alike) == 1 else None


def _fits(ask: Ask, rows: Sequence[str], *, cut: bool) -> bool:
    text = squeeze(ask.text)
    if ask.kind is AskKind.EDIT:  # its question ends with the file's name
        return "".join(rows[-3:]).endswith(f"{squeeze(PurePath(ask.text).name)}?")
    if ask.kind is AskKind.PLAN:  # it is drawn as Markdown
        return _mostly_in(map(_letters, rows), _letters(text), spare=3)
    return _stands_in(rows, text) or (cut and _mostly_in(rows, text, spare=0))


def _stands_in(rows: Sequence[str], text: str) -> bool:
    """Whether some rows in a run hold this text and nothing else."""
    for first in range(len(rows)):
        rest = text
        for row in rows[first:]:
            if not rest.startswith(row):
                break
            if not (rest := rest.removeprefix(row)):
                return True
    return False


def _mostly_in(rows: Iterable[str], text: str, *, spare: int) -> bool:
    found = [row in text for row in rows if row]
    return any(found) and 2 * sum(found) > len(found) - spare


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text))
