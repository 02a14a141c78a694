"""Raises this process's limit on open files, which its children inherit."""

import resource
from contextlib import suppress

from nezuban_common.macos import is_macos

# macOS gives a process 256, and Codex runs out. This is OPEN_MAX, which every version accepts.
MACOS_OPEN_FILES = 10240


def allow_open_files(wanted: int = 0) -> None:
    """Allow at least that many, and on macOS enough for an agent, up to the hard limit."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if is_macos():
        wanted = max(wanted, MACOS_OPEN_FILES)
    if hard != resource.RLIM_INFINITY:
        wanted = min(wanted, hard)
    if 0 < soft < wanted:
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
