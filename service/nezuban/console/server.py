"""Serves the console until a signal comes, or its daemon goes."""

import asyncio
import os
import signal
import socket
from collections.abc import Callable

import uvicorn

from nezuban.config.console import ConsoleConfig
from nezuban.console.app import make_app
from nezuban.console.areas import load_areas
from nezuban.console.site import Site
from nezuban.errors import NezubanError
from nezuban.home import Home


class _Server(uvicorn.Server):
    def __init__(self, site: Site, *, supervised: bool) -> None:
        super().__init__(
            uvicorn.Config(
                make_app(site),
                ws="none",
                lifespan="off",
                log_level="warning",
                access_log=False,  # a query may hold what was searched for
                proxy_headers=False,
                server_header=False,
                limit_concurrency=200,
                timeout_graceful_shutdown=3,
            )
        )
        self._site = site
        self._supervised = supervised

    async def main_loop(self) -> None:
        """Waits for the end, where uvicorn's own loop would wake ten times a second."""
        loop, ending = asyncio.get_running_loop(), asyncio.Event()
        for number in (signal.SIGTERM, signal.SIGINT):
            loop.add_signal_handler(number, ending.set)
        if self._supervised:
            loop.add_reader(0, ending.set)  # the daemon's pipe closes however it ends
        if not self.should_exit:
            await ending.wait()
        loop.remove_reader(0)
        self._site.closing = True


def _listen(settings: ConsoleConfig) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.bind else socket.AF_INET
    try:
        listener = socket.create_server((settings.bind, settings.port), family=family)
    except OSError as error:
        raise NezubanError(
            f"cannot listen on {settings.bind} port {settings.port}: "
            f"{os.strerror(error.errno or 0)}. If no console runs there already, "
            "change `port` or `bind` under [console]."
        ) from error
    # Connections inherit it. Without it, a page's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def serve(
    home: Home, *, supervised: bool = False, ready: Callable[[ConsoleConfig], None] = lambda _: None
) -> None:
    home.create()
    site = Site(home, load_areas())
    settings = site.config().console
    with _listen(settings) as listener:
        ready(settings)
        _Server(site, supervised=supervised).run([listener])
