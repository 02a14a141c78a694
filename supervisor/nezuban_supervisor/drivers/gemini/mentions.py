"""Keeps Gemini CLI from attaching a file for an @ in the person's words.

It takes an @ anywhere, even inside an address. A name that is no path is searched for as a part
of one, so `@property` attaches `docs/property_names.md`.
"""

import os
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from nezuban_supervisor.screen.matching import visible

_MENTION = re.compile(r"""(?<!\\)@(?=("|\\|[^\s,;!?()\[\]{}"'`]{1,300}))""")
_AGENTS = ("codebase_investigator", "cli_help", "generalist", "browser_agent")
_MOST_FILES = 20_000
_UNSEARCHED = (".git", "node_modules")


def escape_mentions(text: str, folders: Sequence[Path]) -> str:
    """Put a backslash before each @ that may name something in the workspace's folders."""
    if not _MENTION.search(text):
        return text
    files = list(islice(_files(folders), _MOST_FILES))
    listing = "\n".join(files).lower()

    def attaches(mention: str) -> bool:
        name = re.split(r"[:#]L?\d|\.+\Z", mention, maxsplit=1)[0] or mention
        return (
            len(files) == _MOST_FILES
            or name in _AGENTS
            or re.search(r'["\\*~]|://', name) is not None
            or name.lower() in listing
            or any(os.path.exists(folder / name) for folder in folders)  # noqa: PTH110 - never raises
        )

    return _MENTION.sub(lambda match: "\\@" if attaches(visible(match[1])) else "@", text)


def _files(folders: Sequence[Path]) -> Iterator[str]:
    for folder in folders:
        for parent, children, names in os.walk(folder):
            children[:] = [child for child in children if child not in _UNSEARCHED]
            yield from (f"{parent.removeprefix(str(folder))}/{name}" for name in names)
