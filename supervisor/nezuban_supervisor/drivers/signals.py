"""What an agent has said of itself, through hooks, status file and transcript."""

import hashlib
import re
from enum import StrEnum

from msgspec import Struct, field

from nezuban_supervisor.drivers.asks import Ask
from nezuban_supervisor.drivers.holdings import Holdings
from nezuban_supervisor.rollover.events import Turn
from nezuban_supervisor.screen.matching import spelling
from nezuban_supervisor.screen.rules import Cause, State

_KEPT = 1000  # characters of a prompt or reply: enough to know it again
_RECEIPTS = 20
_PASTE_TAG = re.compile(r"</?pasted_content[^<>]*>")


def digest(text: str) -> str:
    """The same for a text and for the prompt that an agent makes of it."""
    return hashlib.sha256(spelling(_PASTE_TAG.sub("", text)).encode()).hexdigest()[:16]


class Origin(StrEnum):
    """Who began a turn."""

    PERSON = "person"
    NEZUBAN = "nezuban"  # a flush or a briefing
    ROUTINE = "routine"  # work that nezuban asks for: a routine, or to carry on
    SCHEDULE = "schedule"  # a task that the agent set for itself has come due, or has ended
    CONTINUATION = "continuation"  # the agent takes up what a usage limit cut off


class Limit(Struct, kw_only=True):
    """A usage limit that ended a turn. Its end is given as a time, or in `words`, or not at all."""

    at: float
    resets_at: float | None = None
    words: str = ""
    continues: bool = False  # the agent will take the turn up again by itself
    cancelled: bool = False  # it would have, but the person said no


class Receipt(Struct, kw_only=True):
    """What is known of one prompt. Claude Code reports it twice: by a hook, and in a row."""

    number: int  # its place among the run's prompts, from 1
    digest: str
    origin: Origin = Origin.PERSON
    at: float = 0
    outcome: Turn = Turn.RUNNING
    ended_at: float | None = None
    hooked: bool = False
    recorded: bool = False
    answered: bool = False  # its turn has ended
    rejected: bool = False  # a hook of the person's own kept it from the model
    spoke_before: float = 0  # `Signals.spoke_at`, in case this proves not to be the person's

    @property
    def taken(self) -> bool:
        return (self.recorded or self.answered) and not self.rejected


