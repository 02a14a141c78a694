"""Where things lie under $NEZUBAN_HOME."""

import os
import stat
import sys
from dataclasses import dataclass
from pathlib import Path

from nezuban.errors import NezubanError

HOME_VARIABLE = "NEZUBAN_HOME"
RESIDENT_VARIABLE = "NEZUBAN_RESIDENT"
_LONGEST_SOCKET = 103  # bytes, on macOS


def own_command() -> list[str]:
    """How to run this nezuban from anywhere, whatever PATH holds."""
    script = Path(sys.executable).with_name("nezuban")
    return [str(script)] if script.is_file() else [sys.executable, "-m", "nezuban"]


@dataclass(frozen=True)
class Home:
    """One installation's data."""

    root: Path

    @classmethod
    def find(cls) -> "Home":
        return cls(Path(os.environ.get(HOME_VARIABLE) or "~/.nezuban").expanduser().resolve())

    @property
    def config(self) -> Path:
        return self.root / "config.toml"

    @property
    def state(self) -> Path:
        return self.root / "state.db"

    @property
    def agents(self) -> Path:
        return self.root / "agents"

    @property
    def residents(self) -> Path:
        return self.root / "residents"

    @property
    def projects(self) -> Path:
        return self.root / "projects"

    @property
    def backups(self) -> Path:
        return self.root / "backups"

    @property
    def logs(self) -> Path:
        return self.root / "logs"

    @property
    def log(self) -> Path:
        return self.logs / "daemon.jsonl"

    @property
    def run(self) -> Path:
        return self.root / "run"

    @property
    def lock(self) -> Path:
        return self.run / "daemon.lock"

    @property
    def tmux_configuration(self) -> Path:
        return self.run / "tmux.conf"

    @property
    def control_socket(self) -> Path:
        return self._sockets / "control.sock"

    @property
    def tmux_socket(self) -> Path:
        return self._sockets / "tmux.sock"

    @property
    def _sockets(self) -> Path:
        if len(bytes(self.run / "control.sock")) <= _LONGEST_SOCKET:
            return self.run
        import hashlib  # not before the daemon has slimmed down

        digest = hashlib.sha256(bytes(self.root)).hexdigest()[:16]
        return Path(f"/tmp/nezuban-{os.getuid()}-{digest}")  # noqa: S108 - see check_sockets

    def memory_of(self, name: str) -> Path:
        return self.residents / name

    def run_of(self, name: str) -> Path:
        return self.run / "residents" / name

    def create(self) -> None:
        self.root.parent.mkdir(parents=True, exist_ok=True)
        for folder in (self.root, self.logs, self.run, self._sockets):
            folder.mkdir(mode=0o700, exist_ok=True)
        self.check_sockets()
        for folder in (self.root, self._sockets):
            folder.chmod(0o700)

    def check_sockets(self) -> None:
        """Refuse a sockets folder in /tmp that someone else made first."""
        if self._sockets != self.run and os.path.lexists(self._sockets):
            facts = self._sockets.lstat()
            if facts.st_uid != os.getuid() or not stat.S_ISDIR(facts.st_mode):
                raise NezubanError(
                    f"cannot keep sockets in {self._sockets}: it is not your folder. "
                    f"Move {HOME_VARIABLE} to a shorter path."
                )
