"""Tells whether this is a Mac, and explains a connection that its privacy settings may block."""

import errno
import sys

LOCAL_NETWORK_STEP = (
    "allow Python (or nezuban) in System Settings, Privacy & Security, Local Network, "
    "or use the host's Tailscale address"
)
LOCAL_NETWORK_ADVICE = (
    f"If the host is on your local network, macOS may be blocking it: {LOCAL_NETWORK_STEP}"
)
_LAN_SUFFIXES = (".local", ".lan", ".home", ".home.arpa", ".internal", ".localdomain")
_TAILNET_V6 = "fd7a:115c:a1e0:"


def is_macos() -> bool:
    return sys.platform == "darwin"


def may_lack_network_access(error: BaseException | None) -> bool:
    """Since macOS 15, a launchd job without Local Network access gets EHOSTUNREACH."""
    while error is not None and is_macos():
        if isinstance(error, OSError) and error.errno == errno.EHOSTUNREACH:
            return True
        error = error.__cause__ or error.__context__
    return False


def is_on_lan(url: str) -> bool:
    """Whether the URL's host looks like one on the local network. No name is looked up."""
    from ipaddress import ip_address
    from urllib.parse import urlsplit

    try:
        parts = urlsplit(url)
    except ValueError:
        return False
    host = (parts.hostname or "localhost").rstrip(".")
    try:
        address = ip_address(host)
    except ValueError:
        # In other schemes, such as Apprise's, a word without dots is usually a token.
        is_bare = "." not in host and host != "localhost" and parts.scheme in {"http", "https"}
        return is_bare or host.endswith(_LAN_SUFFIXES)
    is_exempt = address.is_loopback or address.is_unspecified or host.startswith(_TAILNET_V6)
    return address.is_private and not is_exempt
