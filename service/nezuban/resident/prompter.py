"""The one safe path by which any prompt reaches an agent."""

import re

from nezuban.resident import drafts
from nezuban.resident.resident import Resident
from nezuban.resident.watcher import Watcher
from nezuban_memory.strata.notes import says_nothing
from nezuban_supervisor.polling import poll
from nezuban_supervisor.rollover.events import NotSent, Sent
from nezuban_supervisor.rollover.judgement import obstacle_to_typing
from nezuban_supervisor.rollover.state import Reason
from nezuban_supervisor.screen.rules import State
from nezuban_supervisor.tmux.typist import Typed, squeeze

_HISTORY_LINES = 500
_TURN_LAG = 20.0


class Prompter:
    """Looks, keeps any draft, pastes, and sees that the prompt went."""

    def __init__(self, resident: Resident, watcher: Watcher) -> None:
        self._resident = resident
        self._watcher = watcher

    def submit(self, text: str, *, ours: bool) -> Sent | NotSent:
        resident, run = self._resident, self._resident.current
        if reason := self._make_room():
            return NotSent(reason)
        signals, before = run.signals, run.signals.prompts
        pid = run.process.pid if run.process else 0

        def taken() -> bool:
            resident.kit.driver.listen(resident.place, signals, pid)
            return signals.prompts > before

        run.typed = text
        run.own_since = resident.clock() if ours else None
        resident.save()
        typed = resident.typist.submit(text, taken)
        if typed is Typed.REFUSED:
            run.typed = ""
            return NotSent(Reason.BUSY)
        self._watcher.note_typing()
        if typed is Typed.STUCK:
            run.stranded = resident.typist.withdraw(text)
            return NotSent(Reason.NO_TURN, typed=True)
        if ours:
            run.own_since, run.changed_at = resident.clock(), 0
        else:
            run.typed, run.spoke_at = "", resident.clock()
        # So that the next look does not find it idle still.
        if not text.startswith(resident.kit.driver.traits.command_prefixes):
            if signals.heard:
                poll(taken, 2)
            elif not ours:
                poll(lambda: self._turn_shows(text), _TURN_LAG, every=0.1)
        return Sent()

    def _turn_shows(self, text: str) -> bool:
        """While it opens its first session, opencode looks idle, with the prompt alone or none."""
        sight = self._watcher.look()
        if not sight.alive or self._watcher.facts is None:
            return True
        if sight.state in {State.BUSY, State.BLOCKED}:
            return True
        return not _letters(text).endswith(_letters(self._watcher.reading.above))

    def _make_room(self) -> Reason | None:
        resident, watcher = self._resident, self._watcher
        sight = watcher.look()
        if not sight.alive:
            return Reason.DIED
        if reason := obstacle_to_typing(sight):
            return reason
        if watcher.facts and resident.pane.regain_size(watcher.facts):
            resident.current.own_since = resident.clock()
            poll(lambda: resident.typist.read().state is sight.state, 2, every=0.2)
        if sight.state is State.DRAFT and not drafts.lift(resident):
            return Reason.DRAFT
        return None

    def already_sent(self, text: str) -> bool:
        """Whether a daemon that was killed got as far as the Enter."""
        self._watcher.look(flushing=True)
        run, own = self._resident.current, squeeze(text)
        if run.signals.heard_prompt(text):
            return True
        if squeeze(run.typed) != own or self._watcher.facts is None:
            return False
        shown = squeeze(self._resident.pane.history(_HISTORY_LINES))
        return shown.count(own) > squeeze(run.draft).count(own)

    def answered_nothing(self) -> bool:
        """Whether the pane shows NOTHING, and no more, under the echo of our last prompt."""
        ending = squeeze(self._resident.current.typed)[-20:]
        parts = re.split(r"\s*".join(map(re.escape, ending)), self._resident.pane.history(0))
        if not ending or len(parts) < 2:
            return False
        first, _, rest = parts[-1].strip().partition("\n")
        goes_on = re.match(r"\s*\w", rest) is not None and not re.match(r"\s*\n", rest)
        return says_nothing(re.sub(r"\A\W+", "", first)) and not goes_on


def _letters(text: str) -> str:
    return re.sub(r"\W", "", text)
