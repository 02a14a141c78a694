"""Compares paths as the file system does.

On macOS, names ignore case and Unicode composition, and `Path.resolve` corrects neither.
"""

import os
import unicodedata
from contextlib import suppress
from os.path import lexists
from pathlib import Path

from nezuban_common.macos import is_macos


def folded(text: str) -> str:
    """The same for all spellings of a name that a Mac's disk takes as one."""
    return unicodedata.normalize("NFC", unicodedata.normalize("NFD", text).casefold())


def real_path(path: Path | str) -> Path:
    """The absolute path without links, spelled as on disk. It is what `getcwd` gives there."""
    resolved = Path(os.path.realpath(path))
    if not is_macos():
        return resolved
    real = Path(resolved.anchor)
    for name in resolved.parts[1:]:
        real /= _stored_name(real, name)
    return real


def _stored_name(folder: Path, name: str) -> str:
    """A name that does not exist is kept, since a Mac's volume can be case-sensitive."""
    with suppress(OSError):
        if lexists(folder / name) and name not in (names := os.listdir(folder)):  # noqa: PTH208
            return next((other for other in names if folded(other) == folded(name)), name)
    return name


def same_path(one: Path | str, other: Path | str) -> bool:
    """Unlike `Path.samefile`, this also takes paths that do not exist."""
    return real_path(one) == real_path(other)


def lies_in(path: Path | str, folder: Path | str) -> bool:
    """Whether the path is that folder, or is inside it."""
    return real_path(path).is_relative_to(real_path(folder))


def spellings(path: Path | str) -> list[Path]:
    """The keys under which a program may have filed this path. The one on disk comes first."""
    forms = [real_path(path), Path(os.path.realpath(path))]
    if is_macos():
        forms += [
            Path(unicodedata.normalize(form, str(each)))
            for each in forms
            for form in ("NFC", "NFD")
        ]
    return list(dict.fromkeys(forms))
