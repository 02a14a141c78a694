"""Sends a message, or carries out a form, once, however often the request is repeated."""

import json
import threading
import time
import weakref
from collections.abc import Callable
from contextlib import suppress

from starlette.responses import JSONResponse, Response

from nezuban.console.area import Handler
from nezuban.console.database import open_console
from nezuban.console.refusals import TurnedAwayError
from nezuban.console.tokens import Holder, digest
from nezuban.console.visit import Visit
from nezuban.control.client import DaemonClient
from nezuban.errors import EXPECTED, RefusedError, UsageError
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
    where, gist = (holder.id, key), digest("\n".join(message))
    with _turn(where), open_console(home) as conn:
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
        ).coded("maybe_sent")
    return bool(sent)


def _turn(where: tuple[int, str]) -> threading.Semaphore:
    """A repeat waits for the first try to end."""
    with _registry:
        return _under_way.setdefault(where, threading.Semaphore())


def answer_once(visit: Visit, handler: Handler) -> Response:
    """Run the handler, unless this post repeats one that forms.js got no answer to."""
    request = visit.request
    key = request.headers.get("form-key", "")[:_LONGEST_KEY]
    if not (key and request.method == "POST" and request.state.holder):
        return handler(visit)
    where = (visit.holder.id, f"form {key}")
    typed = [pair for pair in visit.fields.multi_items() if not pair[0].startswith("_")]
    gist = digest(json.dumps([request.url.path, typed]))
    with _turn(where):
        with open_console(visit.home) as conn:
            earlier = conn.execute(
                "SELECT digest, answer FROM receipts WHERE token = ? AND key = ?", where
            ).fetchone()
        if earlier:
            return _answer_again(gist, *earlier)
        _note(visit.home, "DELETE FROM receipts WHERE at < ?", time.time() - _KEPT)
        begin = "INSERT INTO receipts (token, key, digest, at) VALUES (?, ?, ?, ?)"
        _note(visit.home, begin, *where, gist, time.time())
        kept = None
        try:
            response = handler(visit)
            kept = _worth_keeping(visit, response)
        finally:
            if kept:
                end = "UPDATE receipts SET answer = ? WHERE token = ? AND key = ?"
                _note(visit.home, end, kept, *where)
            else:
                _note(visit.home, "DELETE FROM receipts WHERE token = ? AND key = ?", *where)
        return response


def _note(home: Home, statement: str, *values: object) -> None:
    """A full disk must not stop a form that writes nothing, such as the answer to a dialog."""
    with suppress(*EXPECTED), open_console(home) as conn:
        conn.execute(statement, values)


def _worth_keeping(visit: Visit, response: Response) -> bytes | None:
    """HTML may hold a secret or remembered text, so it is never kept: a repeat reloads the page.

    An answer of HTML alone is a preview, which can be made again, unless its form is then emptied.
    """
    if not isinstance(response, JSONResponse) or response.status_code != 200:
        return None
    answer = json.loads(bytes(response.body))
    say, go = answer.get("say", ""), answer.get("go", "")
    if answer.get("html"):
        if not (say or go or visit.text("_clears")):
            return None
        say, go = say or visit.t("form.done_before"), go or "."
    return json.dumps({"say": say, "go": go, "html": {}}).encode()


def _answer_again(gist: str, earlier: str, answer: bytes | None) -> Response:
    if answer and earlier == gist:
        return Response(answer, media_type="application/json")
    error = TurnedAwayError(409, "form.done_otherwise" if answer else "form.maybe_done")
    error.extras = {"spent": True}
    raise error
