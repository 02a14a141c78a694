"""The program that a host's hook runs, through the script that `hooks install` writes.

    python -m nezuban.handoff.hook HOST MOMENT       answers the event on standard input
    python -m nezuban.handoff.hook HOST archive ID   archives that session, in the background

It skips the command line's imports, because the host waits for it.
"""

import gc
import sys
import time
from dataclasses import replace
from pathlib import Path

from nezuban.errors import explain
from nezuban.handoff.events import read_event, write_answer
from nezuban.handoff.handler import HookHandler
from nezuban.handoff.hosts import HOSTS, Moment
from nezuban.handoff.project_keys import project_key
from nezuban.handoff.register import open_register
from nezuban.home import Home
from nezuban_memory.limits import HOOK_PAYLOAD, MB

# -P keeps a project's own json.py from being imported in place of Python's.
PROGRAM = (sys.executable, "-E", "-P", "-m", "nezuban.handoff.hook")
_LATE_REPLY = 0.5  # Claude Code writes its last reply up to 0.15 s after its Stop hook


def fault_file(home: Home, host: str) -> Path:
    """Holds the host's last failure."""
    return home.root / "hooks" / f"{host}.fault"


def _payload() -> bytes:
    try:
        return HOOK_PAYLOAD.read(sys.stdin.buffer, "its input")
    finally:
        while sys.stdin.buffer.read(MB):  # a host takes a broken pipe for a failed hook
            pass


def _answer(home: Home, host: str, moment: Moment) -> None:
    event = read_event(HOSTS[host], moment, _payload())
    if event is None:
        return
    event = replace(event, project=project_key(home, event.project))
    with open_register(home) as register:
        answer = HookHandler(home, register, event, time.time()).answer()
    sys.stdout.write(write_answer(event, answer))
    if moment in {Moment.STOP, Moment.END}:
        import subprocess

        nowhere = subprocess.DEVNULL  # a host waits for as long as its pipes are open
        subprocess.Popen(
            [*PROGRAM, host, "archive", event.session],
            stdin=nowhere,
            stdout=nowhere,
            stderr=nowhere,
            start_new_session=True,
        )


def _archive(home: Home, name: str) -> None:
    """That session, and any whose host was killed before a hook could tell of its last turn."""
    time.sleep(_LATE_REPLY)
    from nezuban.handoff.host_process import is_open
    from nezuban.handoff.session_memory import archive_session

    with open_register(home) as register:
        if session := register.session(name):
            archive_session(home, session)
        for other in register.open_sessions():
            if other.process and not is_open(other.process):
                register.set_state(other.id, "ended")
                archive_session(home, other)


def main() -> None:
    gc.freeze()  # spares the exit a walk over all that was imported
    host, job, *rest = sys.argv[1:]
    home = Home.find()
    try:
        if job == "archive":
            _archive(home, *rest)
        else:
            _answer(home, host, Moment(job))
    except Exception as error:  # noqa: BLE001 - no failure of ours may reach the host
        from nezuban_memory.files import write_atomic

        write_atomic(fault_file(home, host), explain(error))


if __name__ == "__main__":
    main()
