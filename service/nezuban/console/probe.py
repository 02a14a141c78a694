"""Whether something listens where the console should."""

import socket

from nezuban.config.console import ConsoleConfig


def is_listening(settings: ConsoleConfig) -> bool:
    try:
        socket.create_connection((settings.local_host.strip("[]"), settings.port), 1).close()
    except OSError:
        return False
    return True


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])
