"""The private tmux server: commands with a timeout, and errors that are not swallowed."""

import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import libtmux
from libtmux.common import tmux_cmd

from nezuban_supervisor.errors import NoServerError, TmuxError, TmuxTimeoutError

TIMEOUT = 5.0
WIDTH, HEIGHT = 120, 40

# The user's own tmux.conf is not loaded: `window-size manual` there would crash the server.
# habits.py takes their keys from it when they attach.
CONFIGURATION = f"""\
set -s exit-empty off
set -s escape-time 10
set -g remain-on-exit on
set -gq remain-on-exit-format ''
set -g default-size {WIDTH}x{HEIGHT}
set -g history-limit 10000
set -g mouse on
set -g automatic-rename off
set -g status-left ' #S '
set -g status-left-length 30
set -g status-right 'detach: Ctrl-B d '
set -g window-status-current-format ''
"""

_NO_SERVER = ("no server running", "error connecting", "server exited", "lost server")


def find_tmux() -> str:
    if (path := shutil.which("tmux")) is None:
        raise TmuxError(
            "cannot run tmux: it is not on PATH. "
            "Install it with `brew install tmux` or `sudo apt install tmux`."
        )
    return path


class _Answer(tmux_cmd):
    """A finished command, in the form that libtmux's objects expect."""

    def __init__(self, output: str) -> None:
        self.returncode = 0
        self.stdout = output.splitlines()
        self.stderr = []


class TmuxServer(libtmux.Server):
    """libtmux's server, which by itself waits for ever and reads a failure as "no sessions"."""

    def __init__(self, socket: Path, configuration: Path, environment: Mapping[str, str]) -> None:
        super().__init__(socket_path=socket, config_file=str(configuration), tmux_bin=find_tmux())
        self._environment = dict(environment)

    def command_line(self, *arguments: str) -> list[str]:
        # Without -u, formats turn tabs and Japanese into underscores.
        return [str(self.tmux_bin), "-u", "-S", str(self.socket_path), *arguments]

    def cmd(self, cmd: str, *args: Any, target: str | int | None = None) -> tmux_cmd:  # noqa: ANN401
        aim = () if target is None else ("-t", str(target))
        return _Answer(self.run(cmd, *aim, *map(str, args)))

    def run(self, *arguments: str, text: str = "") -> str:
        """Run commands on the server, never starting one, and return what they print."""
        return self._call(self.command_line("-N", *arguments), text)

    def start(self) -> None:
        self._call(self.command_line("-f", str(self.config_file), "start-server"), "")

    def process_id(self) -> int:
        return int(self.cmd("display-message", "-p", "#{pid}").stdout[0])

    def _call(self, command: list[str], text: str) -> str:
        try:
            done = subprocess.run(
                command,
                input=text.encode(errors="replace"),
                capture_output=True,
                timeout=TIMEOUT,
                env=self._environment,
                cwd="/",
                check=False,
            )
        except subprocess.TimeoutExpired as error:
            raise TmuxTimeoutError(
                f"cannot reach tmux at {self.socket_path}: no answer in {TIMEOUT:.0f} s. "
                "If the server is suspended, resume it with `kill -CONT`."
            ) from error
        except OSError as error:
            raise TmuxError(
                f"cannot run {command[0]}: {error.strerror}. Reinstall tmux."
            ) from error
        if done.returncode == 0:
            return done.stdout.decode(errors="replace")
        complaint = done.stderr.decode(errors="replace").strip()
        kind = NoServerError if any(sign in complaint for sign in _NO_SERVER) else TmuxError
        raise kind(f"cannot use tmux: {complaint}. See `nezuban doctor`.")
