"""Paired devices and API tokens."""

import time

import segno
from markupsafe import Markup
from starlette.responses import Response

from nezuban.app.alerts import announce_devices
from nezuban.console import codes, fields, tokens
from nezuban.console.area import Area, Link
from nezuban.console.refusals import TurnedAwayError
from nezuban.console.visit import Visit

_PAGE = "devices/page.html"

area = Area(links=[Link("settings", 90, "devices.tab", "/devices")])


def _chosen(visit: Visit) -> tokens.Holder:
    for holder in tokens.list_holders(visit.home):
        if holder.id == visit.number("id"):
            return holder
    raise TurnedAwayError(400, "devices.gone")


def _name(visit: Visit) -> str:
    if not tokens.is_name(visit.text("name")):
        raise TurnedAwayError(400, "devices.bad_name", field="name", most=tokens.LONGEST_NAME)
    return " ".join(visit.text("name").split())


@area.get("/devices")
def page(visit: Visit) -> Response:
    return visit.page(_PAGE, holders=tokens.list_holders(visit.home), scopes=tokens.SCOPES)


@area.post("/devices/code")
def new_code(visit: Visit) -> Response:
    """An app on the home screen has cookies of its own, so it is paired as another device."""
    code = codes.new_code(visit.home, time.time())
    address = visit.config.console.origin or visit.request.headers["origin"]
    image = segno.make(codes.pairing_link(address, code), micro=False).svg_inline(
        omitsize=True, light="#fff", svgclass="qr"
    )
    qr = Markup(image)  # noqa: S704 - squares only; the link is not in it as text
    return visit.done(pairing=visit.block(_PAGE, "pairing", code=code, qr=qr))


@area.post("/devices/token")
def new_token(visit: Visit) -> Response:
    scopes = visit.fields.getlist("scope")
    name = _name(visit)
    if not scopes:
        raise TurnedAwayError(400, "devices.no_scope")
    _, secret = tokens.issue(visit.home, "api", name, scopes, time.time())
    return visit.done(
        secret=visit.block(_PAGE, "secret", secret=secret),
        holders=visit.block(_PAGE, "holders", holders=tokens.list_holders(visit.home)),
    )


@area.post("/devices/rename")
def rename(visit: Visit) -> Response:
    holder, name = _chosen(visit), _name(visit)
    if fields.edited(visit, "name", holder.name) and name != holder.name:
        if name != tokens.free_name(visit.home, name):
            raise TurnedAwayError(409, "devices.name_taken", field="name")
        tokens.rename(visit.home, holder.id, name)
    holders = tokens.list_holders(visit.home)
    return visit.done(visit.t("common.saved"), **visit.blocks(_PAGE, "holders", holders=holders))


@area.post("/devices/revoke")
def revoke(visit: Visit) -> Response:
    holder = tokens.revoke(visit.home, _chosen(visit).id)
    if holder.push:
        announce_devices(visit.home)
    return visit.done(visit.t("devices.was_revoked", name=holder.name), go=".")
