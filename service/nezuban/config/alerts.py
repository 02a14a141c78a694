"""The [alerts] table."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from nezuban.config.channels import Channel, Command, Ntfy, name_apprise_urls, split_topic_url
from nezuban.config.push import check_contact, check_services
from nezuban.config.quiet_hours import parse_hours
from nezuban.durations import Seconds

if TYPE_CHECKING:
    from nezuban.notice_texts import Kind

LONGEST_TIMEOUT = 90  # a client waits two minutes for the daemon


class AlertsConfig(Struct, frozen=True, kw_only=True):
    """Where alerts go, which and when. By default they go only to devices that asked for them."""

    # Any, because the config's reader would quote a wrong value, and these are secrets.
    ntfy: Any = ""
    apprise: Any = ()
    ntfy_token_file: Path | None = None
    command: tuple[str, ...] = ()
    push_services: tuple[str, ...] = ()
    push_contact: str = ""

    finished: bool = False
    saved: bool = False
    profile: bool = False
    link: bool = False
    detail: bool = False

    quiet_hours: str = "off"
    spacing: Seconds = Seconds(3600)
    timeout: Seconds = Seconds(30)

    def __post_init__(self) -> None:
        self.channels()
        check_services(self.push_services)
        check_contact(self.push_contact)
        parse_hours(self.quiet_hours)
        if self.command and not self.command[0].strip():
            raise ValueError("alerts.command starts with an empty word. Put the program first.")
        if not 1 <= self.timeout <= LONGEST_TIMEOUT:
            raise ValueError(
                f'alerts.timeout: "{self.timeout:g}s" is out of range. '
                f'Write from "1s" to "{LONGEST_TIMEOUT}s".'
            )

    def channels(self) -> dict[str, Channel]:
        """Those that the table names, by the names that logs use in place of addresses."""
        channels: dict[str, Channel] = {}
        if self.ntfy:
            token_file = str(self.ntfy_token_file) if self.ntfy_token_file else None
            channels["ntfy"] = Ntfy(*split_topic_url(self.ntfy), token_file)
        channels |= name_apprise_urls(self.apprise)
        if self.command:
            channels["command"] = Command(self.command)
        return channels

    def wants(self, kind: "Kind") -> bool:
        from nezuban.notice_texts import Kind

        choices = {
            Kind.FINISHED: self.finished,
            Kind.TURN_FAILED: self.finished,
            Kind.SAVED: self.saved,
            Kind.PROFILE: self.profile,
            Kind.LINK: self.link,
            Kind.UNDELIVERED: False,
        }
        return choices.get(kind, True)
