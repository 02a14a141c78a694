"""What `status` says of a resident."""

import datetime as dt
from datetime import datetime

from msgspec import Struct

from nezuban.state.journal import Record


class TmuxPlace(Struct, frozen=True):
    """Where to attach."""

    socket: str
    pane: str | None


class ContextUse(Struct, frozen=True):
    """The transcript's own token count."""

    tokens: int
    window: int


class NoticeRecord(Struct, frozen=True):
    """Something that needs the person."""

    kind: str
    text: str
    at: datetime


class RuleChange(Struct, frozen=True):
    """A rule that the agent has lately `added` or `closed`, as `action` says."""

    action: str
    id: str
    date: dt.date
    text: str
    why: str


class OpenDialog(Struct, frozen=True):
    """`gist` is the command or the question, masked."""

    id: str
    gist: str


class LastTurn(Struct, frozen=True):
    """The newest turn. It has an `id` while it can be stopped."""

    outcome: str
    id: str = ""
    error: str = ""


class ResidentStatus(Struct, frozen=True, kw_only=True):
    """Fields may be added, and never changed."""

    name: str
    agent: str
    dir: str | None
    state: str
    pid: int | None = None
    tmux: TmuxPlace | None = None
    next_rollover: datetime | None = None
    paused: bool = False
    briefed: bool = False
    session: str | None = None
    model: str | None = None
    context: ContextUse | None = None
    remote_control: bool = False
    link: str | None = None
    queued: int = 0
    held_drafts: tuple[str, ...] = ()
    retry_at: datetime | None = None
    last_output: str | None = None
    rollover: Record | None = None
    rule_changes: tuple[RuleChange, ...] = ()
    routines: int = 0  # active ones
    next_routine: datetime | None = None
    limit_resets_at: datetime | None = None
    dialog: OpenDialog | None = None
    turn: LastTurn | None = None
    obstacle: str | None = None  # why nothing can be typed now
    notices: tuple[NoticeRecord, ...] = ()


class Status(Struct, frozen=True, kw_only=True):
    """The whole home."""

    residents: tuple[ResidentStatus, ...]
    daemon_pid: int
    notices: tuple[NoticeRecord, ...] = ()
