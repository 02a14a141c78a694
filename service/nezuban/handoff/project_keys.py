"""Says under which path a project's memory is filed. Every hook imports this, so it stays light."""

import re
from pathlib import Path

from nezuban.home import Home
from nezuban_common.paths import spellings


def memory_root(home: Home, project: Path) -> Path:
    import hashlib

    label = re.sub(r"[^\w-]+", "-", project.name).strip("-")[:32] or "project"
    return home.root / "projects" / f"{label}-{hashlib.sha256(bytes(project)).hexdigest()[:12]}"


def project_key(home: Home, project: Path) -> Path:
    """The spelling of its path that already has a memory, or else the one on disk."""
    forms = spellings(project)
    if len(forms) == 1:
        return forms[0]
    return next((f for f in (project, *forms) if memory_root(home, f).is_dir()), forms[0])
