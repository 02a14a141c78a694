"""Sends one push, in the sender's process. An endpoint is a secret, so no error quotes one."""

import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from pathlib import Path

import httpx
import msgspec

from nezuban.alerts.dispatch import Failure
from nezuban.alerts.message import Message, shortened
from nezuban.alerts.push.keys import authorization, encrypted
from nezuban.alerts.push.subscriptions import drop_endpoint
from nezuban.config.channels import Push
from nezuban.config.push import service_of
from nezuban.home import Home
from nezuban_memory.errors import MemoryFaultError

# RFC 8291 allows 3,993 bytes. This still fits where a service passes it on in base64.
LARGEST_PAYLOAD = 2900
_KEPT_FOR = 86400  # by the service, for a device that is offline
_LONGEST_WAIT = 3600.0
_SWITCH_AGAIN = "Switch notifications on again on that device, under Settings, Devices."


def push(channel: Push, message: Message) -> Failure | None:
    headers = {
        "Authorization": authorization(channel, service_of(channel.endpoint) or ""),
        "Content-Encoding": "aes128gcm",
        "Content-Type": "application/octet-stream",
        "TTL": str(_KEPT_FOR),
        "Urgency": "normal" if message.news else "high",
    }
    try:
        with httpx.stream(
            "POST",
            channel.endpoint,
            content=encrypted(channel, payload(message, channel.origin)),
            headers=headers,
            follow_redirects=False,
            timeout=None,  # noqa: S113 - the whole process has one
        ) as reply:
            return None if reply.is_success else _failure(channel, reply)
    except httpx.HTTPError as error:
        return Failure(
            f"cannot reach the push service ({type(error).__name__}). Check the network."
        )


def payload(message: Message, origin: str) -> bytes:
    """Declarative Web Push, which Safari 18.4 shows and opens itself. Others run the worker."""
    body = message.body
    while True:
        notification = {
            "title": message.title,
            "body": body,
            "navigate": origin + message.page,
            "tag": message.tag,
        } | ({"silent": True} if message.news else {})
        data = msgspec.json.encode({"web_push": 8030, "notification": notification})
        excess, size = len(data) - LARGEST_PAYLOAD, len(body.encode())
        if excess <= 0 or size < 10:
            return data
        body = shortened(body, max(size - excess, size // 2))  # in JSON, a quote counts double


def _failure(channel: Push, reply: httpx.Response) -> Failure:
    status = reply.status_code
    answered = f"the push service answered HTTP {status}"
    if status in {404, 410}:
        with suppress(MemoryFaultError):  # then the next try drops it
            drop_endpoint(Home(Path(channel.home)), channel.endpoint)
        return Failure(f"{answered}: the subscription has ended. {_SWITCH_AGAIN}", "gone")
    if status == 429 or reply.is_server_error:
        wait = _seconds(reply.headers.get("retry-after", ""))
        return Failure(f"{answered}. It is busy; wait for the next try.", "busy", wait)
    return Failure(
        f"{answered}. Check this machine's clock, and set alerts.push_contact to your own "
        "mailto: address. If that does not help, switch that device's notifications off and on.",
        "refused",
    )


def _seconds(retry_after: str) -> float:
    """The header is a number of seconds, or a date."""
    with suppress(ValueError, OverflowError):
        if retry_after.isdecimal():
            return min(float(retry_after), _LONGEST_WAIT)
        left = parsedate_to_datetime(retry_after).timestamp() - time.time()
        return max(0, min(left, _LONGEST_WAIT))
    return 0
