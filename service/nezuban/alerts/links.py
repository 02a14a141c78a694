"""The console's page that an alert is about."""

from urllib.parse import quote

from nezuban.alerts.notices import Notice
from nezuban.config.model import Config
from nezuban.notice_texts import Kind

_PAGES: dict[str, str] = {
    Kind.BLOCKED: "",
    Kind.TRUST: "",
    Kind.SET_ASIDE: "",
    Kind.FINISHED: "",
    Kind.TURN_FAILED: "",
    Kind.REPORT: "",
    Kind.LINK: "/remote",
    Kind.UNCONFIRMED: "/nights",
    Kind.RESCUED: "/nights",
    Kind.NOT_RESTARTED: "/nights",
    Kind.SAVED: "/nights",
    Kind.CANDIDATES: "/memory",
    Kind.DECISION: "/memory",
    Kind.PROMPTS: "/prompts",
    Kind.ROUTINE_PAUSED: "/routines",
    Kind.ROUTINE_NOT_SENT: "/routines",
    Kind.LINES: "/lines",
    Kind.UNDISTILLED: "/diary",
    Kind.QUESTIONS: "/questions",
    Kind.PROFILE: "/profile",
}


def page_of(config: Config, resident: str, kind: str) -> str:
    settings = config.residents.get(resident)
    if settings is None or not (_PAGES.get(kind) or settings.has_pane):
        return "/"
    return f"/r/{quote(resident)}{_PAGES.get(kind, '?view=screen')}"


def link_of(config: Config, notice: Notice) -> str:
    """A notice's own link comes first. Without `console.url`, a phone could open no page."""
    if notice.link or not config.console.url or notice.kind is Kind.CONSOLE:
        return notice.link
    return config.console.origin + page_of(config, notice.resident, notice.kind)
