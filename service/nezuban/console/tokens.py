"""Who may use the console: paired devices and API tokens. Only hashes are stored."""

import hashlib
import itertools
import secrets
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, Literal

from msgspec import Struct

from nezuban.console.database import open_console
from nezuban.errors import UsageError
from nezuban.home import Home
from nezuban_memory.database import transaction
from nezuban_memory.errors import MemoryFaultError

Kind = Literal["device", "api"]

SCOPES = ("status", "send", "flush-now", "search", "approve")
LONGEST_NAME = 60

_COLUMNS = "id, kind, name, scopes, created, used, id IN (SELECT device FROM push_subscriptions)"
_USE_PRECISION = 3600.0
_JOINER = "\u200d"  # inside an emoji


class Holder(Struct, frozen=True):
    """A device opens the pages, and an API token the JSON API within its scopes."""

    id: int
    kind: Kind
    name: str
    scopes: tuple[str, ...]
    created: datetime
    used: datetime | None
    push: bool = False  # it has switched notifications on


def digest(secret: str) -> str:
    """A token has 256 random bits, so a slow hash would add nothing."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def issue(
    home: Home, kind: Kind, name: str, scopes: Iterable[str], now: float
) -> tuple[Holder, str]:
    """The holder, and its secret, which cannot be read again."""
    name, wanted = _checked(name), set(scopes)
    if not wanted or wanted - set(SCOPES):
        raise UsageError(f"cannot make that token. Choose its scopes from: {', '.join(SCOPES)}.")
    secret = f"nzb_{secrets.token_urlsafe(32)}"
    with open_console(home) as conn:
        [row] = conn.execute(
            "INSERT INTO tokens (hash, kind, name, scopes, created) VALUES (?, ?, ?, ?, ?) "  # noqa: S608
            f"RETURNING {_COLUMNS}",
            (digest(secret), kind, name, " ".join(s for s in SCOPES if s in wanted), now),
        )
    return _holder(row), secret


def is_name(name: str) -> bool:
    name = " ".join(name.split())
    return 0 < len(name) <= LONGEST_NAME and name.replace(_JOINER, "").isprintable()


def _checked(name: str) -> str:
    if not is_name(name):
        raise UsageError(f"cannot use that name. Give one of 1 to {LONGEST_NAME} characters.")
    return " ".join(name.split())


def free_name(home: Home, name: str) -> str:
    """That name or, if another holder has it, "NAME 2" and so on."""
    taken = {holder.name for holder in list_holders(home)}
    numbered = (f"{name} {number}" for number in itertools.count(2))
    return next(each for each in itertools.chain([name], numbered) if each not in taken)


def rename(home: Home, number: int, name: str) -> None:
    with open_console(home) as conn:
        conn.execute("UPDATE tokens SET name = ? WHERE id = ?", (_checked(name), number))


def recognise(home: Home, kind: Kind, secret: str, now: float) -> Holder | None:
    with open_console(home) as conn:
        row = conn.execute(
            f"SELECT {_COLUMNS} FROM tokens WHERE hash = ? AND kind = ?",  # noqa: S608
            (digest(secret), kind),
        ).fetchone()
    if row and now - (row[5] or 0) > _USE_PRECISION:
        with suppress(MemoryFaultError), open_console(home) as conn:  # the disk may be full
            conn.execute("UPDATE tokens SET used = ? WHERE id = ?", (now, row[0]))
    return _holder(row) if row else None


def list_holders(home: Home) -> list[Holder]:
    with open_console(home) as conn:
        rows = conn.execute(f"SELECT {_COLUMNS} FROM tokens ORDER BY id")  # noqa: S608
        return [_holder(row) for row in rows]


def revoke(home: Home, number: int) -> Holder:
    """Returns the holder as it was. Its subscription to pushes goes with it."""
    with open_console(home) as conn, transaction(conn):
        query = f"SELECT {_COLUMNS} FROM tokens WHERE id = ?"  # noqa: S608
        rows = conn.execute(query, (number,)).fetchall()
        conn.execute("DELETE FROM tokens WHERE id = ?", (number,))
    if not rows:
        raise UsageError(f"there is no device or token {number}. See `nezuban console devices`.")
    return _holder(rows[0])


def _holder(row: tuple[Any, ...]) -> Holder:
    number, kind, name, scopes, created, used, push = row
    return Holder(
        number,
        kind,
        name,
        tuple(scopes.split()),
        datetime.fromtimestamp(int(created), UTC),
        datetime.fromtimestamp(int(used), UTC) if used else None,
        bool(push),
    )
