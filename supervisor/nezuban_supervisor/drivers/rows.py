"""The JSON objects that agents write, read without trusting their shape."""

from datetime import datetime
from typing import Any

import msgspec

Row = dict[str, Any]


def parse(data: bytes | str) -> Row | None:
    try:
        value = msgspec.json.decode(data)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def table(value: object) -> Row:
    return value if isinstance(value, dict) else {}


def tables(value: object) -> list[Row]:
    return list(map(table, value)) if isinstance(value, list) else []


def time_of(row: Row) -> float:
    try:
        return datetime.fromisoformat(row["timestamp"]).timestamp()
    except (KeyError, TypeError, ValueError):
        return 0
