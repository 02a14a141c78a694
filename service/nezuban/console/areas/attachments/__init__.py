"""Photos and files that go with a message: takes them in, and serves them to the conversation."""

from pathlib import Path

from starlette.responses import FileResponse, JSONResponse, Response

from nezuban.app.attachments import upload
from nezuban.console.area import Area
from nezuban.console.refusals import TurnedAwayError
from nezuban.console.visit import Visit
from nezuban_memory.archive.attachments import (
    IMAGE_TYPES,
    check_count,
    check_size,
    is_image,
    shown_name,
)

area = Area()


def receive(visit: Visit, resident: str, name: str) -> Path:
    """Store the request's body, which the guard has left unread."""
    check_size(name, int(visit.request.headers.get("content-length", 0)))
    return upload(visit.home, visit.config, resident, name, visit.request.state.chunks)


@area.get("/r/{name}/attachments")
def check(visit: Visit) -> Response:
    """A browser shows a refusal only once it has sent the whole body, so the page asks first."""
    size = visit.text("size")
    check_size(visit.text("name"), int(size[:20]) if size.isdecimal() else 0)
    check_count(visit.number("count", 1))
    return JSONResponse({})


@area.post("/r/{name}/attachments")
def take(visit: Visit) -> Response:
    stored = receive(visit, visit.name, visit.request.query_params.get("name", "")).name
    return JSONResponse({"stored": stored, "name": shown_name(stored), "image": is_image(stored)})


@area.get("/r/{name}/attachments/{file}")
def serve(visit: Visit) -> Response:
    """Only a converted image is shown. Anything else, SVG and HTML included, is a download."""
    path = visit.folder.find_attachment(visit.request.path_params["file"])
    if path is None:
        raise TurnedAwayError(404, "attachments.gone")
    kind = IMAGE_TYPES.get(path.suffix)
    return FileResponse(
        path,
        headers={"Cache-Control": "private, max-age=3600"} if kind else None,
        media_type=kind or "application/octet-stream",
        filename=shown_name(path.name),
        content_disposition_type="inline" if kind else "attachment",
    )
