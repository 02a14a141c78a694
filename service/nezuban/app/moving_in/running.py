"""Finds the agents that the person runs in a folder. None is signalled or typed to."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path, PurePath

import psutil
from msgspec import Struct

from nezuban.app.enrolment import built_in_agents
from nezuban.home import RESIDENT_VARIABLE
from nezuban_common.agents.description import Agent
from nezuban_common.agents.known import describe_agent
from nezuban_common.paths import same_path
from nezuban_memory.transcripts.finding import FoundSession
from nezuban_supervisor.drivers.rows import parse
from nezuban_supervisor.errors import TmuxError
from nezuban_supervisor.processes import facts
from nezuban_supervisor.processes.identity import ProcessId
from nezuban_supervisor.tmux.server import TmuxServer

_AGENTS = built_in_agents()
_INTERPRETERS = frozenset({"node", "nodejs", "bun"})


class RunningAgent(Struct, frozen=True, kw_only=True):
    """An agent on a terminal of the person's own.

    `program` is the path of what it runs, or empty if that is not known.
    `settings_folder` has the variable that moves its settings, if it was started with one.
    """

    agent: str
    process: ProcessId
    started_at: float
    terminal: str
    tmux_session: str | None
    program: str
    arguments: tuple[str, ...]
    settings_folder: dict[str, str]

    @property
    def description(self) -> Agent:
        return describe_agent(self.agent)


def find_running(work: Path) -> list[RunningAgent]:
    """One that has no terminal is a server or a script's, and nobody could close it."""
    found = {pid: agent for pid in psutil.pids() if (agent := _as_agent(pid, work))}
    # An agent may be a launcher with the real program under it, and may run other agents.
    return [agent for pid, agent in found.items() if found.keys().isdisjoint(_ancestors(pid))]


def stated_session(running: RunningAgent, known: Sequence[FoundSession]) -> str | None:
    """The session that the process names in a file, or whose transcript it holds open."""
    agent = running.description
    if agent.live_session:
        name, key = agent.live_session
        with suppress(OSError):
            home = agent.home_folder({"HOME": str(Path.home()), **running.settings_folder})
            path = home / name.format(pid=running.process.pid)
            # An older file was left by a killed agent that had this pid.
            is_its_own = path.stat().st_mtime >= running.started_at - 1
            if is_its_own and (session := (parse(path.read_bytes()) or {}).get(key)):
                return str(session)
    held = {path for pid in facts.tree_of(running.process.pid) for path in _open_files(pid)}
    own = (each for each in reversed(known) if each.agent is agent)
    return next((each.id for each in own if each.transcript.resolve() in held), None)


def is_held(session: FoundSession) -> bool:
    """Whether any process of its agent, such as a shared server, has its transcript open."""
    transcript = session.transcript.resolve()
    own = (pid for pid in psutil.pids() if _program_of(pid)[0] is session.agent)
    return any(transcript in _open_files(pid) for pid in own)


def _program_of(pid: int) -> tuple[Agent | None, list[str]]:
    """The agent that the process is, if any, and its words from the program on."""
    words = [word for word in facts.command_line_of(pid) or () if word]
    if words and PurePath(words[0]).name in _INTERPRETERS:
        script = next((at for at, word in enumerate(words) if at and word[0] != "-"), len(words))
        words = words[script:]
    program = PurePath(words[0]).name.removesuffix(".js").removesuffix(".exe") if words else ""
    return next((each for each in _AGENTS if each.program == program), None), words


def _as_agent(pid: int, work: Path) -> RunningAgent | None:
    agent, words = _program_of(pid)
    if agent is None:
        return None
    with suppress(*facts.PROCESS_ERRORS):
        process, environment = psutil.Process(pid), facts.environment_of(pid) or {}
        is_persons = process.uids().real == os.getuid() and RESIDENT_VARIABLE not in environment
        is_there = is_persons and same_path(process.cwd(), work)
        if is_there and (terminal := process.terminal()) and (identity := ProcessId.of(pid)):
            moved = {k: v for k, v in environment.items() if k == agent.folder_variable}
            return RunningAgent(
                agent=agent.name,
                process=identity,
                started_at=process.create_time(),
                terminal=terminal,
                tmux_session=_tmux_session(pid, environment.get("TMUX", "")),
                program=_path_of(words[0], work, environment.get("PATH", "")),
                arguments=tuple(words[1:]),
                settings_folder=moved,
            )
    return None


def _path_of(program: str, work: Path, path: str) -> str:
    return shutil.which(str(work / program) if os.sep in program else program, path=path) or ""


def _tmux_session(pid: int, variable: str) -> str | None:
    """$TMUX is the server's socket and two numbers. A program outside tmux may inherit it."""
    if socket := variable.rsplit(",", 2)[0]:
        with suppress(TmuxError):
            server = TmuxServer(Path(socket), Path(os.devnull), os.environ)
            rows = server.cmd("list-panes", "-a", "-F", "#{pane_pid} #{session_name}").stdout
            sessions = dict(row.partition(" ")[::2] for row in rows)
            return next(filter(None, (sessions.get(str(p)) for p in (pid, *_ancestors(pid)))), None)
    return None


def _ancestors(pid: int) -> Iterator[int]:
    while pid > 1 and (pid := facts.parent_of(pid) or 0):
        yield pid


def _open_files(pid: int) -> list[Path]:
    files = facts.read_fact(lambda: psutil.Process(pid).open_files())
    return [Path(file.path) for file in files or ()]
