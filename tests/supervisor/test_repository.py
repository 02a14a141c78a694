"""Reading a real git repository."""

import os
import subprocess

import pytest

from nezuban_supervisor.repository import RepositoryReader, other_worktree, read_repository
from tests.support.programs import bare_env
from tests.support.site import until


@pytest.fixture
def env(tmp_path):
    return bare_env(tmp_path)


@pytest.fixture
def work(tmp_path):
    (tmp_path / "work").mkdir()
    return tmp_path / "work"


@pytest.fixture
def git(work, env):
    def run(*arguments):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        subprocess.run(["git", *identity, *arguments], cwd=work, env=env, check=True)

    run("init", "-qb", "glaze")
    for name in ("kept.txt", "changed.txt"):
        (work / name).write_text("first")
    run("add", ".")
    run("commit", "-qm", "first")
    return run


@pytest.mark.usefixtures("git")
def test_the_branch_and_the_changes_are_read_under_another_programs_lock(work, env):
    (work / "changed.txt").write_text("second")
    (work / "新しい.txt").touch()
    (work / ".git" / "index.lock").touch()

    found = read_repository(work, env)

    assert (found.branch, found.changes) == ("glaze", (" M changed.txt", "?? 新しい.txt"))


def test_no_program_of_the_repositorys_is_run_and_its_index_is_not_written(git, work, env):
    hook, mark = work / ".git" / "hooks" / "post-index-change", work.parent / "ran"
    hook.parent.mkdir(exist_ok=True)
    hook.write_text(f"#!/bin/sh\ntouch {mark}\n")
    hook.chmod(0o700)
    for key in ("core.fsmonitor", "filter.big.clean", "filter.big.process"):
        git("config", key, str(hook))
    git("config", "filter.big.required", "true")
    (work / ".git" / "info").mkdir(exist_ok=True)
    (work / ".git" / "info" / "attributes").write_text("* filter=big\n")
    os.utime(work / "kept.txt", (1, 1))
    index = (work / ".git" / "index").read_bytes()

    assert read_repository(work, env).changes == ()
    assert not mark.exists()
    assert (work / ".git" / "index").read_bytes() == index


@pytest.mark.usefixtures("git")
def test_a_git_that_hangs_is_not_waited_for(work, env, tmp_path):
    slow, go = tmp_path / "bin" / "git", tmp_path / "go"
    slow.parent.mkdir()
    slow.write_text(f"#!/bin/sh\nuntil [ -e {go} ]; do sleep 0.1; done\necho '## late'\n")
    slow.chmod(0o700)
    reader = RepositoryReader()

    reader.begin(work, {**env, "PATH": f"{slow.parent}:{env['PATH']}"})

    assert reader.take() is None
    go.touch()
    assert until(reader.take).branch == "late"


def test_only_another_linked_worktree_is_named(git, work, tmp_path):
    git("worktree", "add", "-q", "../other")
    other = (tmp_path / "other").resolve()

    assert other_worktree(other, work) == other
    assert [other_worktree(*pair) for pair in ((work, work), (other, other))] == [None, None]
    assert other_worktree(tmp_path / "gone", work) is None
