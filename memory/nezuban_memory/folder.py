"""Where one resident's memory lies."""

import os
import shlex
from dataclasses import dataclass, field
from datetime import tzinfo
from pathlib import Path

from nezuban_memory.errors import MemoryFaultError
from nezuban_memory.files import make_folder


def _local_zone() -> tzinfo:
    from tzlocal import get_localzone

    return get_localzone()


@dataclass(frozen=True)
class MemoryFolder:
    """One resident's folder.

    `command` is how its agent should spell nezuban in a shell. `outside_strata` is a folder
    elsewhere that is used in place of its own strata/. Without `carry`, no lines are carried.
    """

    root: Path
    name: str
    language: str = "en"
    zone: tzinfo = field(default_factory=_local_zone)
    command: str = "nezuban"
    outside_strata: Path | None = None
    carry: bool = True

    @property
    def inbox(self) -> Path:
        return self.root / "inbox"

    @property
    def attachments(self) -> Path:
        """In the inbox, because every launch lets the agent use that unasked."""
        return self.inbox / "attachments"

    @property
    def uploads(self) -> Path:
        return self.root / "uploads"

    @property
    def strata(self) -> Path:
        return self.outside_strata or self.root / "strata"

    @property
    def ledger(self) -> Path:
        return self.root / "memory"

    @property
    def references(self) -> Path:
        return self.root / "references"

    @property
    def cache(self) -> Path:
        return self.root / "cache"

    @property
    def restarts(self) -> Path:
        return self.root / "restarts"

    @property
    def work_state(self) -> Path:
        return self.restarts / "work.json"

    @property
    def drafts(self) -> Path:
        return self.root / "drafts"

    @property
    def archive(self) -> Path:
        return self.root / "archive.db"

    @property
    def transcript_list(self) -> Path:
        return self.root / "transcripts.json"

    @property
    def erasures(self) -> Path:
        return self.root / "forgotten.json"

    @property
    def prompts_file(self) -> Path:
        return self.root / "prompts.toml"

    def attachment_copies(self, name: str) -> list[Path]:
        """The agent can write in its inbox, so a link there is not followed."""
        if "/" in name or name.startswith("."):
            return []
        paths = (place / name for place in (self.uploads, self.attachments))
        return [path for path in paths if os.path.isfile(path) and not path.is_symlink()]  # noqa: PTH113 - never raises

    def find_attachment(self, name: str) -> Path | None:
        return next(reversed(self.attachment_copies(name)), None)

    def create(self) -> None:
        try:
            for path in (self.inbox, self.root / "strata", self.restarts, self.drafts):
                make_folder(path)
        except OSError as error:
            raise MemoryFaultError(
                f"cannot create {error.filename}: {error.strerror}. "
                "Check the folder's permissions, and that no file has that name."
            ) from error

    def command_line(self, verb: str, *arguments: str) -> str:
        """A ready-to-run command on this memory. The resident comes first, for permission rules."""
        return f"{self.command} {shlex.join([*verb.split(), '-r', self.name, *arguments])}"
