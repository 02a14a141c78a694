"""What the Changes pages read from real repositories."""

import os
import sys

import pytest

from nezuban.console.areas.changes import find_top
from nezuban.console.areas.changes.listing import files_of, read_commits, read_status
from nezuban.console.areas.changes.patches import (
    LARGEST,
    DiffLine,
    parse_patch,
    read_new_file,
    readable,
)
from nezuban.home import Home
from nezuban.state.run import Run, RunFile
from nezuban_supervisor.repository import Git
from tests.service.console.repositories import Repo

TEN = "".join(f"line {number}\n" for number in range(1, 11))
SIGNS = {"added": "+", "removed": "-", "same": " ", "gap": "@"}


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "work")


def diff_of(repo, file):
    if not file.command:
        return read_new_file(repo.top / file.path)
    return parse_patch(Git(repo.top, repo.env).read(*file.command))


def changed(repo, files=None):
    """Each file's remark and its changed lines, by its group and path."""
    found = {}
    for file in read_status(Git(repo.top, repo.env))[1] if files is None else files:
        diff = diff_of(repo, file)
        lines = [SIGNS[line.kind] + line.text for line in readable(diff.lines)]
        found[file.group, file.path] = [diff.remark] * bool(diff.remark) + [
            line for line in lines if line[0] in "+-"
        ]
    return found


def test_every_kind_of_change_is_listed_with_its_diff(repo):
    names = ("both", "gone", "touched", "script", "linked", "becomes-folder")
    repo.commit("first", {**{n: f"{n}\n" for n in names}, "old": TEN, "logo": b"\0a"})
    repo.write("both", "staged\n")
    repo.git("mv", "old", "new")
    repo.write("new", TEN + "line 11\n")
    (repo.top / "becomes-folder").unlink()
    repo.write("becomes-folder/inner", "inner\n")
    repo.git("add", "-A")
    repo.write("both", "unstaged")
    repo.write("logo", b"\0b")
    (repo.top / "gone").unlink()
    (repo.top / "script").chmod(0o755)
    (repo.top / "linked").unlink()
    (repo.top / "linked").symlink_to("touched")
    os.utime(repo.top / "touched", (1, 1))
    repo.write("meant", "soon\n")
    repo.git("add", "-N", "meant")
    for name, content in {"deep/fresh": "a\n\nb\n", "empty": "", "photo": b"\xff\0"}.items():
        repo.write(name, content)
    Repo(repo.top / "vendor")

    assert changed(repo) == {
        ("staged", "becomes-folder"): ["-becomes-folder"],
        ("staged", "becomes-folder/inner"): ["+inner"],
        ("staged", "both"): ["-both", "+staged"],
        ("staged", "new"): ["+line 11"],
        ("unstaged", "both"): ["-staged", "+unstaged"],
        ("unstaged", "gone"): ["-gone"],
        ("unstaged", "linked"): ["link", "-linked", "+touched"],
        ("unstaged", "logo"): ["binary"],
        ("unstaged", "meant"): ["+soon"],
        ("unstaged", "script"): ["mode"],
        ("untracked", "deep/fresh"): ["+a", "+", "+b"],
        ("untracked", "empty"): ["no_lines"],
        ("untracked", "photo"): ["binary"],
        ("untracked", "vendor/"): ["repository"],
    }
    files = {file.path: file for file in read_status(Git(repo.top, repo.env))[1]}
    assert (files["new"].action, files["new"].old_path, files["new"].added) == ("renamed", "old", 1)
    assert (files["gone"].action, files["gone"].removed) == ("deleted", 1)


