"""Which push services may be sent to, and whom they are told to contact."""

import re

# Safari, Chrome, Chromium, Firefox and Edge.
_KNOWN = re.compile(
    r"https://(?:(?:[a-z0-9-]+\.)+push\.apple\.com|fcm\.googleapis\.com|jmt17\.google\.com"
    r"|updates\.push\.services\.mozilla\.com|(?:[a-z0-9-]+\.)+notify\.windows\.com)"
)
# Stricter than a URL, so that no parser can find another host in it.
_SERVICE = r"(?:https://[a-z0-9][a-z0-9.-]*|http://(?:localhost|127\.0\.0\.1))(?::[0-9]{1,5})?"
_ENDPOINT = re.compile(rf"({_SERVICE})/[!-~]{{1,2000}}")

_DOMAIN = r"(?:[a-z0-9-]+\.)+(?!(?:local|localhost|internal|invalid|test|lan|arpa)(?::|$))[a-z]{2,}"
_CONTACT = re.compile(rf"(?:mailto:[\w.+-]+@|https://){_DOMAIN}", re.ASCII | re.IGNORECASE)
_NOBODY = "mailto:nezuban@example.com"


def service_of(endpoint: str, also: tuple[str, ...] | None = None) -> str | None:
    """The endpoint's origin. Given `also`, it must be a known service or one of those."""
    if not (found := _ENDPOINT.fullmatch(endpoint)):
        return None
    service = _plain(found[1])
    allowed = also is None or _KNOWN.fullmatch(service) or service in map(_plain, also)
    return service if allowed else None


def contact_for(*addresses: str) -> str:
    """The first that is public. Apple refuses a push whose contact is a name such as localhost."""
    bare = (re.sub(r":[0-9]+$", "", address) for address in addresses)
    return next(filter(_CONTACT.fullmatch, bare), _NOBODY)


def check_services(services: tuple[str, ...]) -> None:
    for number, service in enumerate(services, 1):
        if not re.fullmatch(_SERVICE, _plain(service)):
            raise ValueError(
                f"alerts.push_services: entry {number} is not a service's address. Write one with "
                'no path, such as "https://push.example.org". Only loopback may have "http://".'
            )


def check_contact(contact: str) -> None:
    if contact and not _CONTACT.fullmatch(contact):
        raise ValueError(
            f'alerts.push_contact: "{contact}" is not a public address. '
            'Write one such as "mailto:you@example.org" or "https://example.org".'
        )


def _plain(service: str) -> str:
    service = service.strip().lower().rstrip("/")
    return service.removesuffix(":443" if service.startswith("https:") else ":80")
