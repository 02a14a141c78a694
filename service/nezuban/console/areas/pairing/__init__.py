"""Pairing: the one page that a stranger sees."""

import time

from starlette.responses import RedirectResponse, Response

from nezuban.console import codes, tokens
from nezuban.console.area import Area
from nezuban.console.refusals import TurnedAwayError
from nezuban.console.visit import Visit

area = Area()

_DEVICES = ("iPhone", "iPad", "Android", "Mac", "Windows", "Linux")


def _name_of(visit: Visit) -> str:
    """One phone is often paired twice: its browser, and the app on its home screen."""
    browser = visit.request.headers.get("user-agent", "")
    device = next((device for device in _DEVICES if device in browser), "Browser")
    return visit.t("pairing.app", device=device) if visit.text("app") else device


@area.get("/pair")
def form(visit: Visit) -> Response:
    if visit.request.state.holder:
        return RedirectResponse("/#", 303)  # a redirect without a fragment would keep the code
    return visit.page("pairing/page.html")


@area.post("/pair")
def pair(visit: Visit) -> Response:
    if not codes.redeem(visit.home, visit.text("code"), time.time()):
        raise TurnedAwayError(403, "pairing.wrong")
    name = tokens.free_name(visit.home, _name_of(visit))
    _, secret = tokens.issue(visit.home, "device", name, tokens.SCOPES, time.time())
    response = visit.done(visit.t("pairing.done"), go=".")
    visit.set_cookie(response, secret)
    return response
