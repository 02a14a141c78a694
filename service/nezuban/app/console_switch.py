"""Has the daemon run or end the web console, and tells whether it listens."""

import socket

from msgspec import Struct

from nezuban.config.console import ConsoleConfig
from nezuban.config.load import load_config
from nezuban.control.lock import daemon_pid
from nezuban.errors import NezubanError
from nezuban.home import Home
from nezuban_supervisor.polling import poll

_START_TIME = 20.0


class Enabled(Struct, frozen=True):
    """Where the console is. It is not `running` until the daemon is."""

    address: str
    running: bool


def enable_console(home: Home, url: str | None) -> Enabled:
    """Enable it, and wait for a running daemon to start it. An empty `url` removes the old one."""
    from nezuban.app.settings import set_keys

    set_keys(home, ["console"], {"enabled": True} | ({} if url is None else {"url": url or None}))
    settings = load_config(home, thorough=False).console
    running = daemon_pid(home) is not None
    if running and not poll(lambda: is_listening(settings), _START_TIME):
        raise NezubanError("the console is enabled, but did not start. See `nezuban status`.")
    return Enabled(settings.address, running)


def disable_console(home: Home) -> None:
    from nezuban.app.settings import set_keys

    set_keys(home, ["console"], {"enabled": False})


def is_listening(settings: ConsoleConfig) -> bool:
    try:
        socket.create_connection((settings.local_host.strip("[]"), settings.port), 1).close()
    except OSError:
        return False
    return True


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])
