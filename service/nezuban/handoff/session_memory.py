"""Archives a hooked session in its project's memory, and composes what hooks tell from there."""

import glob
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path

from nezuban.errors import NezubanError
from nezuban.handoff.hosts import HOSTS, Host
from nezuban.handoff.projects import project_memory
from nezuban.handoff.register import Baton, HookedSession
from nezuban.home import Home
from nezuban_memory.archive.capture import capture
from nezuban_memory.archive.recall import recent_turns
from nezuban_memory.briefing.compose import compose_briefing
from nezuban_memory.budget import units
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.lookup.detail import detail
from nezuban_memory.lookup.render import render_detail
from nezuban_memory.prompts.fence import fence
from nezuban_memory.prompts.marks import BRIEFING_PREFIX

HOOK_ROOM = 9500  # of the 10,000 that a host passes on whole


def archive_session(home: Home, session: HookedSession) -> MemoryFolder:
    """Bring the project's archive up to the end of the session's transcript."""
    folder = project_memory(home, Path(session.project))
    transcript = _transcript(session)
    if transcript and transcript.is_file() and transcript.stat().st_size:
        read = capture(folder, transcript, datetime.now(UTC), predecessor=session.predecessor)
        if read.agent is None:
            raise NezubanError(
                f"cannot archive {transcript}: its format is not known. Upgrade nezuban, then run "
                f"`{folder.command_line('import', str(transcript))}`."
            )
    return folder


def _transcript(session: HookedSession) -> Path | None:
    host = HOSTS[session.host]
    pattern = host.transcripts and host.transcripts.format(id=glob.escape(session.id))
    found = next(host.folder().glob(pattern), None) if pattern else None
    return found or (Path(session.transcript) if session.transcript else None)


def has_turns(home: Home, session: HookedSession) -> bool:
    return bool(recent_turns(archive_session(home, session), 1, session.id))


def has_answered(home: Home, session: HookedSession) -> bool:
    """For a session whose earlier prompts no hook saw."""
    turns = recent_turns(archive_session(home, session), 2, session.id)
    return any(message.role == "agent" for turn in turns for message in turn.messages)


def baton_text(home: Home, baton: Baton, host: Host, room: int) -> str:
    """What a successor is told, or "" if the session holds no turn."""
    folder = archive_session(home, baton.session)
    name = baton.session.id
    if not recent_turns(folder, 1, name):
        return ""
    return _fitted(
        host,
        room,
        lambda budget: compose_briefing(folder, budget=budget, agenda=baton.agenda, session=name),
    )


def detail_text(home: Home, session: HookedSession, reference: str, room: int) -> str:
    """With no reference, the project's latest turn."""
    folder = archive_session(home, session)
    reference = reference or next((turn.id for turn in recent_turns(folder, 1)), "")
    now = datetime.now(UTC)
    return _fitted(
        HOSTS[session.host],
        room,
        lambda budget: fence(render_detail(detail(folder, reference, now, budget=budget))),
    )


def _fitted(host: Host, room: int, compose: Callable[[int], str]) -> str:
    """Compose a text that fits the room. In bytes, Japanese takes three a character."""
    budget = room
    while True:
        text = BRIEFING_PREFIX + compose(budget)
        size = len(text.encode(errors="replace")) if host.hooks.counts_bytes else units(text)
        if size <= room or budget < 1000:
            return text
        budget = budget * 9 // 10
