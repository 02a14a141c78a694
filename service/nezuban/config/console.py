"""The [console] table."""

import ipaddress
import re

from msgspec import Struct

_NAME = r"[a-z0-9](?:[a-z0-9.-]*[a-z0-9])?|\[[0-9a-f:]+\]"
_AUTHORITY = re.compile(rf"({_NAME})(?::([0-9]{{1,5}}))?")
_LOOPBACK = ("localhost", "127.0.0.1", "[::1]")


def host_name(authority: str) -> str | None:
    """The name in a Host header, without its port."""
    found = _AUTHORITY.fullmatch(authority.lower())
    return found[1] if found else None


class ConsoleConfig(Struct, frozen=True, kw_only=True):
    """Whether the daemon runs the console, and where. `url` is how a phone reaches it."""

    enabled: bool = False
    bind: str = "127.0.0.1"
    port: int = 8740
    url: str = ""
    hosts: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        try:
            ipaddress.ip_address(self.bind)
        except ValueError:
            raise ValueError(
                f'console.bind: "{self.bind}" is no IP address. Write one such as "127.0.0.1".'
            ) from None
        if self.port > 65535:
            raise ValueError(f"console.port: {self.port} is too high. Write 1 to 65535.")
        scheme, _, authority = self.origin.partition("://")
        if self.url and not (scheme in {"http", "https"} and host_name(authority)):
            raise ValueError(
                f'console.url: "{self.url}" will not do. '
                'Write an address with no path, such as "https://mac.example.ts.net".'
            )
        for name in self.hosts:
            if host_name(name) != name.lower():
                raise ValueError(f'console.hosts: "{name}" is no host name. Give the name alone.')

    @property
    def origin(self) -> str:
        """`url` as a browser spells it."""
        url = self.url.strip().lower().rstrip("/")
        return url.removesuffix(":443" if url.startswith("https:") else ":80")

    @property
    def local_host(self) -> str:
        """An address by which this machine reaches the console."""
        address = ipaddress.ip_address(self.bind)
        if address.version == 6:
            return "[::1]" if address.is_unspecified else f"[{address}]"
        return "127.0.0.1" if address.is_unspecified else str(address)

    @property
    def address(self) -> str:
        return self.origin or f"http://{self.local_host}:{self.port}"

    def allows(self, authority: str) -> bool:
        public = host_name(self.origin.partition("://")[2])
        name = host_name(authority)
        known = {*_LOOPBACK, self.local_host, public, *map(str.lower, self.hosts)}
        return name is not None and name in known
