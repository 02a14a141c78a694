"""Translates the paths of the machine that made a backup into this machine's."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from nezuban.home import Home
from nezuban_memory.backup.tarball import Manifest

_ANY_USER_HOME = r"/(?:Users|home)/[^/:\s]+"  # for an older backup, which does not name its own


@dataclass(frozen=True)
class Move:
    """From the homes that a manifest names, to `home` and this user's."""

    manifest: Manifest
    home: Home

    def in_home(self, path: str) -> str:
        """Where a file of the old nezuban home is once it has been restored."""
        old = self.manifest.home
        if old and Path(path).is_relative_to(old):
            return str(self.home.root / Path(path).relative_to(old))
        return path

    def text(self, text: str) -> str:
        """A path, a list of paths or a command line. A path that exists here is left as it is."""
        if os.path.exists(text):  # noqa: PTH110 - never raises
            return text
        if (moved := self.in_home(text)) != text:
            return moved
        old = re.escape(self.manifest.user_home) or _ANY_USER_HOME
        return re.sub(rf"""(?<![\w./~-]){old}(?![^/:\s"'])""", lambda _: str(Path.home()), text)
