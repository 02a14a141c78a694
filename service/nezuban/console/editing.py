"""Sets keys in config.toml, and tells the daemon."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from nezuban.config import edit
from nezuban.control.client import NoDaemonError, call
from nezuban.home import Home


def set_keys(home: Home, path: Sequence[str], values: Mapping[str, object]) -> None:
    edit.set_keys(home, path, values)
    with suppress(NoDaemonError):
        call(home, "reload", object)
