"""Turns the rows of a Gemini CLI chat log into signals.

No row ends a turn. A reply without tool calls is taken for the end, and the turn opens again if
the same reply is written once more with some. Meanwhile the pane's title still says busy.
"""

import re
from collections.abc import Iterable, Iterator

from nezuban_common.agents.context_window import window_of_model
from nezuban_common.agents.known import GEMINI
from nezuban_supervisor.drivers.base import Placement
from nezuban_supervisor.drivers.rows import Row, table, time_of
from nezuban_supervisor.drivers.signals import Limit, Signals
from nezuban_supervisor.rollover.events import Turn
from nezuban_supervisor.screen.rules import Cause

_POSING = re.compile(
    r"\s*(?:<(?:session_context|hook_context|state_snapshot)>|- \*\*Workspace Directories:"
    r"|System: |Please continue\.\Z)"
)
_CAUSES = {
    Cause.LOGIN: re.compile(r'"code":\s*401|UNAUTHENTICATED|API key not valid'),
    Cause.USAGE_LIMIT: re.compile(r'"code":\s*429|RESOURCE_EXHAUSTED|[Qq]uota'),
}
_PLAN_ONLY = "Access denied: plan path"  # no policy lets it write elsewhere in plan mode
_AT_ONCE = 0.02  # a later stop comes from a hook that runs after the model
_FINISHED = frozenset({"success", "error", "cancelled"})


def prompt_of(row: Row) -> str:
    """The person's words, or nothing for any other row."""
    if row.get("type") != "user":
        return ""
    content = row.get("displayContent") or row.get("content")
    parts = [table(part) for part in content] if isinstance(content, list) else [{"text": content}]
    if any("functionResponse" in part for part in parts):
        return ""
    texts = (str(part.get("text") or "") for part in parts)
    return "".join(text for text in texts if not _POSING.match(text))


def without_replays(rows: Iterable[Row]) -> Iterator[Row]:
    """A compression writes the messages that it keeps once more, as if they were new.

    They stand between a row that sets the session's id and one that removes the old messages.
    """
    held: list[Row] | None = None
    for row in rows:
        if "sessionId" in table(row.get("$set")):
            yield from held or ()
            held = []
        elif held is None:
            yield row
        elif "$patch" in row:
            held = None
        elif row.get("tokens"):  # a reply that is really new
            yield from (*held, row)
            held = None
        else:
            held.append(row)
    yield from held or ()


def hear_row(place: Placement, signals: Signals, row: Row, since: float) -> None:
    """Rows from before `since` are a reopened session's past, and count only for its size."""
    kind, at, text = row.get("type"), time_of(row), str(row.get("content"))
    if isinstance(tokens := table(row.get("tokens")).get("total"), int):
        signals.tokens, signals.model = tokens, str(row.get("model"))
        signals.window = window_of_model(GEMINI, signals.model)  # the log has none
    if at < max(since, signals.turn_at):
        return
    if prompt := prompt_of(row):
        if at > signals.turn_at:
            signals.prompted(prompt, at, origin=place.origin_of(prompt))
    elif kind == "user":  # a tool's result
        signals.moved(at)
    elif kind == "gemini":
        _hear_reply(signals, row, at)
    elif kind == "error" and text.startswith("[API Error"):
        cause = next((cause for cause, words in _CAUSES.items() if words.search(text)), None)
        signals.ended(Turn.API_ERROR, cause, at=at)
        if cause is Cause.USAGE_LIMIT:
            signals.limit = Limit(at=at)
    elif kind in {"info", "warning"}:
        _hear_notice(signals, text, at)


def _hear_notice(signals: Signals, text: str, at: float) -> None:
    if text.startswith("Request cancelled"):
        signals.ended(Turn.INTERRUPTED, at=at)
    elif text.startswith("Agent execution blocked"):
        signals.refusals += 1
    elif text.startswith("Agent execution stopped") and at - signals.turn_at < _AT_ONCE:
        signals.stopped()


def _hear_reply(signals: Signals, row: Row, at: float) -> None:
    signals.moved(at)
    calls = row.get("toolCalls")
    if not (calls and isinstance(calls, list)):
        if isinstance(row.get("content"), str):
            signals.replied(row["content"])
        signals.ended(Turn.DONE, at=at)
        return
    if signals.turn is Turn.DONE:
        signals.ended(Turn.RUNNING)
    open_calls = (call for call in map(table, calls) if str(call.get("status")) not in _FINISHED)
    signals.tools = [str(call.get("id")) for call in open_calls]
    for call in map(table, calls):
        given = table(call.get("args"))
        if call.get("name") == "write_todos" and call.get("status") == "success":
            signals.held.set_todos(given.get("todos"), "description")
        elif call.get("name") == "write_file" and _PLAN_ONLY in str(call.get("resultDisplay")):
            signals.refused_note = (str(given.get("file_path")), str(given.get("content", "")))
