"""The records that describe an agent.

They hold plain facts. Code that is particular to an agent stays in a module of its own, which
the description names as "module" or "module:Class" and does not import.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Literal, NamedTuple


class Transcripts(NamedTuple):
    """Where an agent keeps its transcripts, and how they are read."""

    reader: str  # the module that parses them
    has_ids: bool = False  # its reader gives each entry an identity
    pattern: str | None = None  # finds session {id} in its home folder, if hooks name no file
    fixed_stem: str | None = None  # if all have this name, and their folder has the session's id
    # Where it may move one: how many folders up, and the pattern from there for the name {}.
    moves_to: tuple[int, str] | None = None
    kept_in: tuple[str, ...] = ()  # the patterns that find every session in its home folder
    folder_hash: str | None = None  # a key of the first row, if that has only its folder's SHA-256
    # Its driver puts a backslash before these signs at the start of a message. The reader undoes
    # that, and the same for an @ that begins a word or, with `escapes_any_at`, stands anywhere.
    escaped_signs: str = "/!"
    escapes_any_at: bool = False


class Hooks(NamedTuple):
    """How an agent runs hooks and slash commands, in the sessions that are outside tmux."""

    settings: str = "settings.json"  # the file that lists them, in its home folder
    project_settings: str | None = None  # the same for a project, if its name differs
    settings_version: int | None = None  # the "version" that the file must state
    # Its names for a session's start, a prompt, the end of a turn and a session's end.
    events: tuple[str, str, str, str] = ("SessionStart", "UserPromptSubmit", "Stop", "SessionEnd")
    flat: bool = False  # entries and answers are flat objects, not nested like Claude Code's
    own_key: str | None = None  # a key that only its events have, if it runs another agent's hooks
    project_variable: str | None = None  # holds the project's folder while a hook runs
    takes_context_at: Literal["start", "prompt"] | None = "prompt"
    counts_bytes: bool = False  # it limits that context in bytes, not in UTF-16 units
    command_suffix: str | None = None  # of a slash command's file; None if it reads none
    command_arguments: str = ""  # stands in that file for what was typed after the command
    command_front_matter: bool = False
    advice: str = ""  # printed after `hooks install`


class Agent(NamedTuple):
    """What nezuban knows of one agent, apart from its screens and its own code."""

    name: str
    title: str
    program: str = ""

    folder: str = ""  # holds its settings, in the user's home and in a project
    folder_variable: str | None = None  # moves the one in the user's home
    variable_is_parent: bool = False  # the variable stands for HOME, not for the folder itself
    instructions: str | None = None  # the file of a project that it reads at each start
    # A JSON file in its home folder that names the session of process {pid}, and the key for that.
    live_session: tuple[str, str] | None = None
    release_advice: str = ""  # if a session may still be held once its terminal is closed

    prompt_options: tuple[str, ...] = ()  # come before a first prompt on its command line
    short_resume_options: tuple[str, ...] = ()  # open an existing conversation
    remote_options: tuple[str, ...] = ()  # offer the session for remote control
    # What it runs as a command when sent alone. Its driver and its transcript reader share these.
    command_words: tuple[str, ...] = ("exit", "quit")

    # For an agent that does not always report its context window. Sizes count tokens.
    usual_windows: tuple[int, ...] = ()
    model_windows: tuple[tuple[str, int], ...] = ()  # by the first word of the model's name

    needs_screen_rules: bool = False  # it has no rules file, so each resident must give its own
    driver: str | None = None  # without one, it is driven by its rules file alone
    engine: str | None = None  # runs it as an engine
    transcripts: Transcripts | None = None
    hooks: Hooks | None = None

    def home_folder(self, environment: Mapping[str, str]) -> Path:
        """Where it keeps the user's settings when it runs with these variables."""
        moved = environment.get(self.folder_variable or "")
        if moved and not self.variable_is_parent:
            return Path(moved)
        return Path(moved or environment.get("HOME") or "/", self.folder)
