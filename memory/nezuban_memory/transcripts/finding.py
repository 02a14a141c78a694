"""Find the sessions that the agents have had in a folder, among all that they keep."""

import hashlib
import itertools
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from nezuban_common.agents.description import Agent
from nezuban_common.paths import same_path
from nezuban_memory.errors import BadInputError
from nezuban_memory.transcripts.formats import begin_reading, read_entries
from nezuban_memory.transcripts.lines import open_transcript, read_lines

_LINES_TO_NAME_A_FOLDER = 100


class FoundSession(NamedTuple):
    """`written_at` is in seconds since the epoch."""

    agent: Agent
    id: str
    transcript: Path
    written_at: float


class Found(NamedTuple):
    """The sessions, oldest first, and why each file that may be another could not be read."""

    sessions: list[FoundSession]
    unreadable: list[str]


def find_sessions(
    work: Path, agents: Sequence[Agent], environments: Sequence[Mapping[str, str]]
) -> Found:
    """The sessions that were begun in `work` itself. Those of subagents are left out.

    They are sought wherever each agent keeps them with one of these environments.
    """
    found = Found([], [])
    for agent in agents:
        patterns = agent.transcripts.kept_in if agent.transcripts else ()
        homes = {agent.home_folder(environment).resolve() for environment in environments}
        for path in (path for home in homes for each in patterns for path in home.glob(each)):
            try:
                if path.is_file() and (session := _session_in(work, agent, path)):
                    found.sessions.append(FoundSession(agent, session, path, path.stat().st_mtime))
            except (BadInputError, OSError) as error:
                found.unreadable.append(str(error))
    found.sessions.sort(key=lambda session: session.written_at)
    return found


def _session_in(work: Path, agent: Agent, path: Path) -> str | None:
    """The transcript's session id, if it was begun in that folder."""
    hash_key = agent.transcripts and agent.transcripts.folder_hash
    with open_transcript(path) as file:
        if (reading := begin_reading(path, file)) is None:
            return None
        file.seek(0)
        lines = itertools.islice(read_lines(file), _LINES_TO_NAME_A_FOLDER)
        for row in (row for line in lines for row in line.rows or ()):
            read_entries(row, reading)
            if reading.subagent:
                break
            if hash_key in row:
                is_here = row[hash_key] == hashlib.sha256(bytes(work)).hexdigest()
                return reading.session if is_here else None
            if reading.cwd:
                return reading.session if same_path(reading.cwd, work) else None
    return None