def test_odd_names_each_get_their_own_diff(repo):
    names = ["灯台 の章.md", "*", ":(top)x", "-p", "tab\tand\nnewline", 'a" b/c', "a b/ b/x"]
    if sys.platform != "darwin":  # its file system takes only UTF-8
        names.append(os.fsdecode(b"\x93\x94.txt"))
    for number, name in enumerate(names):
        repo.write(name, f"old {number}\n")
    assert changed(repo) == {("untracked", n): [f"+old {i}"] for i, n in enumerate(names)}
    repo.commit("first")
    for number, name in enumerate(names):
        repo.write(name, f"new {number}\n")

    expected = {("unstaged", n): [f"-old {i}", f"+new {i}"] for i, n in enumerate(names)}
    assert changed(repo) == expected


def test_before_the_first_commit_staged_files_are_new(repo):
    repo.write("a", "one\n")
    repo.git("add", "a")
    git = Git(repo.top, repo.env)

    assert (read_status(git)[0].name, read_status(git)[0].commit) == ("main", "")
    assert changed(repo) == {("staged", "a"): ["+one"]}
    assert read_commits(git) == []


def test_a_conflict_shows_its_markers_and_a_merge_what_it_brought(repo):
    first = repo.commit("first\n\nIts body.", {"a": "base\n"})
    repo.git("checkout", "-qb", "side")
    repo.commit("theirs", {"a": "theirs\n", "b": "more\n"})
    repo.git("checkout", "-q", "main")
    repo.git("branch", "-u", "side")
    repo.commit("ours", {"a": "ours\n"})
    repo.git("merge", "side", check=False)
    git = Git(repo.top, repo.env)

    branch = read_status(git)[0]
    assert (branch.upstream, branch.ahead, branch.behind) == ("side", 1, 1)
    assert changed(repo) == {
        ("conflicted", "a"): ["+<<<<<<< HEAD", "+=======", "+theirs", "+>>>>>>> side"],
        ("staged", "b"): ["+more"],
    }
    repo.commit("合流", {"a": "ours\n"})
    commits = {commit.subject: commit for commit in read_commits(git)}
    assert changed(repo, files_of(git, commits["合流"])) == {("committed", "b"): ["+more"]}
    assert changed(repo, files_of(git, commits["first"])) == {("committed", "a"): ["+base"]}
    assert (commits["first"].id, commits["first"].body) == (first, "Its body.")
    repo.git("checkout", "-q", first)
    assert (read_status(git)[0].name, read_status(git)[0].commit) == ("", first)


def test_no_program_of_the_repository_runs_and_nothing_is_written(repo, tmp_path):
    repo.commit("first", {"a": "one\n", "touched": "same\n"})
    signed = repo.git("cat-file", "commit", "HEAD").replace(
        "\n\n", "\ngpgsig -----BEGIN PGP SIGNATURE-----\n -----END PGP SIGNATURE-----\n\n"
    )
    (tmp_path / "signed").write_text(f"{signed}\n")
    repo.git("reset", repo.git("hash-object", "-wt", "commit", str(tmp_path / "signed")))
    repo.write("a", "two\n")
    repo.git("add", "a")
    repo.write("a", "three\n")
    os.utime(repo.top / "touched", (1, 1))
    program = repo.write(".git/hooks/post-index-change", f"#!/bin/sh\ntouch {tmp_path}/ran\n")
    program.chmod(0o700)
    repo.write(".git/info/attributes", "* filter=x diff=x\n")
    keys = "core.fsmonitor core.pager gpg.program diff.external diff.x.command diff.x.textconv"
    for key in (*keys.split(), "filter.x.clean", "filter.x.smudge", "filter.x.process"):
        repo.git("config", key, str(program))
    for key, value in {"log.showSignature": "true", "color.ui": "always"}.items():
        repo.git("config", key, value)

    def stamps():
        return {path: path.stat().st_mtime_ns for path in repo.top.rglob("*")}

    before, git = stamps(), Git(repo.top, repo.env)
    assert changed(repo) == {
        ("staged", "a"): ["-one", "+two"],
        ("unstaged", "a"): ["-two", "+three"],
    }
    assert changed(repo, files_of(git, read_commits(git)[0]))["committed", "a"] == ["+one"]
    assert not (tmp_path / "ran").exists()
    assert stamps() == before


