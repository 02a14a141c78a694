"""Typing into an input box, looking before each key."""

import re
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import partial

from nezuban_supervisor.polling import poll
from nezuban_supervisor.screen.capture import Screen
from nezuban_supervisor.screen.matching import attaches, outline, shows, squeeze, without
from nezuban_supervisor.screen.reading import Box, Reading, classify
from nezuban_supervisor.screen.rules import RuleSet, State
from nezuban_supervisor.tmux.keyboard import Keyboard
from nezuban_supervisor.tmux.pane import Pane, plain_text
from nezuban_supervisor.tmux.pastes import is_paste_of, pastes_of, short_pastes

__all__ = ["ECHO_TIMEOUT", "Editor", "Typed", "Typist", "squeeze", "without"]

ECHO_TIMEOUT = 8.0
_QUICK_ECHO = 1.5
_MOST_LINES = 300  # that are cleared; an agent folds a longer text into a chip
_ENTER_WAITS = (1.0, 1.5, 2.5, 5.0)
_ONE_KEY_RULE = "one_key_prompt"
_COMMAND = re.compile(r"(?<!\S)/\w")


class Typed(StrEnum):
    """How an attempt to submit text ended. Only the agent can say that a turn took it."""

    SUBMITTED = "submitted"  # after the submit key, the box no longer showed it
    REFUSED = "refused"  # nothing was typed
    STUCK = "stuck"  # it was pasted, but not seen to go


@dataclass(frozen=True, kw_only=True)
class Editor:
    """How one agent's box takes input."""

    keyboard: Keyboard = field(default_factory=Keyboard)
    modal: bool = False  # it has shown an insert mode, so it has another mode too
    marks_pastes: bool = False  # the model is told that a folded paste is not the person's own


