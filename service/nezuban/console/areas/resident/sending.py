"""Takes what the box on Talk sends."""

from starlette.responses import Response

from nezuban.console.sending import send_once
from nezuban.console.visit import Visit


def send(visit: Visit) -> Response:
    sent = send_once(
        visit.home,
        visit.holder,
        visit.text("key"),
        name=visit.name,
        text=visit.text("text"),
        command=bool(visit.text("command")),
        queue=True,
    )
    return visit.done("" if sent else visit.t("resident.was_queued"))