def test_an_agent_is_followed_into_a_worktree_and_into_no_other_repository(repo, tmp_path):
    repo.commit("first", {"sub/a": "one\n"})
    repo.git("worktree", "add", "-q", "../linked")
    Repo(tmp_path / "foreign")
    home, run = Home(tmp_path / "home"), Run(marker="m", agent="demo", started_at=0)
    home.run_of("main").mkdir(parents=True)

    def top_from(folder):
        run.signals.held.folder = str(tmp_path / folder)
        RunFile(home.run_of("main") / "run.json").write(run)
        return find_top(home, "main", repo.top / "sub").name

    assert [top_from(each) for each in ("linked/sub", "foreign", "gone")] == [
        "linked",
        "work",
        "work",
    ]


def test_a_link_is_not_followed(repo, tmp_path):
    repo.commit("first", {"docs/page": "inside\n"})
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside" / "page").write_text("private\n")
    repo.git("rm", "-rq", "docs")
    repo.git("reset", "-q")
    (repo.top / "docs").symlink_to("../outside")
    (repo.top / "file").symlink_to("../outside/page")

    found = changed(repo)

    assert found["unstaged", "docs/page"] == ["-inside"]
    assert found["untracked", "file"] == ["link", "+../outside/page"]
    assert "private" not in str(found)


def test_text_that_looks_like_a_patch_or_is_in_another_encoding_is_read_as_text(repo):
    quoted = "diff --git a/x b/x\n-- a/x\n++ b/x\n@@ -1 +1 @@\nform\x0cfeed\rreturn\n"
    repo.commit("first", {"patch": "-- gone\n", "sjis": "ふるい\n".encode("cp932")})
    repo.write("patch", quoted)
    repo.write("sjis", "あたらしい\n".encode("cp932"))
    repo.write("huge", "x\n" * LARGEST)
    assert changed(repo)["untracked", "huge"] == ["too_large"]
    repo.git("add", "huge")

    assert changed(repo) == {
        ("staged", "huge"): ["too_large"],
        ("unstaged", "patch"): [
            "--- gone",
            *(f"+{row}" for row in quoted.split("\n")[:4]),
            "+form␌feed␍return",
        ],
        ("unstaged", "sjis"): ["-ふるい", "+あたらしい"],
    }


@pytest.mark.parametrize(
    ("old", "new", "pieces"),
    [
        ("wait(timeout=30)", "wait(timeout=300)", ("wait(timeout=", "300", ")")),
        ("灯台は第三章で点く。", "灯台は最終章で点く。", ("灯台は", "最終", "章で点く。")),
        ("a a", "a a a", ("a a", " a", "")),
        ("same", "same\r", ("same", "␍", "")),
        ("if admin:", "if admin:\u202e", ("if admin:", "<U+202E>", "")),
        ("import os", "return 1 + total", None),
    ],
)
def test_the_changed_words_of_a_line_are_marked(old, new, pieces):
    lines = readable([DiffLine("removed", old), DiffLine("added", new)])
    assert lines[1].pieces == pieces


def test_line_ends_are_hidden_in_a_file_that_has_only_windows_ones():
    lines = [DiffLine("gap", "def f():"), DiffLine("same", "a\r"), DiffLine("added", "b\r")]
    assert [line.text for line in readable(lines)] == ["def f():", "a", "b"]


def test_a_repository_around_the_home_shows_none_of_it_nor_what_it_does_not_list(site):
    repo = Repo(site.root)
    repo.write("work/notes.md", "notes\n")
    site.configure(agent="none")
    device = site.open().device()

    page = device.get("/r/main/changes").text
    assert ("notes.md" in page, "config.toml" in page) == (True, False)
    repo.git("config", "status.showUntrackedFiles", "no")
    assert "notes.md" not in device.get("/r/main/changes").text