class Signals(Struct, kw_only=True):
    """One run's signals so far. A driver adds to them; the service stores them."""

    heard: bool = False  # until then, the pane is all there is to go by
    status: State | None = None  # the agent's own word on the present moment
    briefings: int = 0
    began_at: float = 0  # when a session last began; rows from before are its past
    sessions: list[str] = []
    transcripts: list[str] = []

    turn: Turn = Turn.NONE
    turn_at: float = 0
    cause: Cause | None = None
    prompts: int = 0
    prompt: str = ""
    receipts: list[Receipt] = []  # of the newest prompts
    refusals: int = 0  # prompts that a hook blocked before there was any receipt
    turns: int = 0  # prompts other than a flush or a briefing
    spoke_at: float = 0
    unread: list[str] = []  # the heads of the person's prompts, until the service has read them
    limit: Limit | None = None

    ours: bool = False  # the newest prompt was ours
    our_prompt: str = ""
    our_turn: Turn = Turn.NONE
    our_reply: str = ""

    moved_at: float = 0  # the open turn's last progress
    tools: list[str] = []  # calls with no result yet
    asks: list[Ask] = []  # what a dialog may be about
    background_at: float = 0  # when background work was last known to run
    unexplained_since: float = 0  # the status has been busy since then, with no open turn

    model: str | None = None
    tokens: int | None = None
    window: int | None = None
    link: str | None = None

    background_since: dict[str, float] = {}  # for each background job, when it last was new work
    held: Holdings = field(default_factory=Holdings)
    calls: dict[str, tuple[str, dict[str, object]]] = {}  # those that will change what is held
    refused_note: tuple[str, str] | None = None  # the path and text that it could not write
    # For each of the driver's ladders: where the agent stands, and where a plain start puts it.
    permissions: dict[str, str] = {}
    granted: dict[str, str] = {}

    # How far the driver has read.
    offset: int = 0
    consumed: list[str] = []

    def in_session(self, session: str, transcript: str | None) -> None:
        self.heard = True
        if session and session not in self.sessions:
            self.sessions.append(session)
        if transcript and self.transcripts[-1:] != [transcript]:
            self.transcripts = [*(old for old in self.transcripts if old != transcript), transcript]
            self.offset = 0
            self.tokens = None

    def prompted(
        self,
        text: str,
        at: float,
        *,
        ours: bool = False,
        by_hook: bool = False,
        origin: Origin = Origin.PERSON,
    ) -> None:
        """A hook fires before the agent has taken the prompt; a transcript's row comes after."""
        origin = Origin.NEZUBAN if ours else origin
        receipt = Receipt(
            number=self.prompts + 1,
            digest=digest(text),
            origin=origin,
            at=at,
            hooked=by_hook,
            recorded=not by_hook,
            spoke_before=self.spoke_at,
        )
        self.receipts = [*self.receipts, receipt][-_RECEIPTS:]
        if self.turn is not Turn.RUNNING:
            self.tools = []
        self.turn, self.turn_at, self.ours = Turn.RUNNING, at, origin is Origin.NEZUBAN
        self.prompts += 1
        self.prompt = text[:_KEPT]
        if self.ours:
            self.our_prompt, self.our_turn, self.our_reply = self.prompt, Turn.RUNNING, ""
            self.moved_at = 0
        else:
            self.turns += 1
            self.moved_at = at
        if origin is Origin.PERSON:
            self.unread.append(self.prompt)
            self.spoke_at = at

    def confirm(
        self, text: str, *, by_hook: bool, origin: Origin = Origin.PERSON, since: float = 0
    ) -> bool:
        """Take this for the second report of a prompt, if one awaits it and was open `since`.

        Only the row tells a prompt of the agent's own from the person's.
        """
        wanted = digest(text)
        for receipt in reversed(self.receipts):
            awaits = not (receipt.hooked if by_hook else receipt.recorded)
            is_recent = receipt.ended_at is None or receipt.ended_at >= since
            if receipt.digest == wanted and awaits and is_recent and not receipt.rejected:
                receipt.hooked = receipt.recorded = True
                if receipt.origin is Origin.PERSON is not origin:
                    self._disown(receipt, text, origin)
                return True
        return False

    def _disown(self, receipt: Receipt, text: str, origin: Origin) -> None:
        receipt.origin = origin
        if text[:_KEPT] in self.unread:
            self.unread.remove(text[:_KEPT])
        if self.spoke_at == receipt.at:
            self.spoke_at = receipt.spoke_before
        for later in self.receipts:
            if later.spoke_before == receipt.at:
                later.spoke_before = receipt.spoke_before

    def permitted(self, ladder: str, level: str) -> None:
        self.permissions[ladder] = level
        self.granted.setdefault(ladder, level)

    def receipt_for(self, text: str, *, after: int = 0) -> Receipt | None:
        """The newest receipt for this text, other than those of the first `after` prompts."""
        wanted = digest(text)
        return next(
            (r for r in self.receipts[::-1] if r.number > after and r.digest == wanted), None
        )

    def rejected(self) -> None:
        if self.receipts and not self.receipts[-1].recorded:
            self.receipts[-1].rejected = True

    def stopped(self) -> None:
        """The newest prompt is in the transcript, but a hook ended its turn before it began."""
        if self.receipts:
            self.receipts[-1].rejected = True
        self.ended(Turn.INTERRUPTED)

    def heard_prompt(self, text: str) -> bool:
        """Whether this was the newest prompt, or the newest of ours. A box may respace it."""
        own = "".join(text.split())
        for seen in (self.prompt, self.our_prompt):
            head = "".join(seen.split())
            if head and (own.startswith(head) if len(seen) == _KEPT else own == head):
                return True
        return False

    def rewind(self, now: float) -> None:
        self.began_at = min(self.began_at, now)
        self.turn_at, self.spoke_at = min(self.turn_at, now), min(self.spoke_at, now)
        self.moved_at, self.background_at = min(self.moved_at, now), min(self.background_at, now)
        for receipt in self.receipts:
            receipt.at, receipt.spoke_before = min(receipt.at, now), min(receipt.spoke_before, now)
            receipt.ended_at = receipt.ended_at and min(receipt.ended_at, now)

    def moved(self, at: float) -> None:
        if at >= self.turn_at:
            self.moved_at = max(self.moved_at, at)

    def replied(self, text: str) -> None:
        if self.ours:
            self.our_reply = text[:_KEPT]

    def ended(self, turn: Turn, cause: Cause | None = None, *, at: float = 0) -> None:
        """`Turn.RUNNING` opens the newest turn again."""
        # A prompt that arrives in mid-turn may be absorbed, so that one end closes both.
        for receipt in self.receipts:
            if receipt.ended_at is None or receipt is self.receipts[-1]:
                receipt.outcome = turn
                receipt.ended_at = None if turn is Turn.RUNNING else max(at, receipt.at)
        if self.ours or self.our_turn is Turn.RUNNING:
            self.our_turn = turn
        if self.receipts and turn in {Turn.DONE, Turn.API_ERROR}:
            self.receipts[-1].answered = True
        self.turn, self.cause = turn, cause
        self.tools = []