class Typist:
    """Types only into a box that the rules recognise, and submits only its own text."""

    def __init__(self, pane: Pane, rules: RuleSet, editor: Editor | None = None) -> None:
        self._pane = pane
        self._rules = rules
        self._editor = editor or Editor()
        self.entered = False  # whether the last `submit` got as far as the submit key

    def read(self) -> Reading:
        return classify(self._rules, self._pane.look()[1])

    def submit(
        self, text: str, taken: Callable[[], bool], chips: Mapping[str, str] | None = None
    ) -> Typed:
        """Paste into the empty box and submit. `taken` asks the agent's own signals.

        The text ends with the keys of `chips`, and a space after each. The agent draws those
        itself, when their values are pasted.
        """
        chips = chips or {}
        text, self.entered = plain_text(text), False
        if not (self._editor.keyboard.submit and _is_empty(self.read()) and self._insert_mode()):
            return Typed.REFUSED
        words = text.removesuffix("".join(f"{chip} " for chip in chips))
        pieces = [*pastes_of(words, unfolded=self._editor.marks_pastes), *chips.values()]
        if (pasted := self._paste(pieces)) < len(pieces):
            return Typed.STUCK if pasted else Typed.REFUSED
        if not self._await_echo(text, chips):
            return Typed.STUCK
        above = self.read().above
        for seconds in _ENTER_WAITS:
            # Some agents take an Enter that closely follows a paste for a newline.
            time.sleep(0.1)
            reading = self.read()
            answered = self.entered and text.startswith("/") and _offers_commands(reading, above)
            if answered or not _holds(reading, text):
                break
            if not self._press_all(self._editor.keyboard.submit):
                break
            self.entered = True
            if poll(lambda: taken() or self._has_left(text), seconds):
                return Typed.SUBMITTED
        # Text that vanished before any Enter was covered by a dialog, or deleted.
        gone = self.entered and (taken() or self._has_left(text))
        return Typed.SUBMITTED if gone else Typed.STUCK

    def _press_all(self, keys: Sequence[str]) -> bool:
        return all(map(self._pane.press, keys))

    def _insert_mode(self) -> bool:
        """In a vi-like editor's other modes, keys are commands, and so may a paste be."""
        return not self._editor.modal or self.read().inserting or self._press_insert()

    def _press_insert(self) -> bool:
        before = self._recognised()
        if before is None or not self._pane.press("i"):
            return False
        poll(lambda: (now := self.read()).inserting or now.box != before.box, 2.0)
        after = self.read()
        if after.inserting or after.state is not State.DRAFT or after.box == before.box:
            return after.inserting
        self._pane.press("BSpace")  # it has no modes now, and took the key for a letter
        return bool(poll(lambda: self.read().box == before.box, 2.0))

    def _paste(self, pieces: Sequence[str]) -> int:
        """Paste each in turn while the box stays ready. Returns how many went."""
        for count, piece in enumerate(pieces):
            before = poll(self._recognised, 1.0)
            if before is None or not self._pane.paste(piece):
                return count
            if count + 1 < len(pieces):
                time.sleep(0.12)  # pastes that arrive together are taken for one
                if outline(piece):
                    poll(lambda: self.read().box != before.box, 1.0)  # noqa: B023
        return len(pieces)

    def _await_echo(self, text: str, chips: Mapping[str, str]) -> bool:
        def holds() -> bool:
            reading = self.read()
            shown = squeeze(reading.box.text if reading.box else "")
            return _holds(reading, text) and shown.endswith(squeeze("".join(chips)))

        # Where tmux draws nothing for an emoji, the letters that stood there before remain.
        if outline(text) != squeeze(text) and not poll(holds, _QUICK_ECHO):
            self._repaint()
        return bool(poll(holds, ECHO_TIMEOUT))

    def _repaint(self) -> None:
        """A program draws all of its screen again when the width changes."""
        facts, before = self._pane.look()
        with self._pane.widened(facts):
            poll(lambda: self._pane.look()[1] != before, 1.0)
            time.sleep(0.3)

    def withdraw(self, text: str) -> str:
        """Take our own text out of the box again, if it is all that the box holds.

        No key goes to an agent that is at work. Returns the chip or tail that then stays behind.
        """
        text, reading = plain_text(text), self.read()
        if reading.state is State.DRAFT and reading.box and is_paste_of(reading.box, text):
            self.clear()
        box = self.read().box
        return box.text if box and not box.whole and is_paste_of(box, text) else ""

    def _has_left(self, text: str) -> bool:
        """By two looks, since one may fall in the middle of a redraw."""
        for pause in (0, 0.1):
            time.sleep(pause)
            if (box := self.read().box) and box.text.strip() and shows(box, text):
                return False
        return True

    def read_draft(self) -> str | None:
        """The whole draft, with its own line breaks alone; None if it cannot be had."""
        facts, screen = self._pane.look()
        box = classify(self._rules, screen).box
        if box is None or not box.whole:
            return None
        if not box.maybe_wrapped:
            return box.text
        narrow = box
        with self._pane.widened(facts):
            wide = poll(lambda: self._unwrapped(narrow), 1.5)
        poll(lambda: (box := self.read().box) and box.rows == narrow.rows, 1.5)
        # A program that does not redraw, or rows that were all real: keep them as they stood.
        return (wide or narrow).text

    def _unwrapped(self, narrow: Box) -> Box | None:
        box = self.read().box
        same = box is not None and box.whole and squeeze(box.text) == squeeze(narrow.text)
        return box if same and box and len(box.rows) < len(narrow.rows) else None

    def clear(self) -> bool:
        """Empty the box, whose text the caller has kept."""
        if not self._insert_mode():
            return False
        fruitless = 0
        for _ in range(_MOST_LINES):
            before, screen = self.read(), self._pane.look()[1]
            if fruitless and self._rules.insert_mode and not before.inserting:
                self._press_insert()  # the modes were turned on unseen
            for key in self._editor.keyboard.clearing:
                reading = poll(self._recognised, 1.0)
                if reading is None or _is_empty(reading):
                    return reading is not None
                self._pane.press(key)
                time.sleep(0.04)
            shrank = poll(partial(self._has_shrunk, before, screen), 1.0)
            if (fruitless := 0 if shrank else fruitless + 1) == 2:
                break
        return _is_empty(self.read())

    def _has_shrunk(self, before: Reading, screen: Screen) -> bool:
        """A scrolled box stays as large as it was, and only shows other lines."""
        scrolled = before.box is not None and not before.box.whole
        return _size(self.read()) < _size(before) or (scrolled and self._pane.look()[1] != screen)

    def _recognised(self) -> Reading | None:
        reading = self.read()
        return reading if reading.state is State.DRAFT or _is_empty(reading) else None

    def put_back(self, draft: str) -> bool:
        """Paste a draft into the empty box, unsent."""
        reading = self.read()
        if not (_is_empty(reading) and self._insert_mode()):
            return False
        if reading.rule == _ONE_KEY_RULE and draft[-1:].isdigit():
            draft += " "
        pieces = short_pastes(plain_text(draft))
        whole = self._paste(pieces) == len(pieces)
        shown = poll(lambda: (box := self.read().box) and box.text and shows(box, draft), 2.0)
        return whole and (bool(shown) or not _is_empty(self.read()))


def _offers_commands(reading: Reading, above_before: str) -> bool:
    """Codex answers an unknown command with a menu, from which the next Enter would pick.

    A hint or a reply that is drawn late also changes what is over the box, and is no menu.
    """
    new_rows = set(reading.above.splitlines()) - set(above_before.splitlines())
    return any(_COMMAND.search(row) for row in new_rows)


def _size(reading: Reading) -> int:
    return len(reading.box.text) + len(reading.box.rows) if reading.box else 0


def _is_empty(reading: Reading) -> bool:
    ready = reading.state in {State.IDLE, State.ERROR}
    return ready and reading.box is not None and not reading.box.text.strip()


def _holds(reading: Reading, text: str) -> bool:
    box = reading.box
    # A terminal draws nothing for an emoji that it does not know.
    ready = reading.state is State.DRAFT or (_is_empty(reading) and not outline(text))
    return ready and box is not None and shows(box, text) and not attaches(box, text)
