"""Lists the kinds of notice, and fills in the text of each."""

from enum import StrEnum

from nezuban.texts import translate


class Kind(StrEnum):
    """A notice's key: one of each kind is open per resident."""

    UNCONFIRMED = "unconfirmed"
    RESCUED = "rescued"
    NOT_RESTARTED = "not_restarted"
    BLOCKED = "blocked"
    TRUST = "trust"
    LOGIN = "login"
    USAGE_LIMIT = "usage_limit"
    NOT_UP = "not_up"
    UNWIRED = "unwired"
    CRASH_LOOP = "crash_loop"
    NO_LINK = "no_link"
    TMUX = "tmux"
    ARCHIVE = "archive"
    SET_ASIDE = "set_aside"
    HELD_UP = "held_up"
    ROUTINE_PAUSED = "routine_paused"
    ROUTINE_NOT_SENT = "routine_not_sent"
    CUT_OFF = "cut_off"
    NOT_IN_PLAN = "not_in_plan"
    CHORE = "chore"
    FAULT = "fault"
    CONFIG = "config"
    PROMPTS = "prompts"
    UNKEPT = "unkept"
    STATE_DB = "state_db"
    UNDELIVERED = "undelivered"
    CANDIDATES = "candidates"
    DECISION = "decision"
    LINES = "lines"
    UNDISTILLED = "undistilled"
    QUESTIONS = "questions"
    PROFILE = "profile"
    CONSOLE = "console"
    UPGRADE = "upgrade"
    SAVED = "saved"
    LINK = "link"
    FINISHED = "finished"
    TURN_FAILED = "turn_failed"
    REPORT = "report"


# News, which nobody has to act on, is never open.
NEWS = frozenset({Kind.SAVED, Kind.LINK, Kind.PROFILE})
# Nor is the end of a turn. But the person waits for it, so it is no quiet news.
TURN_ENDS = frozenset({Kind.FINISHED, Kind.TURN_FAILED, Kind.REPORT})


def wording(kind: Kind, language: str, **fields: object) -> str:
    """The notice's text. A `reason` keeps its code, which the manual explains, beside its words."""
    if "reason" in fields:
        fields["why"] = translate(f"reason.{fields['reason']}", language)
    if kind is Kind.RESCUED:
        key = "rescue.empty" if fields.get("empty") else "rescue.kept"
        fields["kept"] = translate(key, language)
    if "outcome" in fields:
        fields["result"] = translate(f"result.{fields['outcome']}", language)
    if "failure" in fields:
        fields["why"] = translate(f"failure.{fields['failure']}", language)
    if isinstance(seconds := fields.get("seconds"), float | int):
        unit, count = ("seconds", seconds) if seconds < 120 else ("minutes", seconds / 60)
        fields["took"] = translate(f"took.{unit}", language).format(count=round(count))
    key = f"{kind}_until" if "until" in fields else kind
    if kind is Kind.REPORT and fields.get("failed"):
        key = "report_failed"
    return translate(f"notice.{key}", language).format(**fields)
