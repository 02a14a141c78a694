"""The list of every transcript that a resident has had, and how to find one that has moved.

It is a file of its own, so that it outlasts a locked, damaged or restored archive.
"""

import glob
import itertools
import json
from collections.abc import Mapping
from pathlib import Path

import msgspec

from nezuban_common.agents.known import AGENTS
from nezuban_memory.errors import MemoryFaultError
from nezuban_memory.files import read_bytes, write_atomic
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.transcripts.lines import both_forms

_MOVES = [
    agent.transcripts.moves_to
    for agent in AGENTS.values()
    if agent.transcripts and agent.transcripts.moves_to
]


def read_list(folder: MemoryFolder) -> dict[Path, int]:
    """The transcripts, oldest first, each with a size that it is known to have reached."""
    path = folder.transcript_list
    if not path.exists():
        return {}
    try:
        sizes = msgspec.convert(json.loads(read_bytes(path)), dict[str, int])
    except (ValueError, msgspec.ValidationError) as error:
        raise MemoryFaultError(
            f"cannot read {path}: it is damaged. Move it aside, and a new list is begun."
        ) from error
    return {Path(name): size for name, size in sizes.items()}


def write_list(folder: MemoryFolder, sizes: Mapping[Path, int]) -> None:
    """Only the daemon writes it."""
    text = json.dumps({str(path): size for path, size in sizes.items()}, indent=0)
    write_atomic(folder.transcript_list, text + "\n")


def locate(transcript: Path) -> Path | None:
    """Where the transcript is now, compressed or not. Its name holds its session's id."""
    forms = dict.fromkeys((transcript, *both_forms(transcript)))
    moved = (
        path
        for up, pattern in _MOVES
        if up < len(transcript.parents)
        for form in forms
        for path in transcript.parents[up].glob(pattern.format(glob.escape(form.name)))
    )
    return next(filter(Path.is_file, itertools.chain(forms, moved)), None)
