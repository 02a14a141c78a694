"""Engines, and which does what. Nothing here can choose a program, or redirect a key."""

from typing import get_args

from msgspec.structs import replace
from starlette.responses import Response

from nezuban.app.engine_trial import try_settings
from nezuban.app.engines import named_engines
from nezuban.app.settings import set_keys
from nezuban.config.load import check_engine
from nezuban.config.model import Purpose
from nezuban.config.values import read_table
from nezuban.console import fields
from nezuban.console.area import Area, Link
from nezuban.console.refusals import TurnedAwayError
from nezuban.console.visit import Visit
from nezuban_common.toml_reader import plain_key
from nezuban_memory.engines.protocol import EngineError
from nezuban_memory.engines.settings import EngineSettings

_SERVED = ("ollama", "openai")
_TUNING = ("model", "context", "reply_tokens", "timeout", "retries")
_DISTILL = (
    *("confirm", "least_chunks", "suggest_chunks"),
    *("silence", "merge", "pause", "calls_per_night"),
)

area = Area(links=[Link("settings", 40, "engines.tab", "/engines")])


def _editable(engine: EngineSettings) -> tuple[str, ...]:
    """A key would follow the address to wherever it was changed."""
    fixed = engine.is_program or engine.key_env or engine.key_file
    return _TUNING if fixed else (*_TUNING, "url")


def _named(visit: Visit) -> tuple[str, EngineSettings]:
    (engine,) = named_engines(visit.config, [visit.text("name")])
    return engine.name, engine.settings


def _shown_engine(visit: Visit) -> tuple[str, EngineSettings]:
    """The engine may have been given a key since the page offered its address."""
    name, engine = _named(visit)
    is_fixed = "_was.url" in visit.fields and "url" not in _editable(engine)
    if is_fixed and visit.text("url") != visit.text("_was.url"):
        raise TurnedAwayError(409, "engines.file_only", field="url")
    return name, engine


def _saved(visit: Visit) -> Response:
    return visit.done(visit.t("common.saved"), go=".")


@area.get("/engines")
def page(visit: Visit) -> Response:
    config, purposes = visit.config, get_args(Purpose)
    return visit.page(
        "engines/page.html",
        engines=[(n, e, fields.shown(e, _editable(e))) for n, e in config.engines.items()],
        choices={purpose: getattr(config, purpose).engine for purpose in purposes},
        own=[
            name
            for name, resident in config.residents.items()
            if any(getattr(resident, f"{purpose}_engine") for purpose in purposes)
        ],
        distill=fields.shown(config.distill, _DISTILL),
        options=[("", visit.t("engines.none")), *((name, name) for name in config.engines)],
    )


@area.post("/engines/add")
@fields.one_at_a_time
def add(visit: Visit) -> Response:
    name, kind = visit.text("name").strip(), visit.text("kind")
    if plain_key(name) in map(plain_key, visit.config.engines):
        raise TurnedAwayError(409, "engines.taken", field="name", name=name)
    if kind not in _SERVED:
        raise TurnedAwayError(400, "engines.file_only")
    typed = {key: visit.text(key).strip() or None for key in ("model", "url")}
    set_keys(visit.home, ["engines", name], {"kind": kind, **typed})
    return _saved(visit)


@area.post("/engines/edit")
@fields.one_at_a_time
def edit(visit: Visit) -> Response:
    name, engine = _shown_engine(visit)
    set_keys(visit.home, ["engines", name], fields.changes(visit, engine, _editable(engine)))
    return _saved(visit)


@area.post("/engines/delete")
@fields.one_at_a_time
def delete(visit: Visit) -> Response:
    name, engine = _named(visit)
    config, purposes = visit.config, get_args(Purpose)
    if "url" not in _editable(engine):
        raise TurnedAwayError(400, "engines.file_only")
    if any(name in config.engines_for(r, p) for r in ("", *config.residents) for p in purposes):
        raise TurnedAwayError(409, "engines.in_use", name=name)
    set_keys(visit.home, ["engines"], {name: None})
    return visit.done(visit.t("common.deleted"), go=".")


@area.post("/engines/test")
def test(visit: Visit) -> Response:
    """With the values on the screen, which are not saved."""
    name, engine = _shown_engine(visit)
    typed = fields.typed(visit, engine, _editable(engine))
    table = {key: value for key, value in typed.items() if value is not None}
    read = read_table(EngineSettings, {"kind": engine.kind, **table})
    engine = replace(engine, **{key: getattr(read, key) for key in typed})
    check_engine(name, engine)
    try:
        trial = try_settings(name, engine)
    except EngineError as error:
        error.code = error.code or ("engine_test", {"name": name, "detail": str(error)})
        raise
    return visit.done(visit.t("engines.answered", name=trial.engine, seconds=trial.seconds))


@area.post("/engines/choose")
@fields.one_at_a_time
def choose(visit: Visit) -> Response:
    stored = {purpose: getattr(visit.config, purpose).engine for purpose in get_args(Purpose)}
    chosen = {
        purpose: list(dict.fromkeys(filter(None, visit.fields.getlist(purpose))))
        for purpose in fields.changed(visit, stored)
    }
    named_engines(visit.config, [name for names in chosen.values() for name in names])
    for purpose, names in chosen.items():
        set_keys(visit.home, [purpose], {"engine": names or None})
    return _saved(visit)


@area.post("/engines/distill")
@fields.one_at_a_time
def tune(visit: Visit) -> Response:
    traces = fields.changes(visit, visit.config, ["traces"])  # a conflict must come before a write
    set_keys(visit.home, ["distill"], fields.changes(visit, visit.config.distill, _DISTILL))
    set_keys(visit.home, [], traces)
    return _saved(visit)
