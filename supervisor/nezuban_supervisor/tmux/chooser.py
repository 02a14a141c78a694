"""Answering a dialog, looking before each key that it is still the same one."""

import time
from collections.abc import Callable, Collection

from nezuban_supervisor.polling import poll
from nezuban_supervisor.screen.matching import outline
from nezuban_supervisor.screen.menu import Menu, Role, Row
from nezuban_supervisor.tmux.pane import Pane

_PATIENCE = 5.0  # for one key to show
_QUICK = 2.5
_MOST_MOVES = 30
_TAIL = 20  # of a typed answer, which is what a field that scrolls still shows


class ChoiceError(Exception):
    """The dialog is no longer the one that was to be answered, or did not respond to a key."""


class Chooser:
    """`read` gives the dialog as it now stands, or None if it has gone or another has come."""

    def __init__(self, pane: Pane, read: Callable[[], Menu | None]) -> None:
        self._pane = pane
        self._read = read

    def choose(self, row: Row) -> None:
        self._move_to(row)
        self._close_with("Enter")

    def dismiss(self) -> None:
        self._close_with("Escape")

    def write(self, row: Row, text: str) -> None:
        self._type_into(row, text)
        if self._closes_with("Enter", _QUICK):
            return
        # Our words in it show that this is still the same dialog.
        if row.number > 1 and (menu := self._read()) and _shows(menu, text):
            self._leave(row)
            self.choose(row)
        elif not poll(lambda: self._read() is None, _PATIENCE):
            raise ChoiceError

    def tick(self, wanted: Collection[int], text: str) -> None:
        """Leave the rows with these numbers ticked and no others, and hand them in."""
        for row in self._menu().rows:
            if row.role is Role.FREE and text:
                self._type_into(row, text)
                # Claude Code 2.0 ticks a paste, but hands in only words that Enter has ticked.
                if "Enter to select" in self._menu().foot:
                    self._leave(row)
                    self._toggle(row)
                if not _tick(self._menu()):
                    self._toggle(row)
            elif row.role is not Role.FREE and row.ticked not in {None, row.number in wanted}:
                self._toggle(row)
        self._walk("Down", lambda row: row.role is Role.DONE)
        self._close_with("Enter")

    def _toggle(self, row: Row) -> None:
        self._move_to(row)
        old = _tick(self._menu())
        self._press("Enter", shown=lambda menu: _tick(menu) not in {None, old})

    def _leave(self, row: Row) -> None:
        """Claude Code 2.0 takes no Enter after a paste until the field has been left."""
        self._press("Up", shown=lambda menu: _has_left(menu, row))

    def _type_into(self, row: Row, text: str) -> None:
        self._move_to(row)
        before = self._menu()
        if not self._pane.paste(text):
            raise ChoiceError
        self._await(lambda menu: menu != before and _shows(menu, text))
        time.sleep(0.3)  # an Enter that closely follows a paste may be taken for a part of it

    def _move_to(self, wanted: Row) -> None:
        rows = self._menu().rows
        places = [place for place, row in enumerate(rows) if row.marked or _same(row, wanted)]
        key = "Down" if places and rows[places[0]].marked else "Up"
        self._walk(key, lambda row: _same(row, wanted))

    def _walk(self, key: str, is_goal: Callable[[Row], bool]) -> None:
        for _ in range(_MOST_MOVES):
            at = self._menu().marked
            if at is None:
                break
            if is_goal(at):
                return
            self._press(key, shown=lambda menu, old=at: _has_left(menu, old))
        raise ChoiceError

    def _press(self, key: str, shown: Callable[..., bool]) -> None:
        self._menu()
        if not self._pane.press(key):
            raise ChoiceError
        self._await(shown)

    def _close_with(self, key: str) -> None:
        """The key is pressed once: the dialog that then stands may be the next, and look alike."""
        if not self._closes_with(key, _PATIENCE):
            raise ChoiceError

    def _closes_with(self, key: str, seconds: float) -> bool:
        self._menu()
        return self._pane.press(key) and poll(lambda: self._read() is None, seconds)

    def _await(self, shown: Callable[[Menu], bool]) -> None:
        if not poll(lambda: (menu := self._read()) and shown(menu), _PATIENCE):
            raise ChoiceError

    def _menu(self) -> Menu:
        if menu := poll(self._read, 0.3):  # a look may fall in the middle of a redraw
            return menu
        raise ChoiceError


def _same(row: Row, other: Row) -> bool:
    """A row that takes words shows them in place of its label, so a number counts first."""
    return row.number == other.number and (bool(row.number) or row.label == other.label)


def _has_left(menu: Menu, old: Row) -> bool:
    return menu.marked is not None and not _same(menu.marked, old)


def _tick(menu: Menu) -> bool | None:
    return menu.marked.ticked if menu.marked else None


def _shows(menu: Menu, text: str) -> bool:
    row = menu.marked
    seen = f"{row.label}{row.note}{menu.foot}" if row else ""
    return outline(text)[-_TAIL:] in outline(seen) or "[Pasted" in seen
