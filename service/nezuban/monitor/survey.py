"""Gathers what the monitor shows."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from msgspec import Struct

from nezuban.app.status import known_status
from nezuban.control.status import Status
from nezuban.errors import EXPECTED, explain
from nezuban.handoff.host_process import is_open
from nezuban.handoff.projects import project_memory
from nezuban.handoff.register import HookedSession, has_register, open_register
from nezuban.home import Home
from nezuban_common.agents.context_window import usual_window
from nezuban_common.agents.known import describe_agent
from nezuban_memory.stats import get_session

_UNHEARD_SECONDS = 3600  # for a session whose process is not known


class Context(Struct, frozen=True):
    """The size of the latest model call, by the transcript's own count."""

    tokens: int
    window: int | None


class Row(Struct, frozen=True, kw_only=True):
    """`name` is a resident's, or the path of a hooked session's project: what -r takes."""

    kind: Literal["resident", "hooked"]
    name: str
    agent: str
    state: str
    session: str | None = None
    model: str | None = None
    context: Context | None = None


class Survey(Struct, frozen=True):
    """`faults` say what could not be read."""

    daemon: bool
    sessions: tuple[Row, ...]
    faults: tuple[str, ...] = ()


def survey(home: Home) -> Survey:
    rows: list[Row] = []
    faults = []
    daemon = False
    try:
        status = known_status(home)
        daemon = bool(status.daemon_pid)
        rows += _residents(status)
    except EXPECTED as error:
        faults.append(explain(error))
    try:
        rows += (_hooked(home, session) for session in _open_sessions(home))
    except EXPECTED as error:
        faults.append(explain(error))
    return Survey(daemon, tuple(rows), tuple(dict.fromkeys(faults)))


def _residents(status: Status) -> Iterator[Row]:
    for each in status.residents:
        yield Row(
            kind="resident",
            name=each.name,
            agent=each.agent,
            state=each.state,
            session=each.session,
            model=each.model,
            context=Context(each.context.tokens, each.context.window) if each.context else None,
        )


def _open_sessions(home: Home) -> list[HookedSession]:
    if not has_register(home):
        return []
    with open_register(home) as register:
        sessions = register.open_sessions()
    shown = []
    windows = set()
    for session in sessions:
        twin = session.fresh and session.process in windows
        recent = time.time() - session.updated < _UNHEARD_SECONDS
        if not twin and (is_open(session.process) if session.process else recent):
            shown.append(session)
            windows.add(session.process)
    return sorted(shown, key=lambda session: (session.project, session.started))


def _hooked(home: Home, session: HookedSession) -> Row:
    folder = project_memory(home, Path(session.project))
    archived = get_session(folder, session.id) if folder.archive.exists() else None
    context = None
    if archived and (tokens := archived.context_tokens):
        reported = session.context_window or archived.context_window
        window = reported or usual_window(describe_agent(session.host), tokens)
        context = Context(tokens, window)
    return Row(
        kind="hooked",
        name=session.project,
        agent=session.host,
        state=session.state,
        session=session.id,
        model=(archived and archived.model) or session.model or None,
        context=context,
    )
