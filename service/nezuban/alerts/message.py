"""What a channel is given to show."""

import re
from datetime import datetime, tzinfo

from msgspec import Struct

from nezuban.alerts.notices import Notice
from nezuban.notice_texts import NEWS
from nezuban.texts import translate

# ntfy takes 4,096 bytes of message in twice as much JSON, where each quote counts double.
LONGEST_BODY = 3500
_LATE = 300.0
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


class Message(Struct, frozen=True, kw_only=True):
    """`news` needs no action, and so no sound.

    `page` is the console's path that it is about. `tag` is the same in each try of one alert.
    """

    title: str
    body: str
    kind: str
    resident: str = ""
    link: str = ""
    news: bool = False
    page: str = "/"
    tag: str = ""


def compose(notice: Notice, *, link: str, detail: bool, now: float, zone: tzinfo) -> Message:
    body = notice.text
    if now - notice.at > _LATE:
        body = f"[{datetime.fromtimestamp(notice.at, zone):%m-%d %H:%M}] {body}"
    if detail and notice.detail:
        body += f"\n\n{notice.detail}"
    return Message(
        title=f"nezuban: {notice.resident}" if notice.resident else "nezuban",
        body=shortened(_CONTROL.sub("", body), LONGEST_BODY),
        kind=notice.kind,
        resident=notice.resident,
        link=link,
        news=notice.kind in NEWS,
        tag=f"{notice.resident} {notice.kind} {notice.at}",
    )


def trial_message(language: str) -> Message:
    return Message(title="nezuban", body=translate("alert.test", language), kind="test")


def shortened(body: str, size: int) -> str:
    """At most `size` bytes of UTF-8, cut between two characters."""
    data = body.encode()
    if len(data) <= size:
        return body
    return data[: size - len("…".encode())].decode(errors="ignore") + "…"
