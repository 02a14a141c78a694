"""Notifications: a device's switch, which is a card on the Devices page, and who is watching."""

import time
from pathlib import Path

from starlette.responses import JSONResponse, Response

from nezuban.alerts.dispatch import Job, attempt
from nezuban.alerts.message import trial_message
from nezuban.alerts.push import subscriptions
from nezuban.alerts.watching import note_watching
from nezuban.app.alerts import announce_devices
from nezuban.config.channels import Push
from nezuban.config.push import service_of
from nezuban.console.area import Area
from nezuban.console.refusals import TurnedAwayError
from nezuban.console.visit import Visit

_WORKER = Path(__file__).with_name("worker.js").read_bytes()

area = Area()


def _channel(visit: Visit) -> Push | None:
    channels = subscriptions.push_channels(visit.home, visit.config)
    return channels.get(subscriptions.channel_name(visit.holder.id))


@area.get("/worker.js")
def worker(_visit: Visit) -> Response:
    """At the root, since a service worker's scope is its own folder."""
    return Response(_WORKER, media_type="text/javascript")


@area.get("/push")
def standing(visit: Visit) -> Response:
    from nezuban.alerts.push.keys import public_key

    channel = _channel(visit)
    return JSONResponse({"key": public_key(visit.home), "endpoint": channel and channel.endpoint})


@area.post("/push/on")
def switch_on(visit: Visit) -> Response:
    from nezuban.alerts.push.keys import can_encrypt_for, public_key

    endpoint, p256dh, auth = map(visit.text, ("endpoint", "p256dh", "auth"))
    service = service_of(endpoint)
    if not (service and can_encrypt_for(p256dh, auth)):
        raise TurnedAwayError(400, "push.invalid")
    if not service_of(endpoint, visit.config.alerts.push_services):
        raise TurnedAwayError(400, "push.unknown_service", service=service)
    if visit.text("server_key") != public_key(visit.home):
        raise TurnedAwayError(409, "push.old_key")
    new = subscriptions.Subscription(endpoint, p256dh, auth, visit.request.headers["origin"])
    subscriptions.subscribe(visit.home, visit.holder.id, new)
    announce_devices(visit.home)
    return visit.done(visit.t("push.was_switched_on"))


@area.post("/push/off")
def switch_off(visit: Visit) -> Response:
    subscriptions.unsubscribe(visit.home, visit.holder.id)
    announce_devices(visit.home)
    return visit.done(visit.t("push.was_switched_off"))


@area.post("/r/{name}/watching")
def watching(visit: Visit) -> Response:
    """Talk says so while it is in view. An open stream proves nothing: iOS leaves dead ones."""
    note_watching(visit.home, visit.name, time.time())
    return visit.done()


@area.post("/push/test")
def send_test(visit: Visit) -> Response:
    """To this device alone, whatever the hour."""
    if (channel := _channel(visit)) is None:
        raise TurnedAwayError(409, "push.failed_gone")
    job = Job(channel, trial_message(visit.config.language), float(visit.config.alerts.timeout))
    if failure := attempt(job):
        raise TurnedAwayError(502, f"push.failed_{failure.code}")
    return visit.done(visit.t("push.test_sent"))
