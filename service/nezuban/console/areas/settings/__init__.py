"""Settings: language, schedule and alerts. No key that chooses what runs can be set here."""

from collections.abc import Sequence

from starlette.responses import Response

from nezuban.alerts.push.subscriptions import push_channels
from nezuban.app.settings import set_keys
from nezuban.config.channels import split_topic_url
from nezuban.config.model import NO_AGENT
from nezuban.console import fields
from nezuban.console.area import Area, Link, Part
from nezuban.console.refusals import TurnedAwayError
from nezuban.console.visit import Visit, status_of
from nezuban.control.client import DaemonClient

_ICON = "M4 7h8M16 7h4M4 17h4M12 17h8M14 5a2 2 0 1 0 0 4 2 2 0 0 0 0-4zM10 15a2 2 0 1 0 0 4 2 2 0 0 0 0-4z"  # noqa: E501
_SCHEDULE_PAGE = "settings/schedule.html"
_GENERAL = ("language", "timezone")
_SCHEDULE = ("schedule", "quiet", "deadline", "flush_timeout", "on_unconfirmed", "context_limit")
_ALERTS = ("quiet_hours", "spacing", "finished", "saved", "profile", "link", "detail")

area = Area(
    links=[
        Link("corner", 0, "settings.tab", "/settings", _ICON),
        Link("settings", 10, "settings.general", "/settings"),
        Link(
            "settings",
            20,
            "settings.schedule",
            "/r/{name}/schedule",
            "",
            lambda r: r.agent != NO_AGENT,
        ),
    ]
)


def _schedule_keys(visit: Visit) -> Sequence[str]:
    """A companion has no rollover, only a time at which it is distilled."""
    return _SCHEDULE if visit.config.residents[visit.name].has_pane else _SCHEDULE[:1]


@area.get("/settings")
def general(visit: Visit) -> Response:
    values = fields.shown(visit.config, _GENERAL) | fields.shown(visit.config.alerts, _ALERTS)
    pushed = ["Web Push"] if push_channels(visit.home, visit.config) else []
    channels = [*visit.config.alerts.channels(), *pushed]
    return visit.page("settings/general.html", values=values, channels=channels)


@area.post("/settings")
@fields.one_at_a_time
def save_general(visit: Visit) -> Response:
    set_keys(visit.home, [], fields.changes(visit, visit.config, _GENERAL))
    return visit.done(visit.site.views[visit.site.config().language].t("common.saved"), go=".")


@area.post("/settings/alerts")
@fields.one_at_a_time
def save_alerts(visit: Visit) -> Response:
    changes = fields.changes(visit, visit.config.alerts, _ALERTS)
    if "_was.finished" not in visit.fields and not visit.text("finished"):
        changes.pop("finished", None)  # a page of 0.1.0 has no such box
    if visit.text("ntfy").strip() or visit.text("no_ntfy"):  # a secret, which no page shows
        changes["ntfy"] = _topic_url(visit)
    set_keys(visit.home, ["alerts"], changes)
    return visit.done(visit.t("common.saved"), go=".")


def _topic_url(visit: Visit) -> str | None:
    if not (url := visit.text("ntfy").strip()):
        return None
    try:
        split_topic_url(url)
    except ValueError as error:
        raise TurnedAwayError(400, "settings.ntfy_wrong", field="ntfy") from error
    return url


@area.post("/settings/alerts/test")
def try_alerts(visit: Visit) -> Response:
    errors = DaemonClient(visit.home).test_alerts()
    if failed := [f"{name}: {error}" for name, error in errors.items() if error]:
        raise TurnedAwayError(502, "settings.test_failed", detail=" ".join(failed))
    return visit.done(visit.t("settings.test_sent" if errors else "settings.no_channel"))


def _is_paused(visit: Visit) -> bool:
    return any(each.paused for each in status_of(visit).residents if each.name == visit.name)


area.live(
    "/r/{name}/schedule/live",
    Part(lambda visit: visit.blocks(_SCHEDULE_PAGE, "paused", paused=_is_paused(visit)), 1.0),
)


@area.get("/r/{name}/schedule")
def schedule(visit: Visit) -> Response:
    values = fields.shown(visit.config.residents[visit.name], _schedule_keys(visit))
    paused = _is_paused(visit)
    live = f"{visit.base}/schedule/live" if paused else ""
    return visit.page(_SCHEDULE_PAGE, values=values, paused=paused, live=live)


@area.post("/r/{name}/schedule")
@fields.one_at_a_time
def save_schedule(visit: Visit) -> Response:
    changes = fields.changes(visit, visit.config.residents[visit.name], _schedule_keys(visit))
    set_keys(visit.home, ["residents", visit.name], changes)
    return visit.done(visit.t("common.saved"), go=".")
