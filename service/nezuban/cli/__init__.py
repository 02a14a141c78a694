"""The command line."""

import gc
import os
import sys

# An agent waits for these many times in a turn. They start no thread and leave nothing open.
_LOOKUPS = ("recall", "detail", "search")


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
    gc.disable()  # imports make no garbage
    from nezuban.cli.group import run

    gc.freeze()
    gc.enable()
    status = run()
    if len(sys.argv) > 1 and sys.argv[1] in _LOOKUPS:
        os._exit(status)  # the output is flushed, and freeing every module takes milliseconds
    sys.exit(status)
