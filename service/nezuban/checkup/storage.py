"""Checks the home's permissions, the disk and the databases."""

import os
import shlex
import shutil
import sqlite3
import stat
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from nezuban.checkup.findings import Level, Remark
from nezuban.config.model import Config
from nezuban.console import database as console
from nezuban.control.lock import daemon_pid
from nezuban.handoff import register
from nezuban.home import HOME_VARIABLE, Home
from nezuban.memory import memory_folder
from nezuban.state import store
from nezuban.state.run import RunFile
from nezuban_memory.archive import schema as archive
from nezuban_memory.archive.catching_up import find_gaps
from nezuban_memory.archive.transcript_list import read_list
from nezuban_memory.database import FULL_SYNC, explained, peek_database
from nezuban_memory.distillation import schema as profile
from nezuban_memory.errors import MemoryFaultError

_MB = 10**6
FULL, LOW = 50 * _MB, 500 * _MB
_DATABASES = ("*.db", "residents/*/*.db", "projects/*/*.db")
_IN_PROGRESS = 60  # seconds for which the daemon may leave a running turn unread
_FORMATS = {
    "state.db": len(store.MIGRATIONS),
    "console.db": len(console.MIGRATIONS),
    "handoff.db": len(register.MIGRATIONS),
    "archive.db": len(archive.MIGRATIONS),
    "profile.db": len(profile.MIGRATIONS),
}


def _nearest(path: Path) -> Path:
    return next(place for place in (path, *path.parents) if os.path.lexists(place))


def check_permissions(home: Home) -> Iterator[Remark]:
    home.check_sockets()
    root, place = home.root, _nearest(home.root)
    facts, quoted = place.stat(), shlex.quote(str(place))
    mode = stat.S_IMODE(facts.st_mode)
    if not place.is_dir():
        yield Level.FAULT, f"{place} is not a folder. Move it, or change {HOME_VARIABLE}."
    elif place == root and facts.st_uid != os.getuid():
        yield Level.FAULT, f"{root} is another user's. Run `sudo chown -R $USER {quoted}`."
    elif not os.access(place, os.R_OK | os.W_OK | os.X_OK):
        yield Level.FAULT, f"{place} cannot be written. Run `chmod u+rwx {quoted}`."
    elif place != root:
        yield Level.OK, f"{root} can be created."
    elif mode & 0o077:
        # A folder that was just made by hand has nothing to read yet, and a start closes it.
        in_use = home.state.exists() or (root / "residents").exists()
        level = Level.FAULT if in_use or mode & 0o002 else Level.ADVICE
        yield level, f"{root} is open to other users (mode {mode:o}). Run `chmod 700 {quoted}`."
    else:
        yield Level.OK, f"{root} is yours alone."


def check_disk(home: Home) -> Iterator[Remark]:
    yield judge_space(home, shutil.disk_usage(_nearest(home.root)).free)


def judge_space(home: Home, free: int) -> Remark:
    if free >= LOW:
        return Level.OK, f"{free / 10**9:.1f} GB are free."
    return Level.FAULT if free < FULL else Level.ADVICE, (
        f"Only {free // _MB} MB are free for {home.root}. "
        "Make room: no agent is restarted while nothing can be saved."
    )


def check_databases(home: Home) -> Iterator[Remark]:
    paths = sorted(path for pattern in _DATABASES for path in home.root.glob(pattern))
    faults = [fault for path in paths if (fault := _fault_of(path))]
    yield from ((Level.FAULT, fault) for fault in faults)
    if paths and not faults:
        yield Level.OK, f"{len(paths)} checked, and sound."


def check_queues(home: Home, config: Config) -> Iterator[Remark]:
    with explained(home.state), closing(peek_database(home.state, store.MIGRATIONS)) as database:
        names = [name for (name,) in database.execute("SELECT DISTINCT resident FROM queue")]
    for name in sorted(set(names) - set(config.residents)):
        advice = f"Put it back, and see `nezuban queue list {name}`."
        yield Level.ADVICE, f"Messages wait for {name}, which is not in the config. {advice}"


def check_archive(home: Home, config: Config, name: str) -> Iterator[Remark]:
    """Compare the archive with every transcript that the resident has had."""
    folder = memory_folder(home, config, name)
    run = RunFile(home.run_of(name) / "run.json").read()
    live = [Path(path) for path in run.signals.transcripts] if run else []
    sizes = dict.fromkeys(filter(Path.exists, live), 0) | read_list(folder)
    if not sizes:
        return
    gaps = find_gaps(folder, sizes)
    if gaps.unread:
        tended = daemon_pid(home) is not None
        recent = all(path in live and _age(path) < _IN_PROGRESS for path in gaps.unread)
        step = (
            "The daemon reads them as soon as it can; `nezuban status` says what stops it."
            if tended
            else "Run `nezuban up`, and the daemon reads them."
        )
        level = Level.ADVICE if tended and recent else Level.FAULT
        yield level, f"The archive lacks lines of {_some(gaps.unread)}. {step}"
    if gaps.lost:
        yield (
            Level.ADVICE,
            (
                f"The archive lacks lines of {_some(gaps.lost)}, now deleted. Put back "
                f"any copy, or remove the entry from {folder.transcript_list}."
            ),
        )
    if not (gaps.unread or gaps.lost):
        yield Level.OK, "Every transcript is archived to its end."


def _age(path: Path) -> float:
    return time.time() - path.stat().st_mtime


def _some(paths: tuple[Path, ...]) -> str:
    return str(paths[0]) + (f" and {len(paths) - 1} more" if len(paths) > 1 else "")


def _fault_of(path: Path) -> str | None:
    """Reads the file as it is: opening it in the usual way would migrate it."""
    address = f"{path.as_uri()}?mode=rw"
    try:
        with explained(path), closing(sqlite3.connect(address, uri=True, timeout=30)) as database:
            database.execute(FULL_SYNC)
            [(version,)] = database.execute("PRAGMA user_version")
            verdict = database.execute("PRAGMA quick_check(1)").fetchone()[0]
    except MemoryFaultError as error:
        return str(error)
    if verdict != "ok":
        return f"{path} is damaged. Restore it from a backup, or move it aside."
    if version > _FORMATS.get(path.name, version):
        return f"A newer nezuban wrote {path}. Upgrade nezuban."
    if not os.access(path, os.W_OK):
        return f"{path} cannot be written. Make it yours, with mode 600."
    return None
