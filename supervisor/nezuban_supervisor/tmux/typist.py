"""Typing into an input box, looking before each key."""

import re
import time
from collections.abc import Callable
from enum import StrEnum

from nezuban_supervisor.polling import poll
from nezuban_supervisor.screen.reading import Box, Reading, classify
from nezuban_supervisor.screen.rules import RuleSet, State
from nezuban_supervisor.tmux.pane import Pane, plain_text

ECHO_TIMEOUT = 8.0
_ENTER_WAITS = (1.0, 1.5, 2.5, 5.0)
_CLEARING_KEYS = ("C-e", "C-u", "BSpace", "DC")
# Claude Code folds a paste of more than 800 characters or 3 lines into a chip.
# 2.0 drops a paste that is a newline alone.
_PIECE = re.compile(r"\n{0,2}[^\n]{1,600}|\n")


class Typed(StrEnum):
    """How an attempt to submit text ended."""

    SUBMITTED = "submitted"
    REFUSED = "refused"  # nothing was typed
    STUCK = "stuck"  # it was pasted, but not seen to go


def squeeze(text: str) -> str:
    """The text without whitespace, which a box changes as it wraps."""
    return "".join(text.split())


def without(draft: str, own: str) -> str:
    """The draft less a prompt of ours that was left in the box."""
    if not own or squeeze(own) not in squeeze(draft):
        return draft
    return re.sub(r"\s*".join(map(re.escape, squeeze(own))), "", draft).strip()


class Typist:
    """Types only into a box that the rules recognise, and submits only its own text."""

    def __init__(self, pane: Pane, rules: RuleSet) -> None:
        self._pane = pane
        self._rules = rules

    def read(self) -> Reading:
        return classify(self._rules, self._pane.look()[1])

    def submit(self, text: str, taken: Callable[[], bool]) -> Typed:
        """Paste into the empty box and submit. `taken` asks the agent's own signals."""
        text = plain_text(text)
        if not _is_empty(self.read()) or not self._pane.paste(text):
            return Typed.REFUSED
        if not poll(lambda: _holds(self.read(), text), ECHO_TIMEOUT):
            return Typed.STUCK
        entered = False
        for seconds in _ENTER_WAITS:
            # Some agents take an Enter that closely follows a paste for a newline.
            time.sleep(0.1)
            if not _holds(self.read(), text) or not self._pane.press("Enter"):
                break
            entered = True
            if poll(lambda: taken() or self._has_left(text), seconds):
                return Typed.SUBMITTED
        # Text that vanished before any Enter was covered by a dialog, or deleted.
        return Typed.SUBMITTED if taken() or (entered and self._has_left(text)) else Typed.STUCK

    def withdraw(self, text: str) -> str:
        """Take our own text out of the box again, if it is all that the box holds.

        No key goes to an agent that is at work. Returns the chip or tail that then stays behind.
        """
        text = plain_text(text)
        if _holds(self.read(), text):
            self.clear()
        box = self.read().box
        return box.text if box and not box.whole and _shows(box, text) else ""

    def _has_left(self, text: str) -> bool:
        reading = self.read()
        if reading.box is None:
            return True
        head = squeeze(text)[:40]
        return not _shows(reading.box, text) and head not in squeeze(reading.box.text)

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
        fruitless = 0
        while fruitless < 2:
            before = self.read()
            for key in _CLEARING_KEYS:
                reading = poll(self._recognised, 1.0)
                if reading is None or _is_empty(reading):
                    return reading is not None
                self._pane.press(key)
                time.sleep(0.04)
            shrank = poll(lambda: _size(self.read()) < _size(before), 1.0)  # noqa: B023
            fruitless = 0 if shrank else fruitless + 1
        return _is_empty(self.read())

    def _recognised(self) -> Reading | None:
        reading = self.read()
        return reading if reading.state is State.DRAFT or _is_empty(reading) else None

    def put_back(self, draft: str) -> bool:
        """Paste a draft into the empty box, unsent."""
        if not _is_empty(self.read()):
            return False
        for piece in _PIECE.findall(draft):
            before = poll(self._recognised, 1.0)
            if before is None or not self._pane.paste(piece):
                return False
            # Pastes that arrive together are taken for one.
            time.sleep(0.12)
            if piece.strip():
                poll(lambda: self.read().box != before.box, 2.0)  # noqa: B023
        return not _is_empty(self.read())


def _size(reading: Reading) -> int:
    return len(reading.box.text) + len(reading.box.rows) if reading.box else 0


def _is_empty(reading: Reading) -> bool:
    ready = reading.state in {State.IDLE, State.ERROR}
    return ready and reading.box is not None and not reading.box.text.strip()


def _shows(box: Box, text: str) -> bool:
    """Whether the box, which was empty before our paste, holds that paste and no more."""
    seen, own = squeeze(box.text), squeeze(text)
    if own.startswith("/") and re.fullmatch(re.escape(own) + r"[<\[].*[>\]]", seen):
        return True  # a command, and the hint at its arguments
    if box.whole:
        return seen == own
    return own.endswith(seen) or re.fullmatch(r"\[[^\[\]]*\]", seen) is not None


def _holds(reading: Reading, text: str) -> bool:
    return reading.state is State.DRAFT and reading.box is not None and _shows(reading.box, text)
