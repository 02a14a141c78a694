"""One request as a handler sees it, and the answers that it can give."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from functools import cached_property
from typing import NamedTuple
from urllib.parse import quote, unquote

from starlette.datastructures import QueryParams
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response

from nezuban.app.status import known_status
from nezuban.console.refusals import TurnedAwayError, tell
from nezuban.console.site import Site
from nezuban.console.tokens import Holder
from nezuban.control.status import Status
from nezuban.memory import memory_folder
from nezuban.state.store import Store
from nezuban_memory.folder import MemoryFolder

_LONGEST_COOKIE = 400 * 86400  # browsers allow no more, so each page renews it


class MenuEntry(NamedTuple):
    """A link as it is drawn."""

    word: str
    href: str
    icon: str


def path_of(name: str) -> str:
    return f"/r/{quote(name)}"


class Visit:
    """Templates see it as `visit`."""

    def __init__(self, site: Site, request: Request) -> None:
        self.site = site
        self.request = request
        self.home = site.home
        self.config = site.config()
        self.zone = self.config.zone
        self.now = datetime.now(self.zone)
        self.views = site.views[self.config.language]
        self.t = self.views.t
        self.name: str = request.path_params.get("name", "")
        if self.name and self.name not in self.config.residents:
            raise TurnedAwayError(404, "refused.no_resident", name=self.name)
        self.base = path_of(self.name)

    @property
    def holder(self) -> Holder:
        holder: Holder = self.request.state.holder
        return holder

    @cached_property
    def folder(self) -> MemoryFolder:
        """The memory of the resident that the path names as {name}."""
        return memory_folder(self.home, self.config, self.name)

    @contextmanager
    def state(self) -> Iterator[Store]:
        with closing(Store(self.home.state)) as store:
            yield store

    @cached_property
    def fields(self) -> QueryParams:
        """The form that was posted, or else the query."""
        if self.request.method == "POST":
            return QueryParams(self.request.state.body.decode(errors="replace"))
        return self.request.query_params

    def text(self, key: str) -> str:
        return self.fields.get(key, "").replace("\r\n", "\n")

    def number(self, key: str, default: int | None = None) -> int:
        text = self.text(key).strip()
        if not text and default is not None:
            return default
        if not (text.isdecimal() and len(text) < 10):
            raise TurnedAwayError(400, "refused.number", text=text)
        return int(text)

    def explain(self, error: Exception) -> str:
        """An error in the page's language, followed by any detail that only English has."""
        told = tell(self.views, error)
        return f"{told.text} ({told.detail})" if told.detail else told.text

    @cached_property
    def current(self) -> str:
        """The resident that the menus lead to: this page's, or the last one visited."""
        last = unquote(self.request.cookies.get(f"{self.site.cookie}-resident", ""))
        names = self.config.residents
        return self.name or (last if last in names else next(iter(names), ""))

    def menu(self, menu: str, name: str = "") -> list[MenuEntry]:
        name = name or self.current
        settings = self.config.residents.get(name)
        links = [link for area in self.site.areas for link in area.links if link.menu == menu]
        return [
            MenuEntry(link.word, link.path.format(name=quote(name)), link.icon)
            for link in sorted(links, key=lambda link: link.order)
            if "{name}" not in link.path or (settings and link.shown(settings))
        ]

    def door(self, name: str, tab: str = "") -> str:
        """That tab of a resident, or else its first."""
        entries = [entry for entry in self.menu("tabs", name) if entry.href != "/"]
        return next((entry for entry in entries if entry.word == tab), entries[0]).href

    def block(self, template: str, block: str, /, **values: object) -> str:
        return self.views.render(template, block, visit=self, **values)

    def blocks(self, template: str, /, *blocks: str, **values: object) -> dict[str, str]:
        """Each by its name, which is also the id of the element that it fills."""
        return {block: self.block(template, block, **values) for block in blocks}

    def page(self, template: str, /, **values: object) -> Response:
        response = HTMLResponse(self.views.render(template, visit=self, **values))
        if self.request.state.holder:
            self.set_cookie(response, self.request.cookies[self.site.cookie])
        if self.name:
            self.set_cookie(response, quote(self.name), "-resident")
        return response

    def done(self, say: str = "", *, go: str = "", **html: str) -> Response:
        """Answer a form: words to show, a page to go to ("." reloads), or HTML for ids."""
        return JSONResponse({"say": say, "go": go, "html": html})

    def set_cookie(self, response: Response, value: str, suffix: str = "") -> None:
        headers = self.request.headers
        own = f"https://{headers['host'].lower()}"
        response.set_cookie(
            self.site.cookie + suffix,
            value,
            max_age=_LONGEST_COOKIE,
            httponly=True,
            samesite="lax",  # a tap on an alert comes from another app
            secure=self.config.console.origin == own
            or headers.get("origin", "").startswith("https:")
            or headers.get("x-forwarded-proto") == "https",
        )


def status_of(visit: Visit) -> Status:
    """How the residents of this visit's config stand. `daemon_pid` is 0 where no daemon runs."""
    return known_status(visit.home, visit.config)
