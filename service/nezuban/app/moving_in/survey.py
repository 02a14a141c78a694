"""Looks at a folder once: who runs there, what was said there, and what restarts it."""

import os
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from nezuban.app.enrolment import built_in_agents, find_agent
from nezuban.app.moving_in.running import RunningAgent, find_running, stated_session
from nezuban.app.moving_in.schedulers import Job, find_jobs
from nezuban.app.residents import new_settings
from nezuban.config.model import ResidentConfig
from nezuban_common.agents.description import Agent
from nezuban_common.agents.known import describe_agent
from nezuban_memory.transcripts.finding import FoundSession, find_sessions


@dataclass(frozen=True)
class Survey:
    """`sessions` are oldest first. `unreadable` files may hold more of them."""

    running: list[RunningAgent]
    sessions: list[FoundSession]
    unreadable: list[str]

    @property
    def used_agents(self) -> list[Agent]:
        """Those that run, then those of the sessions, the latest first."""
        agents = [each.description for each in self.running]
        return list(dict.fromkeys([*agents, *(each.agent for each in reversed(self.sessions))]))

    def settings(self, work: Path, agent: str | None) -> ResidentConfig:
        """Those of a new resident, which gets the program and the login of an agent that runs."""
        usable = (each for each in self.running if each.program and agent in {None, each.agent})
        if (running := next(usable, None)) is None:
            return new_settings(work, agent or find_agent(self.used_agents))
        is_on_path = shutil.which(running.description.program)
        command = () if is_on_path else (running.program,)
        return replace(new_settings(work, running.agent, command), env=running.settings_folder)

    def session(self, identifier: str | None) -> FoundSession | None:
        return next((each for each in reversed(self.sessions) if each.id == identifier), None)

    def session_of(self, running: RunningAgent) -> str | None:
        """If it does not say, the last that was written while it ran, unless it has a twin."""
        if stated := stated_session(running, self.sessions):
            return stated
        if any(each.agent == running.agent and each != running for each in self.running):
            return None
        own = [each for each in self.sessions if each.agent.name == running.agent]
        return own[-1].id if own and own[-1].written_at >= running.started_at else None

    def jobs(self, agent: str) -> list[Job]:
        """Those that seem to kill or start this agent, or one that was used in the folder."""
        programs = {each.program for each in (describe_agent(agent), *self.used_agents)} - {""}
        in_tmux = {each.tmux_session for each in self.running if each.tmux_session}
        return find_jobs(programs, in_tmux) if programs else []


def survey(work: Path, *, earlier: Sequence[RunningAgent] = ()) -> Survey:
    """An agent's transcripts are also sought where a running or `earlier` one has its settings."""
    running = find_running(work)
    elsewhere = [each.settings_folder for each in (*earlier, *running)]
    environments = [os.environ, *({**os.environ, **each} for each in elsewhere)]
    return Survey(running, *find_sessions(work, built_in_agents(), environments))
