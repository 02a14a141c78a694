"""Finds the files of each host: an agent whose description says that it runs hooks."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from nezuban_common.agents.description import Agent, Hooks
from nezuban_common.agents.known import AGENTS, describe_agent


class Moment(StrEnum):
    """What a hook says has happened."""

    START = "start"
    PROMPT = "prompt"
    STOP = "stop"
    END = "end"


@dataclass(frozen=True, kw_only=True)
class Host:
    """`events` names each moment in the host's words; `takes_at` is when it accepts context.

    `transcripts` finds a session's file under the user's folder, where hooks do not name it.
    """

    name: str
    title: str
    settings: str
    events: Mapping[Moment, str]
    project_settings: str | None = None
    folder_variable: str | None = None
    project_variable: str | None = None
    takes_at: Moment | None = Moment.PROMPT
    command_suffix: str | None = None
    transcripts: str | None = None
    advice: str = ""

    @property
    def hooks(self) -> Hooks:
        """The rest of what its description says of its hooks."""
        return describe_agent(self.name).hooks or Hooks()

    def folder(self, project: Path | None = None) -> Path:
        """Where it keeps its settings for a project, or for the user."""
        agent = describe_agent(self.name)._replace(folder_variable=self.folder_variable)
        if project:
            return project / agent.folder
        return agent.home_folder({**os.environ, "HOME": "~"}).expanduser().absolute()

    def settings_file(self, project: Path | None) -> Path:
        return self.folder(project) / ((project and self.project_settings) or self.settings)

    def command_file(self, project: Path | None, name: str) -> Path:
        return self.folder(project) / "commands" / f"{name}{self.command_suffix}"


def _host(agent: Agent, hooks: Hooks) -> Host:
    return Host(
        name=agent.name,
        title=agent.title,
        settings=hooks.settings,
        events=dict(zip(Moment, hooks.events, strict=True)),
        project_settings=hooks.project_settings,
        folder_variable=agent.folder_variable,
        project_variable=hooks.project_variable,
        takes_at=Moment(hooks.takes_context_at) if hooks.takes_context_at else None,
        command_suffix=hooks.command_suffix,
        transcripts=agent.transcripts.pattern if agent.transcripts else None,
        advice=hooks.advice,
    )


HOSTS = {name: _host(agent, agent.hooks) for name, agent in AGENTS.items() if agent.hooks}
