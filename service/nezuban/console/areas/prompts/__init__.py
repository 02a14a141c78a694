"""A resident's own wording of the prompts, kept in its prompts.toml."""

from starlette.responses import Response

from nezuban.app.settings import BrokenPromptsError, set_prompt
from nezuban.console import fields
from nezuban.console.area import Area, Link, is_companion
from nezuban.console.refusals import TurnedAwayError
from nezuban.console.visit import Visit
from nezuban_memory.prompts.templates import built_in, load_templates

area = Area(links=[Link("settings", 30, "prompts.tab", "/r/{name}/prompts")])

_FOREMOST = ("flush", "rules", "pruned", "collation")
_COMPANIONS = ("chat_rules", "distill_diary", "distill_rate")
_GROUPS = {"chat": ("chat_", "behaviour_"), "distill": ("distill_", "summarise_"), "rest": ("",)}


@area.get("/r/{name}/prompts")
def page(visit: Visit) -> Response:
    templates, usual = load_templates(visit.folder), built_in(visit.config.language)
    own = {key for key, text in templates.texts.items() if text != usual[key]}
    told = _COMPANIONS if is_companion(visit.config.residents[visit.name]) else _FOREMOST
    first = [*told, *sorted(own - set(told))]
    groups: dict[str, list[str]] = {group: [] for group in _GROUPS}
    for key in templates.texts:
        if key not in first:
            groups[next(g for g, starts in _GROUPS.items() if key.startswith(starts))].append(key)
    return visit.page(
        "prompts/page.html", templates=templates, own=own, first=first, groups=groups, told=told
    )


@area.post("/r/{name}/prompts")
@fields.one_at_a_time
def save(visit: Visit) -> Response:
    key = visit.text("key")
    stored = load_templates(visit.folder).texts.get(key)
    try:
        if visit.text("reset"):
            fields.check_seen(visit, "text", stored or "")
            set_prompt(visit.home, visit.folder, key, None)
        elif stored is None or fields.edited(visit, "text", stored):
            set_prompt(visit.home, visit.folder, key, visit.text("text").strip())
    except BrokenPromptsError as error:
        raise TurnedAwayError(409, "prompts.broken", detail=error) from error
    return visit.done(visit.t("common.saved"), go=".")
