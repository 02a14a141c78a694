"""Finds crontab lines and LaunchAgents that seem to kill or start an agent. It changes neither."""

import os
import plistlib
import re
import subprocess
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal
from xml.parsers.expat import ExpatError

from msgspec import Struct

from nezuban_memory.masking import mask

_LARGEST_SCRIPT = 64 << 10
_CRON_JOB = re.compile(r"\s*(?:@\w+|[\d*][^\s=]*(?:\s+\S+){4})\s+(.+)")
_PATH = re.compile(r"""(["'])((?:~|\$HOME|\$\{HOME\})?/.+?)\1|((?:\\ |[^\s;&|<>()"'`=])+)""")
_TMUX_VERB = r"tmux\b.*\b(?:kill-ses|kill-window|kill-pane|respawn|new|send)"


class Job(Struct, frozen=True):
    """`what` is the crontab's line, masked, or the LaunchAgent's file."""

    kind: Literal["crontab", "launch_agent"]
    what: str


def find_jobs(programs: Collection[str], tmux_sessions: Collection[str]) -> list[Job]:
    """Those that name an agent's program or act on its tmux session, directly or by a script."""
    signs = [
        # Not ~/.claude, nor a folder's name.
        *(rf"(?<![.a-z]){re.escape(name)}(?![a-z/])" for name in programs),
        r"tmux\b.*\bkill-server",
        r"\b(?:pkill|killall)\b.*\btmux\b",
        *(rf"{_TMUX_VERB}.*(?<!\w){re.escape(name)}(?!\w)" for name in tmux_sessions),
        *(rf"""^\s*\w+=["']?{re.escape(name)}\b(?s:.*){_TMUX_VERB}""" for name in tmux_sessions),
    ]
    pattern = re.compile("|".join(signs), re.MULTILINE)
    return [
        job
        for job, command in (*_cron_jobs(), *_launch_agents())
        if any(pattern.search(text) for text in (command, *_scripts_in(command)))
    ]


def _cron_jobs() -> Iterator[tuple[Job, str]]:
    with suppress(OSError, subprocess.TimeoutExpired):  # it fails too if there is no crontab
        listed = subprocess.run(
            ["crontab", "-l"],  # noqa: S607
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=5,
            check=False,
        )
        for line in os.fsdecode(listed.stdout).splitlines():
            if (job := _CRON_JOB.fullmatch(line)) and not _is_ours(job[1]):
                yield Job("crontab", mask(line.strip())), job[1]


def _launch_agents() -> Iterator[tuple[Job, str]]:
    for path in sorted(Path.home().glob("Library/LaunchAgents/*.plist")):
        with suppress(OSError, ValueError, ExpatError, AttributeError, TypeError):
            job = plistlib.loads(path.read_bytes())
            words = [job.get("Program", ""), *job.get("ProgramArguments", ())]
            command = " ".join(f'"{word}"' if word.startswith("/") else word for word in words)
            if not job.get("Disabled") and not _is_ours(command):
                yield Job("launch_agent", str(path)), command


def _is_ours(command: str) -> bool:
    return re.search(r"""\bnezuban["']? [a-z]""", command) is not None


def _scripts_in(command: str) -> Iterator[str]:
    """The text of each small file that it names, less comments. Cron starts in the home folder."""
    folder = Path.home()
    for match in _PATH.finditer(re.sub(r">+\s*\S+", "", command)):  # a log is no script
        named = os.path.expandvars(match[2] or match[3].replace("\\ ", " "))
        with suppress(OSError, ValueError, RuntimeError):
            path = folder / Path(named).expanduser()
            if match.string[: match.start()].split()[-1:] == ["cd"]:
                folder = path
            if path.is_file() and path.stat().st_size <= _LARGEST_SCRIPT:
                yield re.sub(r"(?m)^\s*#.*", "", path.read_text(encoding="utf-8-sig"))
