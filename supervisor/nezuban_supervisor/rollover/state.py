"""The words and the stored state of one rollover."""

from enum import StrEnum

from msgspec import Struct


class Trigger(StrEnum):
    """What began a rollover."""

    MANUAL = "manual"
    STOP = "stop"
    RESUME = "resume"
    SCHEDULE = "schedule"
    CATCH_UP = "catch_up"
    RETRY = "retry"
    CONTEXT = "context"
    CHECKPOINT = "checkpoint"
    FROZEN = "frozen"
    CRASH = "crash"


class Phase(StrEnum):
    """Where a rollover stands."""

    WAITING = "waiting"
    SENDING = "sending"
    FLUSHING = "flushing"
    STORING = "storing"
    RESCUING = "rescuing"
    CHECKING = "checking"
    CLEARING = "clearing"
    STOPPING = "stopping"
    STARTING = "starting"
    BRIEFING = "briefing"
    DONE = "done"


class Outcome(StrEnum):
    """What became of the flush."""

    SAVED = "saved"
    NOTHING = "nothing"
    UNCONFIRMED = "unconfirmed"
    SKIPPED = "skipped"


class Reason(StrEnum):
    """Why a flush is unconfirmed."""

    BUSY = "busy"
    BLOCKED = "blocked"
    DRAFT = "draft"
    ACTIVE = "active"
    UNKNOWN_SCREEN = "unknown_screen"
    NO_TURN = "no_turn"
    NO_NOTE = "no_note"
    API_ERROR = "api_error"
    INTERRUPTED = "interrupted"
    TIMEOUT = "timeout"
    DIED = "died"
    STORAGE = "storage"
    USAGE_LIMIT = "usage_limit"


NOT_SENT = frozenset(
    {
        Reason.BUSY,
        Reason.BLOCKED,
        Reason.DRAFT,
        Reason.ACTIVE,
        Reason.UNKNOWN_SCREEN,
        Reason.USAGE_LIMIT,
    }
)


class After(StrEnum):
    """What is done with the agent once its memory is safe."""

    RESTART = "restart"
    CLEAR = "clear"
    KEEP = "keep"
    STOP = "stop"


class Order(Struct, frozen=True, kw_only=True):
    """A person's request for a rollover."""

    trigger: Trigger = Trigger.MANUAL
    timeout: float | None = None
    force: bool = False
    restart: bool = True
    resume: str | None = None
    from_inside: bool = False


class Policy(Struct, frozen=True, kw_only=True):
    """How one rollover is to behave. Times are in seconds."""

    after: After = After.RESTART
    deadline: float
    flush_timeout: float
    prompts: int = 3
    rescue: bool = False
    # The clock retries, and spares an agent that is in use. A person's order does neither.
    by_clock: bool = False
    quiet: float = 0
    work_window: float = 0
    # How long to wait at something that only a person can clear. None: until the deadline.
    patience: float | None = None
    resume: str | None = None


class Step(Struct, frozen=True):
    """One line of a rollover's journal."""

    phase: Phase
    at: float


class Left(Struct, frozen=True, kw_only=True):
    """What became of the work of an agent that was stopped."""

    ended: tuple[str, ...] = ()  # command lines
    spared: tuple[str, ...] = ()
    taken_over: tuple[int, ...] = ()  # the routines that its scheduled tasks became
    kept_modes: tuple[str, ...] = ()  # lowered by hand, and so given to the next agent
    dropped_modes: tuple[str, ...] = ()  # raised by hand, and so not given


class Rollover(Struct, frozen=True, kw_only=True):
    """Everything needed to report a rollover, or to take it up again."""

    id: str
    trigger: Trigger
    policy: Policy
    phase: Phase = Phase.WAITING
    steps: tuple[Step, ...] = ()

    verdict: Outcome | None = None
    reason: Reason | None = None
    obstacle: Reason | None = None
    error: str | None = None
    busy_seen: bool = False
    saved_once: bool = False
    rescued: bool = False
    stopped: bool = False
    restarted: bool = False
    cleared: bool = False
    briefed: bool = False
    briefing: str | None = None
    strata: tuple[str, ...] = ()
    swept: tuple[str, ...] = ()
    spared: tuple[str, ...] = ()
    left: Left = Left()

    attempts: int = 0
    prompts: int = 0
    was_idle: bool = False  # before the prompt, so that an error after it is a new one
    # When the person had last spoken, as of the prompt or the rescue.
    spoke_at: float = 0

    # Timers count watched seconds, so that sleep, downtime and a reset clock expire none.
    seen_at: float = 0
    elapsed: float = 0
    entered: float = 0
    retry_at: float = 0
    ready_since: float | None = None
    stuck_since: float | None = None

    @property
    def note(self) -> str:
        """The file name of the current attempt's note."""
        return f"{self.id}-{self.attempts}.md"

    @property
    def outcome(self) -> Outcome | None:
        return self.verdict if self.phase is Phase.DONE else None
