"""Time zones that a test controls."""

import struct
from pathlib import Path


def set_zone(folder: Path, name: str) -> dict[str, str]:
    """Point a link like /etc/localtime at it. Returns the environment in which TZ names that."""
    link, staged = folder / "localtime", folder / "localtime.new"
    staged.symlink_to(Path("/usr/share/zoneinfo", name))
    staged.replace(link)
    return {"TZ": f":{link}"}


def write_shifting_zone(path: Path, moment: int, *, forward: bool) -> None:
    """A zone whose clocks go from 02:00 to 03:00, or to 01:00, at `moment`."""
    before = (2 * 3600 - moment + 43200) % 86400 - 43200
    after = before + (3600 if forward else -3600)
    counts = struct.pack(">6l", 0, 0, 0, 1, 2, 4)  # one transition, two offsets, and their name
    offsets = struct.pack(">lBBlBB", before, 0, 0, after, 0, 0)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(
        b"TZif" + bytes(16) + counts + struct.pack(">lB", moment, 1) + offsets + b"TST\0"
    )
