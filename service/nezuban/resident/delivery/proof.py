"""Finds evidence that a turn took a text which has left the box."""

import os
import re
import time

from nezuban.resident.resident import Resident
from nezuban.resident.watcher import Watcher
from nezuban_supervisor.drivers.signals import Receipt
from nezuban_supervisor.polling import poll
from nezuban_supervisor.rollover.events import Failure
from nezuban_supervisor.screen.matching import outline
from nezuban_supervisor.screen.rules import State

_TIMEOUT = 20.0
_FIRST_SIGNAL = 3.0  # Codex and Gemini CLI signal nothing before their first prompt
_NEXT_ROW = 0.05  # that a hook stopped a prompt is written just after the prompt
_COMMAND_TIMEOUT = 3.0
_HISTORY_LINES = 500
_ECHO_ENDS = 24


class Proof:
    """Made before the text is typed, so that an earlier prompt or echo does not count."""

    def __init__(self, resident: Resident, watcher: Watcher, text: str) -> None:
        self._resident = resident
        self._watcher = watcher
        self._text = text
        self._signals = resident.current.signals
        self._prompts = self._signals.prompts
        self._refusals = self._signals.refusals
        self._history = "" if self._signals.heard else resident.pane.history(_HISTORY_LINES)
        self._seen = False
        self.is_command = resident.kit.driver.is_command(text)

    def is_reported(self) -> bool:
        """Whether the agent has signalled this text, though it may yet turn it down."""
        return self._receipt() is not None

    def is_overtaken(self) -> bool:
        return self._signals.prompts > self._prompts and not self.is_reported()

    def wait(self) -> Failure | None:
        """None once it is proved. A command begins no turn, so an emptied box is all its proof."""
        if self.is_command:
            return None if poll(self._box_was_emptied, _COMMAND_TIMEOUT) else Failure.UNPROVED
        began = time.monotonic()
        poll(lambda: self._is_decided(time.monotonic() - began), _TIMEOUT)
        time.sleep(_NEXT_ROW)
        if receipt := self._receipt():
            if receipt.rejected:
                return Failure.REJECTED
            return None if receipt.taken else Failure.UNPROVED  # a slow hook may yet block it
        if self._was_refused:
            return Failure.REJECTED
        return None if self._seen and not self._signals.heard else Failure.UNPROVED

    @property
    def _was_refused(self) -> bool:
        return self._signals.refusals > self._refusals

    def _receipt(self) -> Receipt | None:
        resident, process = self._resident, self._resident.current.process
        resident.kit.driver.listen(resident.place, self._signals, process.pid if process else 0)
        return self._signals.receipt_for(self._text, after=self._prompts)

    def _box_was_emptied(self) -> bool:
        alive = self._watcher.look(flushing=True).alive
        box = self._watcher.reading.box
        return not alive or box is None or not box.text.strip() or self.is_reported()

    def _is_decided(self, waited: float) -> bool:
        process = self._resident.current.process
        alive = process is not None and process.is_alive()
        receipt = self._receipt()
        if not alive or self._was_refused:
            return True
        if self._signals.heard:
            return receipt is not None and (receipt.taken or receipt.rejected)
        sight = self._watcher.look(flushing=True)
        if self._watcher.facts is None:
            return True
        at_work = sight.state in {State.BUSY, State.BLOCKED}
        self._seen = self._seen or at_work or self._is_echoed()
        if not self._resident.kit.driver.by_pane_alone:
            return self._seen and waited >= _FIRST_SIGNAL
        # While it opens its first session, opencode looks idle, with the prompt alone or none.
        opening = _letters(self._text).endswith(_letters(self._watcher.reading.above))
        return self._seen and (at_work or not opening)

    def _is_echoed(self) -> bool:
        box = self._watcher.reading.box
        history = self._resident.pane.history(_HISTORY_LINES)
        if history == self._history or (box and box.text.strip()):
            return False
        plain = _letters if _letters(self._text) else outline
        unchanged = os.path.commonprefix([history, self._history]).rfind("\n") + 1  # noqa: RUF071
        own, shown = plain(self._text), plain(history[unchanged:])
        return own[:_ECHO_ENDS] in shown or own[-_ECHO_ENDS:] in shown


def _letters(text: str) -> str:
    return re.sub(r"\W", "", outline(text))
