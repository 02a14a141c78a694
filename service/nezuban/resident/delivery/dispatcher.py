"""What is typed to an agent outside a flush, and in which order.

First its plan mode and its briefing, then the prompt to carry on, the person's messages, routines,
and last a draft that was kept.
"""

from nezuban.activity import transitions
from nezuban.notice_texts import Kind
from nezuban.resident.delivery import drafts
from nezuban.resident.delivery.messages import Messenger, review_queue
from nezuban.resident.delivery.routines import RoutineSender
from nezuban.resident.delivery.sender import PromptSender
from nezuban.resident.resident import Resident
from nezuban.state.queue import Message
from nezuban_memory.files import read_text
from nezuban_memory.prompts.catalog import briefing_as_prompt, briefing_pointer
from nezuban_supervisor.drivers.base import MODE, PLAN, Delivery
from nezuban_supervisor.polling import poll
from nezuban_supervisor.rollover.events import NotSent, Sent, Sight
from nezuban_supervisor.rollover.judgement import obstacle_to_typing

HOOK_TIMEOUT = 15.0  # ready for this long with no hook heard: hooks are turned off
_AFTER_STUCK = 300.0
_MODE_TIMEOUT = 10.0


class Dispatcher:
    """Chooses what to type next, and types at most one thing for each sight."""

    def __init__(self, resident: Resident, sender: PromptSender) -> None:
        self._resident = resident
        self._sender = sender
        self._messenger = Messenger(resident, sender)
        self.routines = RoutineSender(resident, sender)
        self._up_since: float | None = None
        self._stuck = ("", 0.0)  # the run whose box last did not respond to us, and when

    def are_waiting(self) -> bool:
        resident = self._resident
        typing = resident.queue.waiting or self._sender.left_in_box or drafts.held(resident)
        return not resident.current.briefed or resident.current.owes_plan or bool(typing)

    def do(self, sight: Sight, *, messages: bool, routines: bool = False) -> bool:
        """True if something was typed."""
        resident, run, now = self._resident, self._resident.current, self._resident.clock()
        review_queue(resident)
        self._up_since = min(self._up_since or now, now) if run.came_up else None
        if run.signals.permissions.get(MODE) == PLAN and run.came_up:
            run.owes_plan = False
        if not run.owes_plan:
            resident.close(Kind.NOT_IN_PLAN)
        shy = self._stuck[0] == run.marker and abs(now - self._stuck[1]) < _AFTER_STUCK
        if self._up_since is None or shy or obstacle_to_typing(sight):
            return False
        self.routines.settle_cut_short()
        if run.owes_plan or not run.briefed:
            return self._settle_in(now - self._up_since)
        if self._prompt(sight, messages=messages, routines=routines):
            return True
        return self._tidy_box(messages=messages)

    def _settle_in(self, up_for: float) -> bool:
        run = self._resident.current
        if run.owes_plan:
            stuck = not self._enter_plan_mode()
        elif run.activity.delivery is Delivery.HOOK and up_for < HOOK_TIMEOUT:
            return False
        else:
            result = self._brief()
            if isinstance(result, Sent):
                run.apply(transitions.typed_briefing)
            stuck = isinstance(result, NotSent) and not result.is_blameless
        if stuck:
            self._back_off()
        return True

    def _prompt(self, sight: Sight, *, messages: bool, routines: bool) -> bool:
        others_wait = bool(self._resident.queue.waiting)
        if routines and (due := self.routines.due(sight, carrying_on=True)):
            self.routines.send(due)
        elif messages and self._messenger.has_due:
            self._messenger.deliver_next()
        elif routines and not others_wait and (due := self.routines.due(sight, carrying_on=False)):
            self.routines.send(due)
        else:
            return False
        return True

    def _tidy_box(self, *, messages: bool) -> bool:
        resident = self._resident
        if self._sender.left_in_box:
            if not (self._sender.finds_motion() or drafts.lift(resident, own=True)):
                self._back_off()
        elif drafts.held(resident) and not (messages and resident.queue.waiting):
            if not self._sender.finds_motion():
                drafts.put_back(resident)
        else:
            return False
        return True

    def _back_off(self) -> None:
        self._stuck = (self._resident.current.marker, self._resident.clock())

    def send(self, message: Message) -> Sent | NotSent:
        return self._messenger.send(message)

    def prepare(self, message: Message) -> str:
        return self._messenger.prepare(message)

    def _enter_plan_mode(self) -> bool:
        """False if the command went and did nothing. The next look sees the mode itself."""
        resident, driver = self._resident, self._resident.kit.driver
        result = self._sender.submit(driver.as_command(driver.plan_command or ""), ours=True)
        if isinstance(result, NotSent) and result.is_blameless:
            return True
        if poll(lambda: resident.typist.read().mode == PLAN, _MODE_TIMEOUT):
            return True
        resident.post(Kind.NOT_IN_PLAN)
        return False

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
