"""Talk with a companion: the reply as it is written, the engine, and the tokens used."""

from copy import copy
from urllib.parse import quote, unquote

from starlette.responses import RedirectResponse, Response

from nezuban.app import engines
from nezuban.app.personas import persona_folder
from nezuban.console.area import Area, Link, Part, is_companion
from nezuban.console.areas.chat.replies import Replies
from nezuban.console.areas.diary import distillation, distillation_stamp
from nezuban.console.refusals import TurnedAwayError
from nezuban.console.sending import once
from nezuban.console.stamps import memory_stamp
from nezuban.console.visit import Visit
from nezuban_memory.companion.conversation import history, stopped_replies
from nezuban_memory.distillation.calls import usage
from nezuban_memory.errors import BadInputError

_PAGE = "chat/page.html"
_ICON = "M4 5h16v11H10l-4 4v-4H4z"
_TURNS = 20

area = Area(links=[Link("tabs", 10, "resident.tab", "/r/{name}/chat", _ICON, is_companion)])
replies = Replies()


def _chosen(visit: Visit) -> str | None:
    """The engine that was chosen by hand on this device."""
    name = unquote(visit.request.cookies.get(f"{visit.site.cookie}-engine", ""))
    return name if name in visit.config.engines else None


def _talk(visit: Visit) -> dict[str, object]:
    reply = copy(replies.latest(visit.folder))  # first, so that no answer is in neither
    try:
        turns = history(visit.folder, _TURNS + 1, visit.text("before") or None)
    except BadInputError as error:
        raise TurnedAwayError(400, "chat.no_turn") from error
    midnight = visit.now.replace(hour=0, minute=0, second=0, microsecond=0)
    used = [row for row in usage(visit.folder, midnight) if row.purpose == "chat"]
    return {
        "turns": turns[-_TURNS:],
        "stopped": stopped_replies(visit.folder, turns),
        "more": len(turns) > _TURNS,
        "reply": reply if reply and turns and turns[-1].id == reply.recalled.turn else None,
        "tokens": sum(row.input_tokens + row.output_tokens for row in used),
    }


def _talk_stamp(visit: Visit) -> object:
    return copy(replies.latest(visit.folder)), memory_stamp(visit)


area.live(
    "/r/{name}/chat/live",
    Part(lambda visit: visit.blocks(_PAGE, "turns", "now", **_talk(visit)), 0.2, _talk_stamp),
    Part(lambda visit: visit.blocks(_PAGE, "asks", **distillation(visit)), 3, distillation_stamp),
)


@area.get("/r/{name}/chat")
def page(visit: Visit) -> Response:
    residents = visit.config.residents
    if not is_companion(residents[visit.name]):
        return RedirectResponse(visit.door(visit.name), 303)
    return visit.page(
        _PAGE,
        live="" if visit.text("before") else f"{visit.base}/chat/live",
        personas=[name for name, settings in residents.items() if is_companion(settings)],
        usual=visit.config.engines_for(visit.name, "chat"),
        chosen=_chosen(visit),
        **_talk(visit),
        **distillation(visit),
    )


def tell_companion(visit: Visit, name: str, text: str, engine: str | None = None) -> bool:
    """Its reply is written on a thread of its own, and shows in the chat."""
    folder = persona_folder(visit.home, visit.config, name)
    replies.begin(engines.companion(visit.config, folder, engine), text)
    return True


def _say(visit: Visit, text: str) -> bool:
    return tell_companion(visit, visit.name, text, _chosen(visit))


@area.post("/r/{name}/chat/send")
def send(visit: Visit) -> Response:
    text = visit.text("text")
    once(visit.home, visit.holder, visit.text("key"), (visit.name, text), lambda: _say(visit, text))
    return visit.done(go=f"{visit.base}/chat" if visit.text("before") else "")


@area.post("/r/{name}/chat/again")
def again(visit: Visit) -> Response:
    """Ask for the reply that the last message never got."""
    for turn in history(visit.folder, 1):
        if turn.messages[-1].role == "person":
            _say(visit, turn.messages[-1].text)
    return visit.done()


@area.post("/r/{name}/chat/stop")
def stop(visit: Visit) -> Response:
    replies.stop(visit.folder)
    return visit.done()


@area.post("/r/{name}/chat/engine")
def choose_engine(visit: Visit) -> Response:
    if name := visit.text("engine"):
        engines.named_engines(visit.config, [name])
    response = visit.done(go=".")
    visit.set_cookie(response, quote(name), "-engine")
    return response
