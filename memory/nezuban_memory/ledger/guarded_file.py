"""A text file that is rewritten only if nobody has changed it since it was read."""

import os
from dataclasses import dataclass
from pathlib import Path

from nezuban_memory.errors import LedgerRefusedError, MemoryFaultError
from nezuban_memory.files import as_text, read_bytes, staged, sync
from nezuban_memory.limits import LEDGER_FILE


@dataclass
class GuardedFile:
    """`data` is what the file held, or None if there was no file."""

    path: Path
    data: bytes | None

    @classmethod
    def read(cls, path: Path) -> "GuardedFile":
        return cls(path, _now_in(path))

    @property
    def text(self) -> str:
        return as_text(self.data or b"")

    def check(self) -> None:
        """Raise unless a rewrite would keep all that the file holds."""
        if _now_in(self.path) != self.data:
            raise LedgerRefusedError(
                f"cannot rewrite {self.path}: it was edited meanwhile. Run the command again."
            ).coded("ledger_file_changed", file=self.path.name)
        if "\ufffd" in self.text and "\ufffd".encode() not in (self.data or b""):
            raise LedgerRefusedError(
                f"cannot rewrite {self.path}: some of its bytes are not text, and would be lost. "
                "Save it as UTF-8 in an editor."
            ).coded("ledger_not_text", file=self.path.name)

    def write(self, text: str) -> None:
        """Write UTF-8, with the line endings that the file had, through any link."""
        crlf = b"\r\n" in (self.data or b"").replace(b"\0", b"")
        data = (text.replace("\n", "\r\n") if crlf else text).encode()
        LEDGER_FILE.check(len(data), f"rewrite {self.path}")
        target = self.path.resolve()
        with staged(target) as temporary:
            temporary.write_bytes(data)
            sync(temporary)
            self.check()
            temporary.replace(target)
        self.data = data


def _now_in(path: Path) -> bytes | None:
    if not os.path.lexists(path):
        return None
    if not path.is_file():
        raise MemoryFaultError(f"cannot read {path}: it is no file. Remove it or mend the link.")
    return read_bytes(path, LEDGER_FILE)
