"""The checks that every request passes before any route sees it. No address is trusted."""

import asyncio
import re
import time
from collections.abc import Iterator
from concurrent.futures import CancelledError

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from nezuban.console import limits
from nezuban.console.refusals import API, TurnedAwayError, refusal
from nezuban.console.site import Site
from nezuban.console.tokens import Holder, recognise
from nezuban.errors import EXPECTED

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; manifest-src 'self'; form-action 'self'; base-uri 'none'; "
        "frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",  # under no-referrer, a browser's own posts have no Origin
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_READING = {"GET", "HEAD"}
_UPLOAD = re.compile(r"/(?:r/[^/]+|api/v1)/attachments")


def holder_of(site: Site, request: Request) -> Holder | None:
    """The API takes a bearer token alone, and the pages a device's cookie alone."""
    if request.scope["path"].startswith(API):
        scheme, _, secret = request.headers.get("authorization", "").partition(" ")
        bearer = scheme.lower() == "bearer"
        return recognise(site.home, "api", secret.strip(), time.time()) if bearer else None
    cookie = request.cookies.get(site.cookie)
    return recognise(site.home, "device", cookie, time.time()) if cookie else None


class Guard:
    """Leaves the `holder` and the `body` in the request's state.

    The body of an upload is left unread, as `chunks`, for the route to write to disk.
    """

    def __init__(self, app: ASGIApp, site: Site) -> None:
        self._app = app
        self._site = site
        self._holders = limits.Rate(limits.HOLDER_RATE)
        # Behind a proxy all strangers have one address. They never use up a holder's share.
        self._strangers = limits.Rate(limits.STRANGER_RATE)
        self._pairings = limits.Rate(limits.PAIRING_RATE)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        request = Request(scope, receive)
        answer: ASGIApp | Response = self._app
        try:
            self._check_source(request)
            if not scope["path"].startswith("/static/"):
                await self._admit(request)
        except ClientDisconnect:
            return
        except (TurnedAwayError, *EXPECTED) as error:
            answer = refusal(self._site, request, error)
        await answer(scope, receive, send_guarded)

    def _check_source(self, request: Request) -> None:
        headers, settings = request.headers, self._site.config().console
        host, origin = headers.get("host", "").lower(), headers.get("origin")
        if not settings.allows(host):
            raise TurnedAwayError(421, "refused.host")
        own = {f"http://{host}", f"https://{host}", settings.address}
        if origin is not None and origin.lower() not in own:
            raise TurnedAwayError(403, "refused.origin")
        if request.scope["path"].startswith(API):
            return  # no browser adds a bearer token by itself
        foreign = headers.get("sec-fetch-site") in {"cross-site", "same-site"}
        if foreign and headers.get("sec-fetch-dest") != "document":
            raise TurnedAwayError(403, "refused.origin")
        if request.method not in _READING and (origin is None or foreign):
            raise TurnedAwayError(403, "refused.origin")

    async def _admit(self, request: Request) -> None:
        holder = await run_in_threadpool(holder_of, self._site, request)
        now, pairing = time.monotonic(), request.scope["path"] == "/pair"
        if pairing and request.method not in _READING:
            allowed = self._pairings.allows(now)
        elif holder:
            allowed = self._holders.allows(now, holder.id)
        else:
            allowed = self._strangers.allows(now)
        if not allowed:
            raise TurnedAwayError(429, "refused.rate")
        if holder is None and not pairing:
            api = request.scope["path"].startswith(API)
            raise TurnedAwayError(401, "refused.token" if api else "refused.unpaired")
        request.state.holder = holder
        if _UPLOAD.fullmatch(request.scope["path"]):
            request.state.body = b""
            request.state.chunks = _chunks(request, asyncio.get_running_loop())
            return
        request.state.body = await _read(
            request, limits.LARGEST_PAIRING if pairing else limits.LARGEST_BODY
        )


def _chunks(request: Request, loop: asyncio.AbstractEventLoop) -> Iterator[bytes]:
    """The body as it arrives, for a handler on a worker thread."""
    stream = request.stream()
    try:
        while True:
            reading = asyncio.wait_for(anext(stream, b""), limits.UPLOAD_SILENCE)
            if not (chunk := asyncio.run_coroutine_threadsafe(reading, loop).result()):
                return
            yield chunk
    except (ClientDisconnect, TimeoutError, CancelledError) as error:
        raise TurnedAwayError(408, "attachments.cut_off") from error


async def _read(request: Request, most: int) -> bytes:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > most:
            raise TurnedAwayError(413, "refused.size")
    return bytes(body)
