"""The web application: the areas' routes behind the guard."""

import functools
import traceback
from collections.abc import Callable

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from nezuban.console.area import Handler
from nezuban.console.guard import Guard
from nezuban.console.live import answer_live
from nezuban.console.refusals import TurnedAwayError, refusal
from nezuban.console.sending import answer_once
from nezuban.console.site import Site
from nezuban.console.views import STATIC
from nezuban.console.visit import Visit
from nezuban.errors import EXPECTED

_TYPES = {
    ".css": "text/css",
    ".js": "text/javascript",
    ".png": "image/png",
    ".svg": "image/svg+xml",
    ".webmanifest": "application/manifest+json",
}


def make_app(site: Site) -> Starlette:
    files = {path.name: (path.read_bytes(), _TYPES[path.suffix]) for path in STATIC.iterdir()}

    async def static(request: Request) -> Response:
        if (found := files.get(request.path_params["file"])) is None:
            raise HTTPException(404)
        return Response(found[0], 200, {"Cache-Control": "max-age=31536000, immutable"}, found[1])

    def no_route(request: Request, error: Exception) -> Response:
        status = error.status_code if isinstance(error, HTTPException) else 404
        key = "refused.method" if status == 405 else "refused.no_page"
        return refusal(site, request, TurnedAwayError(status, key))

    routes = [Route("/static/{stamp}/{file}", static)]
    for area in site.areas:
        streams: list[tuple[str, str, Handler]] = [
            ("GET", path, functools.partial(answer_live, parts=parts))
            for path, parts in area.streams.items()
        ]
        routes += [
            Route(path, _endpoint(site, handler), methods=[method])
            for method, path, handler in (*streams, *area.routes)
        ]
    app = Starlette(
        routes=routes,
        middleware=[Middleware(Guard, site=site)],
        exception_handlers={HTTPException: no_route},
    )
    app.router.redirect_slashes = False  # behind a proxy it would name the wrong scheme
    return app


def _endpoint(site: Site, handler: Handler) -> Callable[[Request], Response]:
    def endpoint(request: Request) -> Response:
        try:
            return answer_once(Visit(site, request), handler)
        except Exception as error:  # noqa: BLE001 - the trace goes to the log, never to a page
            if not isinstance(error, (TurnedAwayError, *EXPECTED)):
                traceback.print_exc()
            return refusal(site, request, error)

    return endpoint
