"""Turns an error into an answer: a page for a browser that navigates, and else JSON.

A page tells a refusal in its own language and terms. There are two ways to give it words:

- In the console, `raise TurnedAwayError(409, "engines.taken", name=name)`.
- Anywhere else, the daemon included, `raise UsageError("English").coded("my_code", name=name)`,
  with `my_code = "… {name} …"` under `[error]` in the en.toml and ja.toml of any area. The code
  survives `raise … from` and the daemon's socket. The command line and the API give the English.

With either, the value `field="timeout"` names the form's field that is at fault. The page marks it
and puts its label before the words, so the words name no config key, flag or command. The value
`detail` is shown in small type below them, for what only English can say.

An error with no code gets a general sentence on a Japanese page, with the English as its detail.
To show an error within a page, use `visit.explain(error)`.
"""

from collections.abc import Mapping
from typing import NamedTuple

from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response

from nezuban.console import limits
from nezuban.console.site import Site
from nezuban.console.views import Views
from nezuban.control.client import NoDaemonError
from nezuban.errors import exit_status, explain
from nezuban_common.errors import code_of

API = "/api/"

_STATUS = {1: 500, 2: 400, 3: 409}
_KINDS = {1: "failed", 2: "invalid", 3: "refused"}


class TurnedAwayError(Exception):
    """A refusal of the console's own, with its HTTP status and the key of its words."""

    def __init__(self, status: int, key: str, **values: object) -> None:
        super().__init__(key)
        self.status = status
        self.key = key
        self.values = values
        self.extras: dict[str, object] = {}  # further fields of the answer, for forms.js


class Told(NamedTuple):
    """An error as a page tells it."""

    text: str
    detail: str = ""
    field: str = ""


def tell(views: Views, error: Exception) -> Told:
    if isinstance(error, TurnedAwayError):
        return _told(views, error.key, error.values)
    if isinstance(error, NoDaemonError):
        return Told(views.t("refused.no_daemon"))
    code, values = code_of(error) or ("", {})
    if views.has(f"error.{code}"):
        return _told(views, f"error.{code}", values)
    if views.language == "en":
        return Told(explain(error))
    kind = "disk" if isinstance(error, OSError) else _KINDS[exit_status(error)]
    return Told(views.t(f"uncoded.{kind}"), explain(error))


def _told(views: Views, key: str, values: Mapping[str, object]) -> Told:
    detail, field = (str(values.get(name, "")) for name in ("detail", "field"))
    text = views.t(key, **values)
    return Told(text, "" if detail in text else detail, field)


def refusal(site: Site, request: Request, error: Exception) -> Response:
    views = site.views[site.config().language]
    api = request.scope["path"].startswith(API)
    told, extras = tell(views, error), {}
    if isinstance(error, TurnedAwayError):
        status, extras = error.status, error.extras
    elif isinstance(error, NoDaemonError):
        status = 503
    else:
        status = _STATUS[exit_status(error)]
        told = Told(explain(error)) if api else told
    headers = {"Retry-After": str(limits.WINDOW)} if status == 429 else {}
    if api and status == 401:
        headers["WWW-Authenticate"] = "Bearer"
    if api or "text/html" not in request.headers.get("accept", "") or status in {403, 421}:
        parts = {"error": told.text, "detail": told.detail, "field": told.field}
        texts = {key: text.encode(errors="replace").decode() for key, text in parts.items() if text}
        return JSONResponse(texts | extras, status, headers)
    # The pairing form stands in for the page that was asked for, which then only needs a reload.
    template = "pairing/page.html" if status == 401 else "error.html"
    return HTMLResponse(
        views.render(template, error=told.text, detail=told.detail), status, headers
    )
