"""The one safe path by which any prompt reaches an agent."""

import re
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager

from nezuban.activity import transitions
from nezuban.resident.delivery import drafts
from nezuban.resident.delivery.proof import Proof
from nezuban.resident.resident import Resident
from nezuban.resident.watcher import Watcher
from nezuban_memory.masking import mask
from nezuban_memory.saving.notes import says_nothing
from nezuban_supervisor.polling import poll
from nezuban_supervisor.rollover.events import Failure, NotSent, Sent
from nezuban_supervisor.rollover.judgement import obstacle_to_typing
from nezuban_supervisor.rollover.state import Reason
from nezuban_supervisor.screen.matching import outline, squeeze
from nezuban_supervisor.screen.rules import State
from nezuban_supervisor.tmux.typist import Typed, Typist

_HISTORY_LINES = 500


class PromptSender:
    """Looks, keeps any draft, pastes, and sees that the prompt went."""

    def __init__(self, resident: Resident, watcher: Watcher) -> None:
        self._resident = resident
        self._watcher = watcher

    def submit(
        self,
        text: str,
        *,
        ours: bool,
        proved: bool = False,
        routine: bool = False,
        chips: Mapping[str, str] | None = None,
    ) -> Sent | NotSent:
        """A person's message and a routine are always proved. A flush is proved by its rollover."""
        resident, sight = self._resident, self._watcher.look()
        if reason := obstacle_to_typing(sight) if sight.alive else Reason.DIED:
            return NotSent(reason)
        if self.finds_motion():
            return NotSent(Reason.BUSY)
        if not resident.editor.keyboard.submit:
            return NotSent(Reason.NO_TURN, typed=True, failure=Failure.NO_SUBMIT_KEY)
        with self._room_for(text):
            if sight.state is State.DRAFT and not drafts.lift(resident, own=self.left_in_box):
                return NotSent(Reason.DRAFT)
            return self._type(text, chips, ours=ours, proved=proved or not ours, routine=routine)

    @contextmanager
    def _room_for(self, text: str) -> Iterator[None]:
        """In a phone's window, the box would scroll or be cut off."""
        resident, facts = self._resident, self._watcher.facts
        with ExitStack() as stack:
            resized = facts is not None and resident.pane.regain_size(facts)
            if facts and facts.small and not resized and not resident.pane.fits(text):
                stack.enter_context(resident.pane.enlarged())
                resized = True
            if resized:
                resident.current.apply(transitions.moved_screen, resident.clock())
                before = self._watcher.reading
                poll(lambda: (now := resident.typist.read()) != before and now.box, 1, every=0.2)
            yield

    def _type(
        self, text: str, chips: Mapping[str, str] | None, *, ours: bool, proved: bool, routine: bool
    ) -> Sent | NotSent:
        resident, run, typist = self._resident, self._resident.current, self._resident.typist
        proof = Proof(resident, self._watcher, text)
        counted = not (ours or run.signals.heard)
        run.apply(transitions.began_paste, text, resident.clock(), counted=counted)
        resident.save()
        typed = typist.submit(text, proof.is_reported, chips)
        self._watcher.note_typing()
        if typed is not Typed.SUBMITTED:
            if counted:
                run.apply(transitions.uncounted_paste)
            return self._not_taken(typist, typed, proof)
        if not proved:
            poll(lambda: proof.is_command or not run.signals.heard or proof.is_reported(), 2)
        elif failure := proof.wait():
            if failure is Failure.REJECTED:  # Claude Code puts it back in the box
                poll(lambda: typist.read().state is State.DRAFT, 1)
                run.apply(transitions.withdrew_paste, typist.withdraw(text))
            return NotSent(Reason.NO_TURN, typed=True, failure=failure)
        if proved:
            run.apply(transitions.forgot_paste)
        if counted and run.signals.heard:
            run.apply(transitions.uncounted_paste)
        if routine:
            run.apply(transitions.sent_routine, resident.clock(), heard=run.signals.heard)
        else:
            sent = transitions.sent_prompt if ours else transitions.sent_message
            run.apply(sent, resident.clock())
        return Sent()

    def _not_taken(self, typist: Typist, typed: Typed, proof: Proof) -> NotSent:
        run, keys_seen = self._resident.current, self._resident.current.activity.keys_seen
        if typed is Typed.STUCK:
            run.apply(transitions.withdrew_paste, typist.withdraw(run.activity.typed))
            drafts.clear_altered_paste(self._resident)
        run.apply(transitions.moved_screen, self._resident.clock())
        stranded = run.activity.stranded
        sight = self._watcher.look()
        if typed is Typed.REFUSED:
            run.apply(transitions.forgot_paste)
            if sight.state not in {State.IDLE, State.ERROR} or not run.activity.modal:
                return NotSent(Reason.BUSY)
        came_between = sight.state in {State.BUSY, State.BLOCKED} or proof.is_overtaken()
        if came_between or (run.activity.keys_seen != keys_seen and not stranded):
            reason = Reason.BLOCKED if sight.state is State.BLOCKED else Reason.BUSY
            return NotSent(reason, typed=True, failure=Failure.OVERTAKEN)
        failure = Failure.NOT_TAKEN if typist.entered else Failure.NOT_SHOWN
        return NotSent(Reason.NO_TURN, typed=True, failure=failure)

    def finds_motion(self) -> bool:
        return self._watcher.finds_motion()

    @property
    def left_in_box(self) -> bool:
        """Whether the box held a paste of ours, and nothing else, at the last look."""
        return self._resident.current.activity.left_in_box

    def already_sent(self, text: str) -> bool:
        """Whether a daemon that was killed got as far as the Enter of a prompt of ours."""
        self._watcher.look(flushing=True)
        signals = self._resident.current.signals
        receipt = signals.receipt_for(text)
        if receipt and receipt.rejected:
            return False
        return receipt is not None or signals.heard_prompt(text) or self.was_echoed(text)

    def was_echoed(self, text: str) -> bool:
        """Whether the text that was last typed stands in the pane, other than in the box."""
        run, own = self._resident.current, outline(text)
        if run.activity.typed not in {text, mask(text)} or self._watcher.facts is None:
            return False
        run.apply(transitions.recognised_paste, text)
        shown = outline(self._resident.pane.history(_HISTORY_LINES))
        return shown.count(own) > outline(run.activity.draft).count(own)

    def answered_nothing(self) -> bool:
        """Whether the pane shows NOTHING, and no more, under the echo of our last prompt."""
        ending = squeeze(self._resident.current.activity.typed)[-20:]
        parts = re.split(r"\s*".join(map(re.escape, ending)), self._resident.pane.history(0))
        if not ending or len(parts) < 2:
            return False
        first, _, rest = parts[-1].strip().partition("\n")
        goes_on = re.match(r"\s*\w", rest) is not None and not re.match(r"\s*\n", rest)
        return says_nothing(re.sub(r"\A\W+", "", first)) and not goes_on
