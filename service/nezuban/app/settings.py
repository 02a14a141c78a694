"""Changes config.toml or a resident's prompts.toml, and tells a running daemon."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

import tomlkit
from tomlkit.exceptions import TOMLKitError

from nezuban.config import edit
from nezuban.control.client import DaemonClient, NoDaemonError
from nezuban.errors import RefusedError, UsageError
from nezuban.home import Home
from nezuban_common.toml_reader import plain_key
from nezuban_memory.files import locked, read_text, write_atomic
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.prompts.templates import check_override


class BrokenPromptsError(RefusedError):
    """prompts.toml is not valid TOML, so nothing in it can be changed."""


class InvalidPromptError(UsageError):
    """The text cannot stand in for that prompt."""


def set_keys(home: Home, path: Sequence[str], values: Mapping[str, object]) -> None:
    """Change the table at `path` in config.toml. None takes a key out."""
    edit.set_keys(home, path, values)
    _tell_daemon(home)


def set_prompt(home: Home, folder: MemoryFolder, key: str, text: str | None) -> None:
    """Give a resident its own wording of a prompt. None goes back to the built-in one."""
    folder.create()
    with locked(folder.root):
        path = folder.prompts_file
        try:
            if text is not None:
                check_override(folder, key, text)
            document = tomlkit.parse(read_text(path) if path.exists() else "")
        except TOMLKitError as error:
            raise BrokenPromptsError(str(error)) from error
        except ValueError as error:
            raise InvalidPromptError(str(error)) from error
        written = next((k for k in document if plain_key(k.strip()) == key), key)
        if text is None:
            document.pop(written, None)
        else:
            document[written] = tomlkit.string(text, multiline="\n" in text)
        write_atomic(path, tomlkit.dumps(document))
    _tell_daemon(home)  # it then closes any notice about this file


def _tell_daemon(home: Home) -> None:
    with suppress(NoDaemonError):
        DaemonClient(home).reload()
