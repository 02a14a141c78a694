"""Records a hook's event and answers it. Only a hook with something to say loads the archive."""

import re
from dataclasses import dataclass

from nezuban.handoff.events import Answer, Event
from nezuban.handoff.hosts import Moment
from nezuban.handoff.register import Baton, HookedSession, Register, SessionState
from nezuban.handoff.slash_commands import read_command
from nezuban.home import Home
from nezuban_memory.errors import BadInputError
from nezuban_memory.prompts.marks import is_ours

HANDED_OVER = "Handed over from session "
_STATES: dict[Moment, SessionState] = {
    Moment.START: "idle",
    Moment.PROMPT: "busy",
    Moment.STOP: "idle",
    Moment.END: "ended",
}
_WITH_A_PAST = frozenset({"resume", "compact", "fork"})


@dataclass(frozen=True)
class HookHandler:
    """Handles one run of one hook."""

    home: Home
    register: Register
    event: Event
    now: float

    def answer(self) -> Answer:
        event = self.event
        known = self.register.session(event.session)
        if known and known.state == "cleared" and event.moment is Moment.END:
            return Answer()  # Gemini CLI tells of an end several times
        if known and event.moment is not Moment.START:
            process = known.process
        else:
            from nezuban.handoff.host_process import host_process

            process = host_process()
        session = self.register.note(event, process, _STATES[event.moment], self.now)
        if event.moment is Moment.START:
            return self._start(session)
        if event.moment is Moment.PROMPT:
            return self._prompt(session)
        if event.moment is Moment.STOP:
            self.register.begin(session.id)
        elif event.cause == "clear":
            self._cleared(session)
        return Answer()

    def _start(self, session: HookedSession) -> Answer:
        self.register.prune(self.now)
        if self.event.cause in _WITH_A_PAST:
            self.register.begin(session.id)
            return Answer()
        # Codex tells of no end, and Claude Code gives that hook only 1.5 s.
        if self.event.cause == "clear" and (before := self.register.before(session, self.now)):
            self._cleared(before)
        return Answer(self._inheritance(session))

    def _cleared(self, session: HookedSession) -> None:
        if session.state == "cleared":
            return
        from nezuban.config.load import load_config

        if not session.fresh and load_config(self.home, thorough=False).handoff.on_clear:
            self.register.leave_baton(session.id, self.now, cleared=True)
        self.register.set_state(session.id, "cleared")

    def _prompt(self, session: HookedSession) -> Answer:
        command, argument = read_command(self.event)
        if command == "handoff":
            answer = self._hand_off(session, argument)
        elif command == "detail" and self.event.host.takes_at is Moment.PROMPT:
            answer = self._detail(session, argument)
        elif is_ours(self.event.prompt):  # from `handoff continue`, which brought the memory along
            named = re.findall(rf"^{HANDED_OVER}(\S+)", self.event.prompt, re.MULTILINE)
            self.register.begin(session.id, named[-1] if named else None)
            answer = Answer()
        else:
            answer = Answer(self._inheritance(session))
        if answer.notice:
            self.register.set_state(session.id, "idle")
        else:
            self.register.begin(session.id)
        return answer

    def _hand_off(self, session: HookedSession, agenda: str) -> Answer:
        from nezuban.handoff.session_memory import has_turns
        from nezuban_memory.masking import mask

        if not has_turns(self.home, session):
            return Answer(notice="nezuban: no baton was left, as this session has no turns yet.")
        self.register.begin(session.id)
        self.register.leave_baton(session.id, self.now, cleared=False, agenda=mask(agenda))
        return Answer(
            notice="nezuban: baton left. The next session in this project takes it, within an hour."
        )

    def _detail(self, session: HookedSession, reference: str) -> Answer:
        from nezuban.handoff.session_memory import HOOK_ROOM, archive_session, detail_text

        offers = self._offers(session)
        for baton in offers:  # the turn may be one that the background has not reached
            archive_session(self.home, baton.session)
        shares = 2 if offers else 1
        try:
            text = detail_text(self.home, session, reference, HOOK_ROOM // shares)
        except BadInputError as error:
            return Answer(notice=f"nezuban: {error}")
        return Answer(f"{self._inheritance(session, shares)}\n{text}".lstrip())

    def _inheritance(self, session: HookedSession, shares: int = 1) -> str:
        """The text is made before the baton is taken, so that a failure leaves it lying."""
        offers = self._offers(session)
        if not offers:
            return ""
        from nezuban.handoff.session_memory import HOOK_ROOM, baton_text, has_answered

        if has_answered(self.home, session):
            return ""
        for baton in offers:
            text = baton_text(self.home, baton, self.event.host, HOOK_ROOM // shares)
            if text and self.register.take_baton(baton, session.id):
                return text
        return ""

    def _offers(self, session: HookedSession) -> list[Baton]:
        """The batons that it may take: its own window's first, then the newest."""
        if not session.fresh or self.event.host.takes_at is not self.event.moment:
            return []
        batons = self.register.batons(session.project, self.now)
        free = [baton for baton in batons if not _is_spoken_for(baton, session)]
        return sorted(free, key=lambda baton: baton.session.process != session.process)


def _is_spoken_for(baton: Baton, taker: HookedSession) -> bool:
    """A window that was already open does not take what another left for itself by /clear."""
    from nezuban.handoff.host_process import is_open

    window = baton.session.process
    elsewhere = baton.cleared and window != taker.process
    return elsewhere and taker.started < baton.time and is_open(window)
