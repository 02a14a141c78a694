"""Says how config.toml writes each type of value, and reads its tables into records."""

import datetime as dt
import re
import shlex
from pathlib import Path
from typing import Annotated, TypeVar

from msgspec import Meta, Struct

from nezuban.config.model import ResidentConfig, Share
from nezuban.durations import Seconds, parse_duration
from nezuban_common.toml_reader import (
    Reader,
    SettingError,
    UnknownKeyError,
    ValueType,
    plain_key,
    suggestion,
)

__all__ = ["SettingError", "read_table", "suggestion"]

T = TypeVar("T", bound=Struct)

# A line added at the end of the file lands in whichever table is last.
_MISPLACED = {
    **dict.fromkeys(
        ("language", "timezone", "traces"), "Move it to the top of the file, above every [table]."
    ),
    **dict.fromkeys(
        ResidentConfig.__struct_fields__,
        "It belongs under a resident's heading, such as [residents.main].",
    ),
}


def read_table(kind: type[T], table: object, where: str = "") -> T:
    """The table as a record. Raises SettingError, which names the key and the next step."""
    try:
        return _READER.record(kind, table, where)
    except UnknownKeyError as error:
        if hint := _MISPLACED.get(plain_key(error.key)):
            raise UnknownKeyError(error.place, error.key, error.known, hint) from None
        raise


def _text(value: object) -> str | None:
    if isinstance(value, bool):
        return str(value).lower()
    return str(value) if isinstance(value, str | int | dt.time) and "\0" not in str(value) else None


def _words(value: object) -> tuple[str, ...] | None:
    try:
        return tuple(shlex.split(value)) if isinstance(value, str) and "\0" not in value else None
    except ValueError:
        return None


def _path(value: object) -> Path | None:
    try:
        path = Path(_text(value) or "").expanduser()
    except RuntimeError:
        return None
    return path if path.is_absolute() else None


def _flag(value: object) -> bool | None:
    return {"true": True, "false": False}.get(str(value).lower())


def _whole_number(value: object) -> int | None:
    return int(str(value)) if str(value).isdecimal() else None


def _share(value: object) -> Share | None:
    match = re.fullmatch(r"(\d*\.?\d+) *(%?)", str(value))
    share = float(match[1]) / (100 if match[2] else 1) if match else 0
    return Share(share) if 0 < share <= 1 else None


_DURATION = ValueType(
    "a length of time", parse=lambda value: parse_duration(str(value)), code="duration"
)
_SHARE = ValueType('a share, such as 0.7 or "70%"', parse=_share, code="share")
_READER = Reader(
    types={
        str: ValueType("text in quotes", parse=_text),
        bool: ValueType("true or false", parse=_flag),
        int: ValueType(
            "a whole number above 0", Annotated[int, Meta(gt=0)], _whole_number, "count"
        ),
        "zero or more": ValueType("a whole number", parse=_whole_number, code="whole_number"),
        Path: ValueType("a whole path, starting with / or ~/", parse=_path),
        Seconds: _DURATION,
        "duration": _DURATION,
        Share: _SHARE,
        "share": _SHARE,
        tuple: ValueType('a list, such as ["a", "b"]', parse=_words),
        dict: ValueType('a table, such as { KEY = "value" }', dict),
    },
    any_spelling=True,
    can_be_off={Seconds, Share, int},
)
