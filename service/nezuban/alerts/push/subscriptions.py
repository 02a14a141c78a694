"""The devices that have switched pushes on. A subscription ends with its device's token."""

from msgspec import Struct

from nezuban.config.channels import Push
from nezuban.config.model import Config
from nezuban.config.push import contact_for, service_of
from nezuban.console_db import console_file, open_console
from nezuban.home import Home


class Subscription(Struct, frozen=True):
    """What a browser gave, and the origin at which it reaches the console."""

    endpoint: str
    p256dh: str
    auth: str
    origin: str


def channel_name(device: int) -> str:
    return f"push:{device}"


def subscribe(home: Home, device: int, new: Subscription) -> None:
    """A browser that was paired again takes its endpoint along, and so gets no push twice."""
    with open_console(home) as conn:
        conn.execute(
            "INSERT OR REPLACE INTO push_subscriptions SELECT id, ?, ?, ?, ? FROM tokens "
            "WHERE id = ?",
            (new.endpoint, new.p256dh, new.auth, new.origin, device),
        )


def unsubscribe(home: Home, device: int) -> None:
    with open_console(home) as conn:
        conn.execute("DELETE FROM push_subscriptions WHERE device = ?", (device,))


def drop_endpoint(home: Home, endpoint: str) -> None:
    """By its endpoint, since the device may have subscribed anew in the meantime."""
    with open_console(home) as conn:
        conn.execute("DELETE FROM push_subscriptions WHERE endpoint = ?", (endpoint,))


def push_channels(home: Home, config: Config) -> dict[str, Push]:
    """One for each subscription at a service that the config allows."""
    if not console_file(home).exists():
        return {}
    with open_console(home) as conn:
        rows = conn.execute(
            "SELECT device, endpoint, p256dh, auth, origin, private "
            "FROM push_subscriptions, push_key ORDER BY device"
        ).fetchall()
    return {
        channel_name(device): Push(
            endpoint=endpoint,
            p256dh=p256dh,
            auth=auth,
            origin=origin,
            contact=contact_for(config.alerts.push_contact, origin, config.console.origin),
            private_key=private_key,
            home=str(home.root),
        )
        for device, endpoint, p256dh, auth, origin, private_key in rows
        if service_of(endpoint, config.alerts.push_services)
    }
