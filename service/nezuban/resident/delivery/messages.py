"""Delivers a person's messages, at once or from the queue, and sets aside those that cannot go."""

from msgspec.structs import replace

from nezuban.errors import RefusedError, UsageError
from nezuban.notice_texts import Kind
from nezuban.resident import decisions
from nezuban.resident.delivery.attachments import Prompt, with_attachments
from nezuban.resident.delivery.sender import PromptSender
from nezuban.resident.resident import Resident
from nezuban.state.queue import Message, Queued
from nezuban_memory.archive.attachments import check_references, hand_over, take_back
from nezuban_memory.transcripts.attached import attached_names, without_references
from nezuban_supervisor.drivers.signals import digest
from nezuban_supervisor.rollover.events import Failure, NotSent, Sent
from nezuban_supervisor.screen.matching import spelling
from nezuban_supervisor.tmux.pane import plain_text

ATTEMPTS = 3
RETRY_PAUSE = 2.0
_FINAL = {Failure.UNPROVED, Failure.REJECTED, Failure.NO_SUBMIT_KEY}  # no retry is safe, or of use
_MAY_YET_ARRIVE = {Failure.UNPROVED, Failure.OVERTAKEN}


class Messenger:
    """Types one message at a time, and never the same one twice."""

    def __init__(self, resident: Resident, sender: PromptSender) -> None:
        self._resident = resident
        self._sender = sender
        self._retry_at = 0.0

    @property
    def has_due(self) -> bool:
        return bool(self._resident.queue.waiting) and self._resident.uptime() >= self._retry_at

    def prepare(self, message: Message) -> str:
        """The text as it will be pasted. Raises if this agent could never take it."""
        return self._checked_prompt(message).text

    def _checked_prompt(self, message: Message) -> Prompt:
        resident, text = self._resident, plain_text(message.text).strip("\n")
        if not spelling(text):
            raise UsageError("cannot send an empty message. Give the text after the name.").coded(
                "message_empty"
            )
        if message.command and attached_names(text):
            raise UsageError(
                "cannot attach a file to a command. Send the file in a message first."
            ).coded("attachment_command")
        check_references(resident.folder, text)
        if "\n" in without_references(text) and not resident.kit.driver.traits.multiline:
            raise RefusedError(
                f"cannot send several lines to {resident.name}: it might take each for a prompt. "
                "If it takes a paste whole, set `multiline = true` under [launch] in its rules."
            ).coded("message_lines", name=resident.name)
        return _prompt(resident, message)

    def send(self, message: Message) -> Sent | NotSent:
        return self._type(message, self._checked_prompt(message))

    def deliver_next(self) -> None:
        """Try the oldest waiting message."""
        resident, run, queue = self._resident, self._resident.current, self._resident.queue
        queued = queue.waiting[0]
        # An agent may refuse images, as Codex does for some models. The last try gives their paths.
        prompt = _prompt(resident, queued.message, as_images=queued.attempts < ATTEMPTS - 1)
        text = prompt.text
        if queued.attempted and self._settle_cut_short(queued, text):
            return
        run.in_doubt[queued.id] = (digest(text), run.signals.prompts)
        queue.update(replace(queued, attempted=True, attempts=queued.attempts + 1))
        result = self._type(queued.message, prompt)
        if isinstance(result, Sent):
            queue.remove(queued)
        elif result.is_blameless:
            queue.update(replace(queued, attempted=False))
        else:
            tried = replace(queued, attempted=False, attempts=queued.attempts + 1)
            if result.failure in _FINAL or tried.attempts >= ATTEMPTS:
                self._set_aside(tried, result.failure or Failure.NOT_TAKEN)
            else:
                queue.update(tried)
                self._retry_at = resident.uptime() + RETRY_PAUSE
            resident.log.warning("message not sent", id=queued.id, why=result.failure)

    def _settle_cut_short(self, queued: Queued, text: str) -> bool:
        """After a kill of the daemon, the agent or tmux. True if it must not be typed again."""
        resident, run = self._resident, self._resident.current
        driver = resident.kit.driver
        if not run.signals.heard or driver.is_command(text):
            if self._sender.was_echoed(text):
                resident.queue.remove(queued)
                return True
            if (
                driver.by_pane_alone
                and queued.id not in run.in_doubt
                and run.activity.typed != text
            ):
                self._set_aside(queued, Failure.UNPROVED)  # the pane that would tell is gone
                return True
        if queued.attempts >= ATTEMPTS:
            self._set_aside(queued, Failure.NOT_TAKEN)
        return queued.attempts >= ATTEMPTS

    def _type(self, message: Message, prompt: Prompt) -> Sent | NotSent:
        run, folder, text = self._resident.current, self._resident.folder, prompt.text
        relayed = list(run.relayed)
        if not message.may_decide:
            decisions.disown(self._resident, text)
        handed = hand_over(folder, plain_text(message.text))
        result = self._sender.submit(text, ours=False, chips=prompt.chips)
        if isinstance(result, NotSent) and not result.typed:
            run.relayed = relayed
        elif isinstance(result, Sent) and not run.signals.heard:
            run.signals.unread.append(text)  # no hook will report it
        if isinstance(result, NotSent) and result.failure not in _MAY_YET_ARRIVE:
            take_back(folder, handed)
        return result

    def _set_aside(self, queued: Queued, failure: Failure) -> None:
        self._resident.queue.update(replace(queued, attempted=False, failure=failure))
        self._resident.close(Kind.SET_ASIDE)  # so that each one is announced
        review_queue(self._resident)


def as_typed(resident: Resident, message: Message) -> str:
    driver, text = resident.kit.driver, resident.pasteable(plain_text(message.text).strip("\n"))
    return driver.as_command(text) if message.command else driver.disarm(resident.place, text)


def _prompt(resident: Resident, message: Message, *, as_images: bool = True) -> Prompt:
    text = plain_text(message.text).strip("\n")
    if attached_names(text) and not message.command:
        return with_attachments(resident, text, as_images=as_images)
    return Prompt(as_typed(resident, message))


def review_queue(resident: Resident) -> None:
    """Drop the messages that the agent has since signalled, and keep the notice true."""
    queue, run = resident.queue, resident.run
    if run and run.in_doubt:
        receipts = [receipt for receipt in run.signals.receipts if receipt.taken]
        for queued in queue.all:
            wanted, after = run.in_doubt.get(queued.id, ("", 0))
            if any(r.digest == wanted and r.number > after for r in receipts):
                queue.remove(queued)
        run.in_doubt = {q.id: run.in_doubt[q.id] for q in queue.all if q.id in run.in_doubt}
    if failures := [queued.failure for queued in queue.all if queued.failure]:
        resident.post(Kind.SET_ASIDE, failure=failures[-1])
    else:
        resident.close(Kind.SET_ASIDE)
