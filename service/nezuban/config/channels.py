"""The ways to reach the person. An address is a secret, so no error here quotes one."""

import re
from collections import Counter
from typing import NamedTuple
from urllib.parse import urlsplit

from msgspec import Struct

TOKEN_VARIABLE = "NEZUBAN_NTFY_TOKEN"  # noqa: S105 - the prefix keeps it from the agents
_TOPIC = re.compile(r"[\w-]{1,64}", re.ASCII)
_SCHEME = re.compile(r"([A-Za-z0-9]{1,32})://[^\0]*")


class Ntfy(Struct, frozen=True, tag=True):
    """JSON is posted to the server's root, and names the topic."""

    server: str
    topic: str
    token_file: str | None


class Apprise(Struct, frozen=True, tag=True):
    """One Apprise URL."""

    url: str


class Command(Struct, frozen=True, tag=True):
    """A program of the person's own."""

    words: tuple[str, ...]


class Push(Struct, frozen=True, tag=True):
    """One device's Web Push subscription. `origin` is where that device reaches the console."""

    endpoint: str
    p256dh: str
    auth: str
    origin: str
    contact: str
    private_key: str
    home: str


Channel = Ntfy | Apprise | Command | Push


class TopicUrl(NamedTuple):
    """An ntfy topic's URL, in its two parts."""

    server: str
    topic: str


def split_topic_url(written: object) -> TopicUrl:
    fault = ValueError(
        'alerts.ntfy is not a topic\'s URL. Write one such as "https://ntfy.sh/TOPIC", '
        "where TOPIC has up to 64 letters, digits, hyphens and underscores."
    )
    if not isinstance(written, str) or not (text := written.strip()).isprintable():
        raise fault
    try:
        url = urlsplit(text if "://" in text else f"https://{text}")
        usable = url.scheme in {"http", "https"} and url.hostname and url.port != 0
    except ValueError:
        raise fault from None
    root, _, topic = url.path.rstrip("/").rpartition("/")
    if not usable or " " in text or url.fragment or not _TOPIC.fullmatch(topic):
        raise fault
    return TopicUrl(url._replace(path=f"{root}/").geturl(), topic)


def name_apprise_urls(written: object) -> dict[str, Apprise]:
    """Each URL under a name that is safe to show, such as apprise:tgram."""
    urls = written if isinstance(written, list | tuple) else [written] if written else []
    named: dict[str, Apprise] = {}
    seen: Counter[str] = Counter()
    for number, url in enumerate(urls, 1):
        if not (match := isinstance(url, str) and _SCHEME.fullmatch(url.strip())):
            raise ValueError(
                f"alerts.apprise: entry {number} is not a URL. "
                'Write a list, such as ["tgram://TOKEN/CHAT"].'
            )
        if Apprise(match[0]) not in named.values():
            name = f"apprise:{match[1].lower()}"
            seen[name] += 1
            named[name if seen[name] == 1 else f"{name}:{seen[name]}"] = Apprise(match[0])
    return named
