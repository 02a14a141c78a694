"""Turns the rows of a Codex rollout into signals."""

from nezuban_supervisor.drivers.asks import with_asks
from nezuban_supervisor.drivers.base import Placement
from nezuban_supervisor.drivers.codex.asking import asks_of
from nezuban_supervisor.drivers.rows import Row, parse, table, tables, time_of
from nezuban_supervisor.drivers.signals import Limit, Signals
from nezuban_supervisor.rollover.events import Turn
from nezuban_supervisor.screen.rules import Cause

ACCESS = "access"
_CAUSES: dict[object, Cause] = {
    "unauthorized": Cause.LOGIN,
    401: Cause.LOGIN,
    "usage_limit_exceeded": Cause.USAGE_LIMIT,
    429: Cause.USAGE_LIMIT,
}


def hear_row(place: Placement, signals: Signals, row: Row, since: float) -> None:
    """Rows from before `since` are a reopened session's past, and count only for its size."""
    payload, at = table(row.get("payload")), time_of(row)
    if row.get("type") == "turn_context":
        signals.model = str(payload.get("model"))
        if at >= since:
            _hear_settings(signals, payload)
    elif payload.get("type") == "token_count":
        _hear_tokens(signals, table(payload.get("info")))
    elif at < max(since, signals.turn_at):
        return
    elif row.get("type") == "response_item":
        _hear_item(signals, payload, at)
    elif row.get("type") == "event_msg":
        _hear_event(place, signals, payload, at)


def _hear_settings(signals: Signals, settings: Row) -> None:
    signals.held.folder = str(settings.get("cwd") or signals.held.folder)
    profile = table(settings.get("permission_profile"))
    entries = tables(table(profile.get("file_system")).get("entries"))
    if profile.get("type") == "disabled":
        signals.permitted(ACCESS, "danger-full-access")
    elif any(entry.get("access") == "write" for entry in entries):
        reviewed = settings.get("approvals_reviewer") not in {None, "user"}
        signals.permitted(ACCESS, "approve-for-me" if reviewed else "workspace-write")
    elif entries:
        signals.permitted(ACCESS, "read-only")


def _hear_tokens(signals: Signals, info: Row) -> None:
    if isinstance(tokens := table(info.get("last_token_usage")).get("total_tokens"), int):
        signals.tokens = tokens
    if isinstance(window := info.get("model_context_window"), int):
        signals.window = window


def _hear_item(signals: Signals, item: Row, at: float) -> None:
    kind, call = str(item.get("type")), item.get("call_id")
    if kind == "message" and item.get("role") != "assistant":
        return
    signals.moved(at)
    if kind.endswith("_output"):
        signals.tools = [tool for tool in signals.tools if tool != call]
    elif kind.endswith("_call") and call:
        signals.tools.append(str(call))
        if item.get("name") == "update_plan":
            signals.held.set_todos(table(parse(str(item.get("arguments")))).get("plan"), "step")
        signals.asks = with_asks(signals.asks, asks_of(item), at)


def _hear_event(place: Placement, signals: Signals, event: Row, at: float) -> None:
    item = table(event.get("item"))
    match event.get("type"):
        # Unlike the user's response items, this is never text that Codex put in.
        case "item_completed" if item.get("type") == "UserMessage" and at > signals.turn_at:
            content = item.get("content")
            parts = tables(content)
            prompt = "".join(str(part.get("text", "")) for part in parts)
            signals.prompted(prompt, at, origin=place.origin_of(prompt))
        case "task_complete" if event.get("error"):
            error = table(event["error"])
            signals.ended(Turn.API_ERROR, _cause(error), at=at)
            if signals.cause is Cause.USAGE_LIMIT:
                signals.limit = Limit(at=at, words=str(error.get("message"))[:400])
        case "thread_settings_applied":
            _hear_settings(signals, table(event.get("thread_settings")))
        case "task_complete":
            signals.replied(str(event.get("last_agent_message") or ""))
            signals.ended(Turn.DONE, at=at)
        case "turn_aborted":
            signals.ended(Turn.INTERRUPTED, at=at)


def _cause(error: Row) -> Cause | None:
    """The kind is a bare name, or a table from its name to its details."""
    kind = error.get("codex_error_info")
    for details in table(kind).values():
        kind = table(details).get("http_status_code")
    return _CAUSES.get(kind) if isinstance(kind, str | int) else None
