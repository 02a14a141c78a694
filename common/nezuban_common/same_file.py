"""Compares paths as the file system does. A Mac's ignores case and Unicode composition."""

from pathlib import Path


def is_same_file(one: Path, other: Path) -> bool:
    """A path that cannot be reached is the same only as itself."""
    try:
        return one.samefile(other)
    except (OSError, ValueError):
        return one == other
