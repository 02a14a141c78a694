"""Keeps the daemon's process small. Call `slim_down` before importing the rest of the daemon."""

import os
import sys
from importlib.util import find_spec

_TUNABLES = (
    # glibc gives each thread an arena and a cache, which come to 0.3 MB for each resident.
    "glibc.malloc.arena_max=1:glibc.malloc.tcache_count=0"
    # This is the default, but unless it is set glibc raises it, and then keeps large blocks that
    # were freed. Python often replaces its 1.9 MB table of interned strings, which pathlib fills.
    ":glibc.malloc.mmap_threshold=131072"
)
_TUNED = "NEZUBAN_TUNED"
# structlog and asyncio import these if they can: 7 MB that a daemon never uses.
_UNUSED = ("rich", "greenlet", "ssl")


def slim_down() -> None:
    """On Linux this runs the program anew under the same pid, as glibc reads its settings once."""
    if os.environ.pop(_TUNED, None):
        os.environ.pop("GLIBC_TUNABLES", None)  # they are not for the agents
    elif sys.platform == "linux" and "GLIBC_TUNABLES" not in os.environ:
        environment = {**os.environ, _TUNED: "1", "GLIBC_TUNABLES": _TUNABLES}
        os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:]], environment)  # noqa: S606
    # OpenSSL takes 3 MB. Without it hashlib uses Python's own hashes, which some builds leave out.
    has_own_hashes = find_spec("_sha2") or find_spec("_sha256")
    for name in (*_UNUSED, "_hashlib") if has_own_hashes else _UNUSED:
        sys.modules.setdefault(name, None)  # type: ignore[arg-type]
