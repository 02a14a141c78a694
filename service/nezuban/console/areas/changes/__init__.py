"""Changes: a resident's branch, changed files and newest commits. Nothing here writes."""

from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace
from starlette.responses import HTMLResponse, Response

from nezuban.config.model import ResidentConfig
from nezuban.console.area import Area, Handler, Link
from nezuban.console.areas.changes import listing
from nezuban.console.areas.changes.listing import ChangedFile, Commit
from nezuban.console.areas.changes.patches import (
    Diff,
    parse_patch,
    read_new_file,
    readable,
    visible,
)
from nezuban.console.refusals import TurnedAwayError
from nezuban.console.visit import Visit
from nezuban.home import Home
from nezuban.state.run import RunFile
from nezuban.tmux_host import shared_environment
from nezuban_common.paths import real_path
from nezuban_supervisor.repository import Git, GitError, other_worktree, top_of

_ICON = "M12 4v10M7 9h10M7 19h10"
_FILES = 100  # on a page
_LINES = 500  # of a diff, on a page
_LINES_OPENED = 150  # of the diffs that come with the list
_COST_OF_FILE = 30  # in lines, since each takes a call of git
_LINES_COUNTED = 20_000  # of new files, which must be read for it


def _has_repository(settings: ResidentConfig) -> bool:
    return settings.has_pane and settings.dir is not None and top_of(settings.dir) is not None


area = Area(
    links=[
        Link(menu, 10, "changes.tab", "/r/{name}/changes", _ICON, _has_repository)
        for menu in ("talk", "home")
    ]
)


class _Checkout(NamedTuple):
    top: Path
    git: Git
    home: Path

    def shown(self, files: list[ChangedFile]) -> list[ChangedFile]:
        """A repository around nezuban's home would show the addresses and keys in its config."""
        if not self.home.is_relative_to(self.top):
            return files
        return [file for file in files if not (self.top / file.path).is_relative_to(self.home)]

    def diff(self, file: ChangedFile) -> Diff:
        if file.command:
            return parse_patch(self.git.read(*file.command))
        try:
            return read_new_file(self.top / file.path)
        except OSError:
            return Diff([], "unreadable")


def find_top(home: Home, name: str, folder: Path | None) -> Path | None:
    """The repository around a resident's `dir`, or the linked worktree that it has moved into."""
    if folder is None:
        return None
    run = RunFile(home.run_of(name) / "run.json").read()
    moved_to = run.signals.held.folder if run else ""
    return (other_worktree(Path(moved_to), folder) if moved_to else None) or top_of(folder)


def _reading(path: str) -> Callable[[Callable[[Visit, _Checkout], Response]], Handler]:
    """Adds a route whose handler is given the repository."""

    def add(handler: Callable[[Visit, _Checkout], Response]) -> Handler:
        def read(visit: Visit) -> Response:
            settings = visit.config.residents[visit.name]
            if (top := find_top(visit.home, visit.name, settings.dir)) is None:
                return visit.page("changes/none.html")
            environment = shared_environment() | settings.env
            try:
                return handler(
                    visit, _Checkout(top, Git(top, environment), real_path(visit.home.root))
                )
            except GitError as error:
                raise TurnedAwayError(409, "changes.failed", top=top, why=error.why) from error

        return area.get(path)(read)

    return add


def _file_list(visit: Visit, checkout: _Checkout, files: list[ChangedFile]) -> dict[str, object]:
    """One page of the files. The first small ones come with their diffs."""
    files = checkout.shown(files)
    start = min(visit.number("from", 0), max(len(files) - 1, 0))
    rows: list[tuple[ChangedFile, Diff | None]] = []
    to_open, to_count = _LINES_OPENED, _LINES_COUNTED
    for file in files[start : start + _FILES]:
        counted, diff = file, None
        if not file.command and to_count > 0:
            diff = checkout.diff(file)
            counted = replace(file, added=len(diff.lines), removed=0)
            to_count -= len(diff.lines) + _COST_OF_FILE
        size = (counted.added or 0) + (counted.removed or 0)
        if 0 < size <= to_open and file.action != "deleted":
            diff, to_open = diff or checkout.diff(file), to_open - size - _COST_OF_FILE
            rows.append((counted, diff._replace(lines=readable(diff.lines))))
        else:
            rows.append((counted, None))
    rest = max(len(files) - start - _FILES, 0)
    return {"rows": rows, "rest": rest, "next": start + _FILES, "visible": visible}


def _commit(checkout: _Checkout, name: str) -> Commit:
    for commit in listing.read_commits(checkout.git):
        if commit.id == name:
            return commit
    raise TurnedAwayError(404, "changes.no_commit")


def _time(visit: Visit, commit: Commit) -> datetime | None:
    with suppress(ValueError, OverflowError, OSError):  # a commit can claim any date
        return datetime.fromtimestamp(commit.time, visit.zone)
    return None


@_reading("/r/{name}/changes")
def overview(visit: Visit, checkout: _Checkout) -> Response:
    branch, files = listing.read_status(checkout.git)
    commits = [(each, _time(visit, each)) for each in listing.read_commits(checkout.git)]
    values = _file_list(visit, checkout, files)
    return visit.page(
        "changes/page.html", top=checkout.top, branch=branch, commits=commits, **values
    )


@_reading("/r/{name}/changes/commit")
def show_commit(visit: Visit, checkout: _Checkout) -> Response:
    commit = _commit(checkout, visit.text("commit"))
    values = _file_list(visit, checkout, listing.files_of(checkout.git, commit))
    return visit.page("changes/commit.html", commit=commit, time=_time(visit, commit), **values)


@_reading("/r/{name}/changes/file")
def show_file(visit: Visit, checkout: _Checkout) -> Response:
    """Some lines of one diff: inside the list, or as a page."""
    if commit := visit.text("commit"):
        files = listing.files_of(checkout.git, _commit(checkout, commit))
    else:
        files = listing.read_status(checkout.git)[1]
    key = visit.text("file")
    if (file := next((each for each in checkout.shown(files) if each.key == key), None)) is None:
        raise TurnedAwayError(404, "changes.no_file")
    whole, start = checkout.diff(file), visit.number("from", 0)
    values = {
        "file": file,
        "commit": commit,
        "diff": whole._replace(lines=readable(whole.lines[start : start + _LINES])),
        "rest": max(len(whole.lines) - start - _LINES, 0),
        "next": start + _LINES,
        "visible": visible,
    }
    if visit.text("inline"):
        return HTMLResponse(visit.block("changes/file.html", "lines", **values))
    return visit.page("changes/file.html", **values)
