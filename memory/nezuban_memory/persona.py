"""Read and write persona.md: who a companion is, in the person's own words."""

from pathlib import Path

from nezuban_memory.files import read_text, write_atomic
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.own_words import own_words

_LONGEST = 20_000


def persona_path(folder: MemoryFolder) -> Path:
    return folder.root / "persona.md"


def read_persona(folder: MemoryFolder) -> str:
    """Empty if there is none."""
    path = persona_path(folder)
    return read_text(path).strip() if path.exists() else ""


def checked_persona(text: str) -> str:
    return own_words(text, "persona", _LONGEST)


def write_persona(folder: MemoryFolder, text: str) -> None:
    write_atomic(persona_path(folder), checked_persona(text) + "\n")
