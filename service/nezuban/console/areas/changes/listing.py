"""Lists a repository's branch, changed files and newest commits.

Diffs come from git's plumbing, which never writes the index, and ignores the settings that would
run an external diff or a textconv.
"""

import hashlib
import os
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from nezuban_supervisor.repository import Git

Group = Literal["conflicted", "staged", "unstaged", "untracked", "committed"]

COMMITS = 10
NO_PROGRAMS = ("--no-ext-diff", "--no-textconv", "--ignore-submodules=dirty")
_ACTIONS = {"A": "added", "D": "deleted", "R": "renamed"}


class ChangedFile(Struct, frozen=True):
    """`path` counts from the top of the repository. A binary file has no `added` or `removed`.

    `command` prints its patch, and is empty for a file that git does not track.
    """

    group: Group
    path: str
    action: str
    command: tuple[str, ...] = ()
    old_path: str = ""
    added: int | None = None
    removed: int | None = None

    @property
    def key(self) -> str:
        """Names it in an address, whatever bytes its path holds."""
        return f"{self.group}-{hashlib.sha256(os.fsencode(self.path)).hexdigest()[:16]}"


class Branch(Struct, frozen=True):
    """`name` is empty on a detached HEAD, and `commit` before the first commit."""

    name: str
    commit: str
    upstream: str
    ahead: int
    behind: int


class Commit(Struct, frozen=True):
    """`parent` is the first one, and empty for a root commit."""

    id: str
    parent: str
    time: int
    author: str
    subject: str
    body: str


def read_status(git: Git) -> tuple[Branch, list[ChangedFile]]:
    """A file that was changed again after it was staged is listed in both groups."""
    # A repository of dotfiles turns these off, or it would list all of a home folder.
    wanted = git.read("config", "--default=all", "status.showUntrackedFiles").strip().lower()
    untracked = "no" if wanted in {b"no", b"false"} else "all"
    options = ("--porcelain=v2", "--branch", "-z", f"--untracked-files={untracked}", "--no-renames")
    headers: dict[str, str] = {}
    paths: dict[Group, list[str]] = {
        "conflicted": [],
        "staged": [],
        "unstaged": [],
        "untracked": [],
    }
    for row in _fields(git.read("status", *options, "--ignore-submodules=dirty")):
        if row[0] == "#":
            key, _, headers[key] = row[2:].partition(" ")
        elif row[0] == "?":
            paths["untracked"].append(row[2:])
        elif row[0] == "u":
            paths["conflicted"].append(row.split(" ", 10)[-1])
        elif row[0] == "1":
            if row[2] != ".":
                paths["staged"].append(row.split(" ", 8)[-1])
            if row[3] != ".":
                paths["unstaged"].append(row.split(" ", 8)[-1])
    branch = _branch(headers)
    base = branch.commit or git.read("hash-object", "-t", "tree", "--stdin").decode().strip()
    files = [
        ChangedFile("conflicted", path, "conflicted", _patch(("diff-index", base), path))
        for path in paths["conflicted"]
    ]
    comparisons: dict[Group, tuple[str, ...]] = {
        "staged": ("diff-index", "--cached", base),
        "unstaged": ("diff-files",),
    }
    for group, comparison in comparisons.items():
        # The plumbing also lists files that were only touched, or only meant to be added.
        if changed := set(paths[group]):
            files += (each for each in _compared(git, group, comparison) if each.path in changed)
    return branch, files + [ChangedFile("untracked", path, "added") for path in paths["untracked"]]


def read_commits(git: Git) -> list[Commit]:
    """The newest of the branch, which may have none yet."""
    fields = "--format=%H%x00%P%x00%ct%x00%an%x00%s%x00%b"
    options = (f"-{COMMITS}", "-z", "--encoding=UTF-8", "--ignore-missing", fields, "HEAD", "--")
    parts = iter(git.read("log", *options).decode(errors="replace").split("\0")[:-1])
    return [
        Commit(name, parents.partition(" ")[0], int(time or 0), author, subject, body.strip())
        for name, parents, time, author, subject, body in zip(*[parts] * 6, strict=True)
    ]


def files_of(git: Git, commit: Commit) -> list[ChangedFile]:
    """For a merge, what it brought to the branch."""
    comparison = ("diff-tree", "-r", "--no-commit-id", commit.parent or "--root", commit.id)
    return list(_compared(git, "committed", comparison))


def _branch(headers: dict[str, str]) -> Branch:
    ahead, behind = (abs(int(count)) for count in headers.get("branch.ab", "0 0").split())
    return Branch(
        name=headers["branch.head"].replace("(detached)", ""),
        commit=headers["branch.oid"].replace("(initial)", ""),
        upstream=headers.get("branch.upstream", ""),
        ahead=ahead,
        behind=behind,
    )


def _compared(git: Git, group: Group, comparison: tuple[str, ...]) -> Iterator[ChangedFile]:
    """Git prints what happened to each file, and then the counts of each."""
    fields = iter(_fields(git.read(*comparison, *NO_PROGRAMS, "-M", "--raw", "--numstat", "-z")))
    found: list[tuple[str, str, str]] = []
    counts: dict[str, list[int | None]] = {}
    for field in fields:
        if field.startswith(":"):
            letter = field.rpartition(" ")[2][0]
            found.append((letter, next(fields) if letter == "R" else "", next(fields)))
        else:
            *numbers, path = field.split("\t", 2)
            if not path:
                _old, path = next(fields), next(fields)
            counts[path] = [int(number) if number != "-" else None for number in numbers]
    for letter, old_path, path in found:
        # A path also matches the files of a folder that has taken its place.
        command = _patch((*comparison, "-M", f"--diff-filter={letter}"), path, old_path)
        added, removed = counts.get(path, (0, 0))
        action = _ACTIONS.get(letter, "modified")
        yield ChangedFile(group, path, action, command, old_path, added, removed)


def _patch(comparison: tuple[str, ...], *paths: str) -> tuple[str, ...]:
    return (*comparison, *NO_PROGRAMS, "--patch", "--", *filter(None, paths))


def _fields(output: bytes) -> list[str]:
    return os.fsdecode(output).split("\0")[:-1]
