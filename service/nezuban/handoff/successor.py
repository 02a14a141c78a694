"""Composes a session's handoff, and the command that starts a successor with it."""

import re
import shutil
import time
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from nezuban.errors import UsageError
from nezuban.handoff.handler import HANDED_OVER
from nezuban.handoff.register import has_register, open_register
from nezuban.handoff.session_memory import archive_session
from nezuban.home import Home
from nezuban_common.agents.known import describe_agent
from nezuban_memory.archive.recall import recall, recent_turns
from nezuban_memory.archive.scope import Scope
from nezuban_memory.archive.turns import Turn
from nezuban_memory.briefing.compose import compose_briefing
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.prompts.catalog import briefing_as_prompt
from nezuban_memory.stats import get_session

_TURNS = 20


class Handoff(Struct, frozen=True, kw_only=True):
    """Fields may be added. Any other change raises `version`."""

    version: int = 1
    memory: str
    session: str
    agent: str
    predecessor: str | None
    agenda: str | None
    briefing: str
    turns: tuple[Turn, ...]


def compose_handoff(home: Home, folder: MemoryFolder, session: str | None) -> Handoff:
    """That of the named session, else of the newest baton's, else of the latest."""
    agendas = _catch_up(home, folder)
    latest = recall(folder, Scope(session or next(iter(agendas), None)), last=1).turns
    found = get_session(folder, latest[0].session) if latest else None
    if found is None:
        raise UsageError(
            f"cannot hand over from {folder.name}: there is no turn to hand over. "
            f"See its sessions with `{folder.command_line('stats')}`."
        )
    agenda = agendas.get(found.id) or None
    return Handoff(
        memory=folder.name,
        session=found.id,
        agent=found.agent,
        predecessor=found.predecessor,
        agenda=agenda,
        briefing=compose_briefing(folder, agenda=agenda, session=found.id),
        turns=tuple(reversed(recent_turns(folder, _TURNS, found.id))),
    )


def _catch_up(home: Home, folder: MemoryFolder) -> dict[str, str]:
    """Archive what no hook has yet, and give each baton's session with its agenda, newest first."""
    if not has_register(home):
        return {}
    with open_register(home) as register:
        batons = register.batons(folder.name, time.time())
        live = [each for each in register.open_sessions() if each.project == folder.name]
    for session in (*live, *(baton.session for baton in batons)):
        archive_session(home, session)
    return {b.session.id: b.agenda for b in batons if recent_turns(folder, 1, b.session.id)}


def successor_command(
    folder: MemoryFolder, handoff: Handoff, agent: str, arguments: Sequence[str]
) -> list[str]:
    described = describe_agent(Path(agent).name)
    program = shutil.which(agent if "/" in agent else described.program or agent)
    if program is None:
        raise UsageError(
            f'cannot start "{agent}": it is not on PATH. Install it, or give its whole path.'
        )
    prompt = f"{briefing_as_prompt(folder, handoff.briefing)}\n{HANDED_OVER}{handoff.session}"
    inert = re.sub(r"(?<!\w)@", r"\\@", prompt.replace("\0", ""))  # "@path" attaches a file
    return [str(Path(program).absolute()), *arguments, *described.prompt_options, inert]


def spend_baton(home: Home, session: str) -> None:
    if has_register(home):
        with open_register(home) as register:
            register.drop_baton(session)
