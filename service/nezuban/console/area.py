"""An area of the console: its routes, its entries in menus, and what it has waiting.

An area is a package under areas/, with its templates, en.toml and ja.toml beside its code, and a
name in `areas.NAMES`. A handler runs on a worker thread, after the guard, and may simply raise.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from starlette.responses import Response

from nezuban.config.model import COMPANION, ResidentConfig
from nezuban_memory.folder import MemoryFolder

if TYPE_CHECKING:
    from nezuban.console.visit import Visit

Handler = Callable[["Visit"], Response]


def is_companion(settings: ResidentConfig) -> bool:
    return settings.agent == COMPANION


def is_no_companion(settings: ResidentConfig) -> bool:
    """A companion neither writes nor reads strata and the ledger."""
    return settings.agent != COMPANION


@dataclass(frozen=True)
class Link:
    """An entry in a menu: "tabs", at the bottom of each page, or the one that a page names.

    `word` is the key of its label, and `icon` the `d` of an SVG path in a square of 24. A `path`
    with {name} is shown for the residents that `shown` accepts.
    """

    menu: str
    order: int
    word: str
    path: str
    icon: str = ""
    shown: Callable[[ResidentConfig], bool] = lambda _: True


@dataclass(frozen=True)
class Waiting:
    """Something on Home that waits for the person."""

    text: str
    href: str


@dataclass(frozen=True)
class Fact:
    """A tile on a resident's card on Home."""

    label: str
    value: str
    href: str
    note: str = ""


@dataclass(frozen=True)
class Part:
    """A live piece of a page. `draw` gives the HTML inside some elements, by their ids.

    It is drawn every `pause` seconds, unless the config and what `stamp` gives are both as they
    were. The default stamp never is.
    """

    draw: Callable[["Visit"], Mapping[str, str]]
    pause: float
    stamp: Callable[["Visit"], object] = lambda _: object()


@dataclass
class Area:
    """`waiting` and `facts` are asked about each resident whenever Home is drawn."""

    links: Iterable[Link] = ()
    waiting: Callable[["Visit", MemoryFolder], Iterable[Waiting]] = lambda _visit, _folder: ()
    facts: Callable[["Visit", MemoryFolder], Iterable[Fact]] = lambda _visit, _folder: ()
    routes: list[tuple[str, str, Handler]] = field(default_factory=list)
    streams: dict[str, Sequence[Part]] = field(default_factory=dict)

    def get(self, path: str) -> Callable[[Handler], Handler]:
        return self._route("GET", path)

    def post(self, path: str) -> Callable[[Handler], Handler]:
        return self._route("POST", path)

    def live(self, path: str, *parts: Part) -> None:
        """Keep the parts current while a page with `live = path` is in view."""
        self.streams[path] = parts

    def _route(self, method: str, path: str) -> Callable[[Handler], Handler]:
        def add(handler: Handler) -> Handler:
            self.routes.append((method, path, handler))
            return handler

        return add
