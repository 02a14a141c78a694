"""Records an agent's start, so that a later daemon can tell its rows from older ones."""

import time
from pathlib import Path

import msgspec

from nezuban_supervisor.drivers.base import Placement


class StartRecord(msgspec.Struct, frozen=True):
    """When the agent was launched, and the session that it was told to open, if any."""

    at: float = 0
    session: str = ""
    reopens: bool = False


def start_file(place: Placement, session: str = "", *, reopens: bool = False) -> dict[Path, str]:
    """The record of a start that is about to happen, for `Launch.files`."""
    return {_path(place): msgspec.json.encode(StartRecord(time.time(), session, reopens)).decode()}


def read_start(place: Placement) -> StartRecord:
    try:
        return msgspec.json.decode(_path(place).read_bytes(), type=StartRecord)
    except (OSError, msgspec.DecodeError):
        return StartRecord()


def _path(place: Placement) -> Path:
    return place.run_folder / "start.json"
