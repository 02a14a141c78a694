"""Personas: make one, say who it is, or erase it."""

from starlette.responses import Response

from nezuban.app import personas
from nezuban.console import fields
from nezuban.console.area import Area, Link
from nezuban.console.areas.chat import replies
from nezuban.console.refusals import TurnedAwayError
from nezuban.console.visit import Visit, path_of
from nezuban_memory.persona import read_persona, write_persona

area = Area(links=[Link("settings", 50, "personas.tab", "/personas")])


@area.get("/personas")
def page(visit: Visit) -> Response:
    found = personas.list_personas(visit.home, visit.config)
    return visit.page("personas/page.html", personas=found)


@area.post("/personas/create")
def create(visit: Visit) -> Response:
    name, text = visit.text("name").strip(), visit.text("text").strip()
    made = personas.create_persona(visit.home, name, text or None)
    return visit.done(go=f"{path_of(made.name)}/chat")


@area.post("/personas/edit")
@fields.one_at_a_time
def edit(visit: Visit) -> Response:
    folder = personas.persona_folder(visit.home, visit.config, visit.text("name"))
    if fields.edited(visit, "text", read_persona(folder)):
        write_persona(folder, visit.text("text"))
    return visit.done(visit.t("common.saved"), go=".")


@area.post("/personas/delete")
def delete(visit: Visit) -> Response:
    name = visit.text("name")
    folder = personas.persona_folder(visit.home, visit.config, name)
    if visit.text("sure").strip() != name:
        raise TurnedAwayError(400, "personas.unsure", name=name)
    replies.forget(folder)
    personas.delete_persona(visit.home, name)
    return visit.done(visit.t("common.deleted"), go=".")
