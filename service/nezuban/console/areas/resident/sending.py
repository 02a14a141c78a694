"""Takes what the box on Talk sends."""

from starlette.responses import Response

from nezuban.console.sending import send_once
from nezuban.console.visit import Visit
from nezuban_memory.transcripts.attached import with_references


def send(visit: Visit) -> Response:
    sent = send_once(
        visit.home,
        visit.holder,
        visit.text("key"),
        name=visit.name,
        text=with_references(visit.text("text"), visit.fields.getlist("attached")),
        command=bool(visit.text("command")),
        queue=True,
    )
    return visit.done("" if sent else visit.t("resident.was_queued"))
