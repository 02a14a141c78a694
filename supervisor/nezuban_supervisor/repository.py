"""Reads a git repository's branch and changes, without its hooks, its filters or its lock."""

import os
import subprocess
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from nezuban_common.errors import NezubanError
from nezuban_common.paths import real_path

_TIMEOUT = 20.0
_PATIENCE = 0.2  # the most that a start waits
_JUST_BEGUN = 10.0
_FRESH = 900.0
_MOST_CHANGES = 500
_SETTINGS = {
    "core.fsmonitor": "false",
    "core.hooksPath": "/dev/null",
    "core.quotePath": "false",
    "core.bigFileThreshold": "8m",  # a larger file counts as binary, and is not compared
    "log.showSignature": "false",  # it would run gpg.program
}
_ENVIRONMENT = {
    "GIT_CONFIG_COUNT": "0",
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "",  # an older git would still fetch what a partial clone lacks
    "LC_ALL": "C",
}


class GitError(NezubanError):
    """`why` is git's own first line, where it gave one."""

    def __init__(self, folder: Path, why: str) -> None:
        super().__init__(f"cannot read the repository in {folder}: {why}. Try `git status` there.")
        self.why = why


class Repository(Struct, frozen=True):
    """`branch` and each of `changes` are as `git status --short --branch` words them."""

    branch: str
    changes: tuple[str, ...]


def top_of(folder: Path) -> Path | None:
    with suppress(OSError):
        folder = real_path(folder)
        return next((each for each in (folder, *folder.parents) if (each / ".git").exists()), None)
    return None


def other_worktree(folder: Path, start: Path) -> Path | None:
    """The linked worktree that `folder` lies in, unless `start` lies in the same."""
    top = top_of(folder) if folder.is_dir() else None
    return top if top and (top / ".git").is_file() and top != top_of(start) else None


class Git:
    """Runs git's reading commands in a folder. No hook, filter or file monitor runs with them."""

    def __init__(self, folder: Path, environment: Mapping[str, str]) -> None:
        self._folder = folder
        self._environment = {**environment, **_ENVIRONMENT}
        # To compare a file that was touched, git would run it through its clean filter.
        filters = self._run(("config", "--name-only", "--get-regexp", r"^filter\."))
        settings = _SETTINGS | dict.fromkeys(os.fsdecode(filters.stdout).splitlines(), "")
        self._environment["GIT_CONFIG_COUNT"] = str(len(settings))
        for number, (key, value) in enumerate(settings.items()):
            self._environment[f"GIT_CONFIG_KEY_{number}"] = key
            self._environment[f"GIT_CONFIG_VALUE_{number}"] = value

    def read(self, *arguments: str) -> bytes:
        done = self._run(arguments)
        if done.returncode:
            said = done.stderr.decode(errors="replace").strip().splitlines()
            raise GitError(self._folder, said[0] if said else f"exit status {done.returncode}")
        return done.stdout

    def _run(self, arguments: Sequence[str]) -> subprocess.CompletedProcess[bytes]:
        try:
            return subprocess.run(
                ["git", "--no-optional-locks", *arguments],  # noqa: S607
                cwd=self._folder,
                env=self._environment,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=_TIMEOUT,
                check=False,
            )
        except subprocess.TimeoutExpired as error:
            raise GitError(self._folder, f"git took more than {_TIMEOUT:.0f} s") from error
        except OSError as error:
            raise GitError(self._folder, f"{error.filename}: {error.strerror}") from error


def read_repository(folder: Path, environment: Mapping[str, str]) -> Repository | None:
    options = ("--porcelain=v1", "--branch", "--no-renames", "--ignore-submodules")
    with suppress(GitError):
        status = Git(folder, environment).read("status", *options)
        if rows := status.decode(errors="replace").splitlines():
            return Repository(rows[0].removeprefix("## "), tuple(rows[1 : _MOST_CHANGES + 1]))
    return None


class RepositoryReader:
    """Reads on a thread of its own, so that a slow repository delays nothing."""

    def __init__(self) -> None:
        self._thread: threading.Thread | None = None
        self._begun_at = 0.0
        self._result: tuple[float, Repository | None] = (0, None)

    def begin(self, folder: Path, environment: Mapping[str, str]) -> None:
        """Start a reading, unless one is under way or has only just begun."""
        now = time.monotonic()
        busy = self._thread and (self._thread.is_alive() or now - self._begun_at < _JUST_BEGUN)
        if busy or top_of(folder) is None:  # on a Mac, merely running git can open an installer
            return

        def read() -> None:
            self._result = (now, read_repository(folder, environment))

        self._thread, self._begun_at = threading.Thread(target=read, daemon=True), now
        self._thread.start()

    def take(self) -> Repository | None:
        """The newest reading, which is an earlier one if the last takes too long."""
        if self._thread:
            self._thread.join(_PATIENCE)
        (at, repository), self._result, self._begun_at = self._result, (0, None), 0
        return repository if time.monotonic() - at < _FRESH else None
