"""Streams the parts of a page that change. Nothing is drawn unless a page is listening."""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Mapping, Sequence

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response, StreamingResponse

from nezuban.console.area import Part
from nezuban.console.guard import holder_of
from nezuban.console.site import Site
from nezuban.console.visit import Visit

_HEARTBEAT = 4.0  # the page takes a longer silence for a dead stream
_RECHECK = 1.0


def answer_live(visit: Visit, parts: Sequence[Part]) -> Response:
    """A stream of events, or for a page that has fallen back to polling, all parts once."""
    if "text/event-stream" not in visit.request.headers.get("accept", ""):
        return JSONResponse({key: html for part in parts for key, html in part.draw(visit).items()})
    return StreamingResponse(
        _events(visit.site, visit.request, parts),
        media_type="text/event-stream",
        headers={"X-Accel-Buffering": "no"},
    )


class _Shown:
    """What one page has been sent of one part."""

    def __init__(self, part: Part) -> None:
        self._part = part
        self._stamp: object = None
        self._html: Mapping[str, str] = {}

    def news(self, visit: Visit) -> dict[str, str]:
        stamp = visit.config, self._part.stamp(visit)  # first, or a write meanwhile would be lost
        if stamp == self._stamp:
            return {}
        old, self._html, self._stamp = self._html, self._part.draw(visit), stamp
        return {key: html for key, html in self._html.items() if old.get(key) != html}


async def _events(site: Site, request: Request, parts: Sequence[Part]) -> AsyncIterator[str]:
    """Each part keeps its own pace, so that a daemon that is slow to answer holds up no screen."""
    unsent: dict[str, str] = {}
    changed = asyncio.Event()

    async def watch(part: Part) -> None:
        shown = _Shown(part)
        while True:
            if news := await run_in_threadpool(lambda: shown.news(Visit(site, request))):
                unsent.update(news)
                changed.set()
            await asyncio.sleep(part.pause)

    watchers = [asyncio.create_task(watch(part)) for part in parts]
    spoke = 0.0
    try:
        # After a part has failed, the page's next poll shows why.
        while not site.closing and not any(watcher.done() for watcher in watchers):
            if not await run_in_threadpool(holder_of, site, request):
                return
            changed.clear()
            if unsent or time.monotonic() - spoke > _HEARTBEAT:
                data, spoke = json.dumps(unsent), time.monotonic()
                unsent.clear()
                yield f"data: {data}\n\n"
            try:
                await asyncio.wait_for(changed.wait(), _RECHECK)
            except TimeoutError:
                continue
    finally:
        for watcher in watchers:
            if not watcher.cancel():
                watcher.exception()  # taken, so that asyncio does not log it
