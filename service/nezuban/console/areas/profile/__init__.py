"""The profile and the preferences: read, reword, delete, and trace back."""

from starlette.responses import Response

from nezuban.console import fields
from nezuban.console.area import Area, Link
from nezuban.console.visit import Visit
from nezuban_memory.distillation import preferences, profile
from nezuban_memory.distillation.questions import recent_changes

_SHOWN = 40

area = Area(
    links=[
        Link("diary", 30, "profile.tab", "/r/{name}/profile"),
        Link("diary", 40, "preferences.tab", "/r/{name}/preferences"),
    ]
)


@area.get("/r/{name}/profile")
def show_profile(visit: Visit) -> Response:
    known, changes = profile.read_profile(visit.folder), recent_changes(visit.folder)
    return visit.page("profile/profile.html", profile=known, changes=changes)


def _layer_text(visit: Visit) -> str:
    layers = profile.read_profile(visit.folder).layers
    return next((layer.text for layer in layers if layer.name == visit.text("id")), "")


def _preference_text(visit: Visit) -> str:
    return preferences.trace_preference(visit.folder, visit.text("id")).preference.text


def _is_to_be_kept(visit: Visit, stored: str) -> bool:
    """Saving the stored words as they stand makes them the person's own."""
    return fields.edited(visit, "text", stored) or visit.text("text").strip() == stored


@area.post("/r/{name}/profile/edit")
@fields.one_at_a_time
def edit_layer(visit: Visit) -> Response:
    if _is_to_be_kept(visit, _layer_text(visit)):
        profile.edit_layer(visit.folder, visit.text("id"), visit.text("text"))
    return visit.done(visit.t("common.saved"), go=".")


@area.post("/r/{name}/profile/delete")
@fields.one_at_a_time
def clear_layer(visit: Visit) -> Response:
    fields.check_seen(visit, "text", _layer_text(visit))
    profile.clear_layer(visit.folder, visit.text("id"))
    return visit.done(visit.t("common.deleted"), go=".")


@area.post("/r/{name}/corrections/delete")
def delete_correction(visit: Visit) -> Response:
    profile.delete_correction(visit.folder, visit.text("id"))
    return visit.done(visit.t("common.deleted"), go=".")


@area.get("/r/{name}/preferences")
def list_preferences(visit: Visit) -> Response:
    query, start = visit.text("q").strip(), visit.number("from", 0)
    found = preferences.list_preferences(visit.folder, query, _SHOWN + 1, start)
    more = start + _SHOWN if len(found) > _SHOWN else None
    return visit.page("profile/preferences.html", query=query, found=found[:_SHOWN], more=more)


@area.get("/r/{name}/preferences/{id}")
def trace_preference(visit: Visit) -> Response:
    traced = preferences.trace_preference(visit.folder, visit.request.path_params["id"])
    start = visit.number("from", 0)
    sources = traced.sources[::-1][start:]
    return visit.page(
        "profile/preference.html",
        preference=traced.preference,
        sources=sources[:_SHOWN],
        more=start + _SHOWN if len(sources) > _SHOWN else None,
    )


@area.post("/r/{name}/preferences/edit")
@fields.one_at_a_time
def edit_preference(visit: Visit) -> Response:
    if _is_to_be_kept(visit, _preference_text(visit)):
        preferences.edit_preference(visit.folder, visit.text("id"), visit.text("text"))
    return visit.done(visit.t("common.saved"), go=".")


@area.post("/r/{name}/preferences/mark")
def mark_preference(visit: Visit) -> Response:
    preferences.set_kind(visit.folder, visit.text("id"), visit.text("kind"))
    return visit.done(visit.t("common.saved"), go=".")


@area.post("/r/{name}/preferences/delete")
@fields.one_at_a_time
def delete_preference(visit: Visit) -> Response:
    fields.check_seen(visit, "text", _preference_text(visit))
    preferences.delete_preference(visit.folder, visit.text("id"))
    return visit.done(visit.t("common.deleted"), go=f"{visit.base}/preferences")
