"""Tell which rows of a Codex rollout were copied from another, and name turns across rollouts.

A fork of a session whose history is not paginated begins with its own `session_meta`, then those
of its ancestors, then all of its parent's rows. The copies have the time of the fork.
"""

import re

from nezuban_memory.transcripts.content import first, object_of, text_of, time_of
from nezuban_memory.transcripts.records import Lineage, Reading, Row, digest

_UUID = re.compile(r"([0-9a-f]{8})-([0-9a-f]{4})-([0-9a-f])[0-9a-f]{3}-[0-9a-f-]{17}")
_PAUSE = 2.0  # the copies are written at once, so a pause of this many seconds ends them


def follow(row: Row, reading: Reading) -> None:
    """Bring the reading's lineage up to this row."""
    lineage, payload = reading.lineage, object_of(row.get("payload"))
    if lineage.copying and (time := time_of(row.get("timestamp"))):
        lineage.copying = bool(lineage.said_at) or time - lineage.copied_at < _PAUSE
        lineage.copied_at = time
    if row.get("type") == "session_meta" and lineage.key is None:
        _note_session(row, payload, lineage)
    elif payload.get("type") == "task_started":
        _note_turn(text_of(payload.get("turn_id")), lineage)
    elif payload.get("type") in ("task_complete", "turn_aborted"):
        lineage.said_at = None


def turn_key(prompt: str, reading: Reading) -> int | None:
    """The key of the turn that this prompt opens, which is the same in every copy of it.

    It is made from the turn's id. Early releases gave none, and there it is made from the first
    session's id and all the prompts so far.
    """
    lineage = reading.lineage
    if lineage.key is None and not lineage.sessions:
        return None
    before = lineage.sessions[-1] if lineage.key is None else lineage.key
    lineage.key = digest(before, "".join(prompt.split()))
    return lineage.key


def _note_session(row: Row, meta: Row, lineage: Lineage) -> None:
    parent = text_of(meta.get("forked_from_id"))
    if parent and not lineage.sessions:
        written = time_of(row.get("timestamp"))
        lineage.forked_at = time_of(meta.get("timestamp")) or written
        lineage.copied_at = written or 0
        # With a history base, the fork refers to its parent's rows and copies none.
        lineage.copying = lineage.forked_at is not None and not meta.get("history_base")
    named = filter(None, (text_of(first(meta, "id", "session_id")), parent))
    lineage.sessions = list(dict.fromkeys((*lineage.sessions, *named)))


def _note_turn(turn: str, lineage: Lineage) -> None:
    if not (found := _UUID.fullmatch(turn)):
        return
    lineage.key = digest(turn)
    if lineage.copying and lineage.forked_at and found[3] == "7":  # its first 48 bits are its time
        began = int(found[1] + found[2], 16) / 1000
        lineage.copying = began < lineage.forked_at
        lineage.said_at = began if lineage.copying else None
