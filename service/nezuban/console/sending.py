"""Sends a message once, however often the request is repeated."""

import threading
import time
import weakref
from collections.abc import Callable

from nezuban.console.database import open_console
from nezuban.console.refusals import TurnedAwayError
from nezuban.console.tokens import Holder, digest
from nezuban.control.client import DaemonClient
from nezuban.errors import RefusedError, UsageError
from nezuban.home import Home

_KEPT = 7 * 86400.0
_LONGEST_KEY = 200
_under_way: weakref.WeakValueDictionary[tuple[int, str], threading.Semaphore] = (
    weakref.WeakValueDictionary()
)
_registry = threading.Lock()


def send_once(  # noqa: PLR0913 - the command's options, with who asks and their key
    home: Home, holder: Holder, key: str, *, name: str, text: str, command: bool, queue: bool
) -> bool:
    """By the daemon's safe path. False if it was queued. A repeated `key` gets the same answer."""
    daemon, may_decide = DaemonClient(home), "approve" in holder.scopes

    def send() -> bool:
        return daemon.send(name, text, command=command, queue=queue, may_decide=may_decide)

    # With no daemon, it is certain that nothing was sent.
    return once(home, holder, key, (name, text), send, ready=daemon.status)


def once(  # noqa: PLR0913 - who asks, what, and how it is sent
    home: Home,
    holder: Holder,
    key: str,
    message: tuple[str, str],
    send: Callable[[], bool],
    *,
    ready: Callable[[], object] = lambda: None,
) -> bool:
    """`message` is the resident and the text. A refusal, or an error of `ready`, spends no key."""
    if not key:
        return send()
    if len(key) > _LONGEST_KEY:
        raise UsageError(f"the idempotency key is too long. Keep it to {_LONGEST_KEY} characters.")
    with _registry:
        turn = _under_way.setdefault((holder.id, key), threading.Semaphore())
    where, gist = (holder.id, key), digest("\n".join(message))
    with turn, open_console(home) as conn:
        earlier = conn.execute(
            "SELECT digest, sent FROM receipts WHERE token = ? AND key = ?", where
        ).fetchone()
        if earlier:
            return _replay(gist, *earlier)
        ready()
        conn.execute("DELETE FROM receipts WHERE at < ?", (time.time() - _KEPT,))
        conn.execute(
            "INSERT INTO receipts (token, key, digest, at) VALUES (?, ?, ?, ?)",
            (*where, gist, time.time()),
        )
        try:
            sent = send()
        except (RefusedError, UsageError, TurnedAwayError):
            conn.execute("DELETE FROM receipts WHERE token = ? AND key = ?", where)
            raise
        conn.execute("UPDATE receipts SET sent = ? WHERE token = ? AND key = ?", (sent, *where))
        return sent


def _replay(gist: str, earlier: str, sent: int | None) -> bool:
    if earlier != gist:
        raise UsageError("that idempotency key was used for another message. Give a new one.")
    if sent is None:
        raise RefusedError(
            "not sent again: the first try was cut short, and may have arrived. "
            "Look at the conversation; to send it anyway, change the text (or the API's key)."
        )
    return bool(sent)
