"""What is typed to an agent outside a flush: its briefing, messages, and a draft that was kept."""

from nezuban.activity import transitions
from nezuban.resident.delivery import drafts
from nezuban.resident.delivery.messages import Messenger, review_queue
from nezuban.resident.delivery.sender import PromptSender
from nezuban.resident.resident import Resident
from nezuban.state.queue import Message
from nezuban_memory.files import read_text
from nezuban_memory.prompts.catalog import briefing_as_prompt, briefing_pointer
from nezuban_supervisor.drivers.base import Delivery
from nezuban_supervisor.rollover.events import Failure, NotSent, Sent, Sight
from nezuban_supervisor.rollover.judgement import obstacle_to_typing

HOOK_TIMEOUT = 15.0  # ready for this long with no hook heard: hooks are turned off
_AFTER_STUCK = 300.0


class Dispatcher:
    """Chooses what to type next, and types at most one thing for each sight."""

    def __init__(self, resident: Resident, sender: PromptSender) -> None:
        self._resident = resident
        self._sender = sender
        self._messenger = Messenger(resident, sender)
        self._up_since: float | None = None
        self._stuck = ("", 0.0)  # the run whose box last did not respond to us, and when

    def are_waiting(self) -> bool:
        resident = self._resident
        typing = resident.queue.waiting or self._sender.left_in_box or drafts.held(resident)
        return not resident.current.briefed or bool(typing)

    def do(self, sight: Sight, *, messages: bool) -> bool:
        """True if something was typed."""
        resident, run, now = self._resident, self._resident.current, self._resident.clock()
        review_queue(resident)
        self._up_since = min(self._up_since or now, now) if run.came_up else None
        shy = self._stuck[0] == run.marker and abs(now - self._stuck[1]) < _AFTER_STUCK
        if self._up_since is None or shy or obstacle_to_typing(sight):
            return False
        stuck = False
        if not run.briefed:
            if run.activity.delivery is Delivery.HOOK and now - self._up_since < HOOK_TIMEOUT:
                return False
            result = self._brief()
            if isinstance(result, Sent):
                run.apply(transitions.typed_briefing)
            stuck = isinstance(result, NotSent) and result.failure not in {None, Failure.OVERTAKEN}
        elif messages and self._messenger.has_due:
            self._messenger.deliver_next()
        elif self._sender.left_in_box:
            stuck = not (self._sender.finds_motion() or drafts.lift(resident, own=True))
        elif drafts.held(resident) and not (messages and resident.queue.waiting):
            if not self._sender.finds_motion():
                drafts.put_back(resident)
        else:
            return False
        if stuck:
            self._stuck = (run.marker, resident.clock())
        return True

    def send(self, message: Message) -> Sent | NotSent:
        return self._messenger.send(message)

    def prepare(self, message: Message) -> str:
        return self._messenger.prepare(message)

    def _brief(self) -> Sent | NotSent:
        resident = self._resident
        briefing = read_text(resident.place.briefing_file)
        driver, prompt = resident.kit.driver, briefing_as_prompt(resident.folder, briefing)
        # A box that is taller than the window cannot be recognised. Known agents fold a paste.
        if not driver.traits.multiline or (driver.by_pane_alone and not resident.pane.fits(prompt)):
            prompt = briefing_pointer(resident.folder, resident.place.briefing_file)
        if resident.current.activity.typed == prompt and self._sender.already_sent(prompt):
            return Sent()
        return self._sender.submit(prompt, ours=True, proved=True)
