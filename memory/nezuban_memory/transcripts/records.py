"""The one record type that every transcript reader yields."""

import hashlib
from enum import StrEnum
from typing import Any

import msgspec

Row = dict[str, Any]


class Kind(StrEnum):
    """What an entry is. An event is system text that can set the agent working.

    An automatic prompt is one that no person sent, such as a routine's or a scheduled task's.
    """

    PERSON = "person"
    AUTOMATIC = "automatic"
    AGENT = "agent"
    TOOL_CALL = "tool_call"
    TOOL_RESULT = "tool_result"
    THINKING = "thinking"
    IMAGE = "image"
    SYSTEM = "system"
    EVENT = "event"


WORDS = frozenset({Kind.PERSON, Kind.AUTOMATIC, Kind.AGENT})


class Entry(msgspec.Struct, frozen=True):
    """One message, or one piece of detail.

    `identity` names it among all transcripts, and is empty where the format has no ids.
    `call` ties a tool's result to its call. `ours` marks what nezuban itself put there.

    A reader sets `typed` where it knows the person's own words within an entry. `read_entries` then
    gives those as a message, with the hash of the entry as it stood in `origin`. It is `extracted`
    if that entry, such as a tool's result, is kept beside it.

    `turn_key` names the turn that a prompt opens, where forks copy entries that have no identity.
    """

    kind: Kind
    text: str
    name: str = ""
    call: str = ""
    identity: str = ""
    time: float | None = None
    mid_turn: bool = False
    ours: bool = False
    typed: str = ""
    origin: int | None = None
    extracted: bool = False
    failed: bool = False  # of a tool's result
    turn_key: int | None = None


class Lineage(msgspec.Struct):
    """Where a transcript comes from, in a format whose forks copy rows under new times."""

    sessions: list[str] = []  # its own, then its ancestors
    forked_at: float | None = None
    copying: bool = False  # the rows are copies of an ancestor's
    copied_at: float = 0  # the time of the latest copy
    said_at: float | None = None  # when the turn that is being copied began, if that is known
    key: int | None = None  # from which the next turn's key is made


class Reading(msgspec.Struct):
    """What the rows so far have told. It is stored, to read on later, and so holds no words."""

    agent: str
    session: str
    cwd: str = ""
    model: str = ""
    context_tokens: int | None = None
    context_window: int | None = None
    subagent: bool = False
    begun: bool = False
    time: float | None = None
    in_our_turn: bool = False
    our_calls: list[str] = []
    repeats: dict[str, list[str]] = {}
    reopened: bool = False  # what follows may be a replay of earlier rows
    replaying: bool = False
    in_automatic_turn: bool = False
    automatic_calls: list[str] = []
    lineage: Lineage = msgspec.field(default_factory=Lineage)


def entry_hash(entry: Entry) -> int:
    """What the archive knows an entry by. Rewording it does not change that.

    The text is part of it, because some transcripts give one id to different rows.
    """
    if entry.origin is not None:
        return entry.origin
    return digest(entry.identity or entry.time, entry.kind, entry.text)


def digest(*parts: object) -> int:
    """A signed 64-bit hash. The archive stores these, so it must never change."""
    data = "\0".join(map(str, parts)).encode(errors="replace")
    return int.from_bytes(hashlib.sha256(data).digest()[:8], signed=True)
