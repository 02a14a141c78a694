"""The JSON API, for Shortcuts and scripts. Each answer is what the command's --json prints."""

import mimetypes
import time
from pathlib import PurePath
from typing import Annotated, TypeVar

import msgspec
from msgspec import Meta, Struct
from starlette.responses import Response

from nezuban.app.rollovers import exit_status, follow
from nezuban.console.area import Area, is_companion
from nezuban.console.areas.attachments import receive
from nezuban.console.areas.chat import tell_companion
from nezuban.console.refusals import TurnedAwayError
from nezuban.console.sending import once, send_once
from nezuban.console.visit import Visit
from nezuban.control.client import DaemonClient
from nezuban.errors import UsageError
from nezuban.memory import choose_resident, memory_folder
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.ledger import candidates
from nezuban_memory.lookup.search import search
from nezuban_memory.transcripts.attached import reference
from nezuban_supervisor.rollover.state import Order

area = Area()


class _Call(Struct, kw_only=True, forbid_unknown_fields=True):
    resident: str | None = None


class _Send(_Call, kw_only=True):
    text: str
    queue: bool = True


class _Attach(_Call, kw_only=True):
    name: str = ""


class _Flush(_Call, kw_only=True):
    force: bool = False
    restart: bool = True
    wait: Annotated[float, Meta(ge=0, le=600)] = 20


class _Search(_Call, kw_only=True):
    q: str
    limit: Annotated[int, Meta(ge=1, le=100)] = 10


class _Approve(_Call, kw_only=True):
    id: int
    revision: str | None = None


C = TypeVar("C", bound=_Call)


def _read(visit: Visit, scope: str, kind: type[C], *, in_query: bool = False) -> C:
    """Not strict, because Shortcuts sends a number or a flag as text unless told otherwise."""
    if scope not in visit.holder.scopes:
        raise TurnedAwayError(403, "refused.scope", scope=scope)
    try:
        if visit.request.method != "POST" or in_query:
            return msgspec.convert(dict(visit.request.query_params), kind, strict=False)
        return msgspec.json.decode(visit.request.state.body or b"{}", type=kind, strict=False)
    except (msgspec.MsgspecError, UnicodeError, RecursionError) as error:
        fields = ", ".join(kind.__struct_fields__)
        raise UsageError(f"cannot read the request: {error}. Its fields: {fields}.") from error


def _name(visit: Visit, asked: _Call) -> str:
    return choose_resident(list(visit.config.residents), asked.resident or None)


def _folder(visit: Visit, asked: _Call) -> MemoryFolder:
    return memory_folder(visit.home, visit.config, _name(visit, asked))


def _json(value: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(value, enc_hook=str), status, media_type="application/json")


@area.get("/api/v1/status")
def status(visit: Visit) -> Response:
    asked, found = _read(visit, "status", _Call), DaemonClient(visit.home).status()
    if asked.resident:
        residents = tuple(each for each in found.residents if each.name == _name(visit, asked))
        found = msgspec.structs.replace(found, residents=residents)
    return _json(found)


@area.post("/api/v1/send")
def send(visit: Visit) -> Response:
    asked = _read(visit, "send", _Send)
    home, holder, name, text = visit.home, visit.holder, _name(visit, asked), asked.text
    key = visit.request.headers.get("idempotency-key", "")
    if is_companion(visit.config.residents[name]):
        sent = once(home, holder, key, (name, text), lambda: tell_companion(visit, name, text))
    else:
        sent = send_once(home, holder, key, name=name, text=text, command=False, queue=asked.queue)
    return _json({"sent": sent, "queued": not sent})


@area.post("/api/v1/attachments")
def attach(visit: Visit) -> Response:
    """The body is the file itself, as Shortcuts sends it with Request Body set to File."""
    asked = _read(visit, "send", _Attach, in_query=True)
    kind = visit.request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if kind == "multipart/form-data":
        raise UsageError(
            "cannot read a form. Send the file as the whole body: Request Body set to File in "
            "Shortcuts, or --data-binary in curl."
        )
    name = asked.name or "file"
    if not PurePath(name).suffix and kind != "application/octet-stream":  # as Shortcuts names it
        name += mimetypes.guess_extension(kind) or ""
    return _json({"reference": reference(receive(visit, _name(visit, asked), name).name)})


@area.post("/api/v1/flush-now")
def flush_now(visit: Visit) -> Response:
    asked = _read(visit, "flush-now", _Flush)
    order = Order(force=asked.force, restart=asked.restart)
    ordered = DaemonClient(visit.home).roll_over(_name(visit, asked), order)
    deadline = time.monotonic() + asked.wait

    def give_up() -> bool:
        return visit.site.closing or time.monotonic() >= deadline

    record = follow(visit.home, ordered, give_up=give_up, patience=0, every=0.2)
    return _json(record, 202 if record.outcome is None else 409 if exit_status(record) else 200)


@area.get("/api/v1/search")
def find(visit: Visit) -> Response:
    asked = _read(visit, "search", _Search)
    return _json({"hits": search(_folder(visit, asked), asked.q, limit=asked.limit)})


@area.get("/api/v1/pending")
def pending(visit: Visit) -> Response:
    found = candidates.list_pending(_folder(visit, _read(visit, "approve", _Call)), visit.now)
    return _json(found)


@area.post("/api/v1/approve")
def approve(visit: Visit) -> Response:
    asked = _read(visit, "approve", _Approve)
    entry = candidates.approve(
        _folder(visit, asked), asked.id, visit.now, channel="console", revision=asked.revision
    )
    return _json({"approved": [entry.id]})
