"""Turns an error into an answer: a page for a browser that navigates, and else JSON."""

from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response

from nezuban.console import limits
from nezuban.console.site import Site
from nezuban.control.client import NoDaemonError
from nezuban.errors import exit_status, explain

API = "/api/"

_STATUS = {1: 500, 2: 400, 3: 409}


class TurnedAwayError(Exception):
    """A refusal of the console's own, with its HTTP status and the key of its words."""

    def __init__(self, status: int, key: str, **values: object) -> None:
        super().__init__(key)
        self.status = status
        self.key = key
        self.values = values


def refusal(site: Site, request: Request, error: Exception) -> Response:
    views = site.views[site.config().language]
    if isinstance(error, TurnedAwayError):
        status, text = error.status, views.t(error.key, **error.values)
    elif isinstance(error, NoDaemonError):
        status, text = 503, views.t("refused.no_daemon")
    else:
        status, text = _STATUS[exit_status(error)], explain(error)
    api = request.scope["path"].startswith(API)
    headers = {"Retry-After": str(limits.WINDOW)} if status == 429 else {}
    if api and status == 401:
        headers["WWW-Authenticate"] = "Bearer"
    if api or "text/html" not in request.headers.get("accept", "") or status in {403, 421}:
        return JSONResponse({"error": text.encode(errors="replace").decode()}, status, headers)
    # The pairing form stands in for the page that was asked for, which then only needs a reload.
    template = "pairing/page.html" if status == 401 else "error.html"
    return HTMLResponse(views.render(template, error=text), status, headers)
