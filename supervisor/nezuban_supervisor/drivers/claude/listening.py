"""Turns Claude Code's hook events, transcript rows and status file into signals."""

import re
import time
from contextlib import suppress
from pathlib import Path

from nezuban_supervisor.drivers.asks import with_asks
from nezuban_supervisor.drivers.base import MODE, Placement
from nezuban_supervisor.drivers.claude import holding
from nezuban_supervisor.drivers.claude.asking import asks_of
from nezuban_supervisor.drivers.claude.settings import config_folder
from nezuban_supervisor.drivers.rows import Row, parse, table, tables, time_of
from nezuban_supervisor.drivers.signals import Limit, Origin, Signals
from nezuban_supervisor.rollover.events import Turn
from nezuban_supervisor.screen.rules import Cause, State

_CAUSES = {
    "authentication_failed": Cause.LOGIN,
    "rate_limit": Cause.USAGE_LIMIT,
    "billing_error": Cause.USAGE_LIMIT,
}
_ORIGINS = {
    "scheduled": Origin.SCHEDULE,
    "task_notification": Origin.SCHEDULE,
    "auto_continuation": Origin.CONTINUATION,
}
_HOLDING_TOOLS = frozenset({"CronCreate", "CronDelete", "TodoWrite", "TaskCreate", "TaskUpdate"})
_STATUSES = {"busy": State.BUSY, "waiting": State.BLOCKED, "idle": State.IDLE, "shell": State.IDLE}
_STATUS_LAG = 2.0  # at either end of a turn, the status file and the hooks disagree for a moment
_REJECTED = "UserPromptSubmit operation blocked"
_STOPPED = "Operation stopped by hook"
_NOT_TYPED = re.compile(
    r"<(?:command-|local-command-|bash-|task-notification|system-reminder)|\[Request interrupted"
)
_COMMAND_PARTS = re.compile(r"<command-(?:name|args)>(.*?)</command-(?:name|args)>", re.DOTALL)
_UNANNOUNCED = 20.0  # a session that no hook has reported by now never will be
_TOKEN_FIELDS = (
    "input_tokens",
    "cache_creation_input_tokens",
    "cache_read_input_tokens",
    "output_tokens",
)


def hear_hook(place: Placement, signals: Signals, event: Row, at: float) -> None:
    if event.get("hook_event_name") == "PermissionRequest":  # a subagent's opens a dialog too
        signals.asks = with_asks(signals.asks, asks_of(event), at)
    if "agent_id" in event:  # a subagent's, or a hidden helper's
        return
    signals.in_session(str(event.get("session_id", "")), event.get("transcript_path"))
    signals.window = table(event.get("context_window")).get("context_window_size", signals.window)
    signals.held.folder = str(event.get("cwd") or signals.held.folder)
    if mode := event.get("permission_mode"):
        signals.permitted(MODE, mode_named(str(mode)))
    match event.get("hook_event_name"):
        case "SessionStart":
            signals.briefings += 1
            signals.began_at = at
            if event.get("source") == "clear":
                signals.turn, signals.cause = Turn.NONE, None
                signals.held.todos = {}
        case "UserPromptSubmit":
            prompt = str(event.get("prompt", ""))
            # Its row can be read first, but is never written much earlier.
            if at - signals.turn_at > _STATUS_LAG or not signals.confirm(prompt, by_hook=True):
                notified = prompt.startswith("<task-notification>")
                origin = Origin.SCHEDULE if notified else place.origin_of(prompt)
                signals.prompted(prompt, at, origin=origin, by_hook=True)
        case "Stop":
            _hear_stop(signals, event, at)
        case "StopFailure":
            signals.ended(Turn.API_ERROR, _CAUSES.get(str(event.get("error"))), at=at)


def mode_named(name: str) -> str:
    return "default" if name == "manual" else name


def _hear_stop(signals: Signals, event: Row, at: float) -> None:
    if signals.turn is not Turn.API_ERROR:  # 2.0 fires Stop after an error too
        signals.ended(Turn.DONE, at=at)
    if reply := event.get("last_assistant_message"):
        signals.replied(str(reply))
    holding.hear_stop(signals.held, event, at)
    # Or each flush and each tick would make an old dev server fresh work.
    by_person = not signals.receipts or signals.receipts[-1].origin is Origin.PERSON
    known = {} if by_person else signals.background_since
    new = signals.background_at if signals.ours else at
    signals.background_since = {
        job: min(at, known.get(job, new)) for job in signals.held.background
    }
    signals.background_at = max(signals.background_since.values(), default=0)


def hear_prompt_row(place: Placement, signals: Signals, row: Row) -> None:
    """The transcript proves that a turn took a prompt, and tells of one whose event was lost."""
    at = time_of(row)
    if row.get("isSidechain") or at < signals.began_at:
        return
    if row.get("type") == "system":
        _hear_notice(signals, str(row.get("content")))
    elif origin := _ORIGINS.get(str(row.get("turnOrigin"))):  # its hook looks like the person's
        holding.hear_tick(signals.held, row)
        prompt = _as_typed(_text_of(row))
        hooked = signals.confirm(prompt, by_hook=False, origin=origin, since=at - _STATUS_LAG)
        if not hooked and at > signals.turn_at:
            signals.prompted(prompt, at, origin=origin)
    elif (prompt := _prompt_of(row)) and not signals.confirm(_as_typed(prompt), by_hook=False):
        is_new = at > signals.turn_at if signals.turn_at else bool(signals.began_at)
        if prompt.startswith(_STOPPED):  # 2.0 writes it as the person's
            signals.stopped()
        elif is_new and not _NOT_TYPED.match(prompt):
            signals.prompted(prompt, at, origin=place.origin_of(prompt))


def _hear_notice(signals: Signals, notice: str) -> None:
    if notice.startswith(_REJECTED):
        signals.rejected()
    elif notice.startswith(_STOPPED):
        signals.stopped()
    elif signals.limit and notice.startswith("Usage limit reached"):
        signals.limit.continues = "continue automatically" in notice
    elif signals.limit and notice.startswith("Automatic continue cancelled"):
        signals.limit.continues, signals.limit.cancelled = False, True


def _prompt_of(row: Row) -> str:
    """The text of a row that may be a typed prompt, or nothing for any other."""
    attachment = table(row.get("attachment"))
    if attachment.get("type") == "queued_command":  # it was absorbed in mid-turn
        return _text_in(attachment.get("prompt"))
    typed = row.get("type") == "user" and not (row.get("isMeta") or row.get("isCompactSummary"))
    return _text_of(row) if typed else ""


def _as_typed(prompt: str) -> str:
    """A skill's row is markup, and its hook has the words that ran it."""
    return " ".join(_COMMAND_PARTS.findall(prompt)) if prompt.startswith("<command-") else prompt


def _text_of(row: Row) -> str:
    return _text_in(table(row.get("message")).get("content"))


def _text_in(content: object) -> str:
    blocks = list(map(table, content)) if isinstance(content, list) else [{"text": content}]
    text = "".join(str(block.get("text") or "") for block in blocks)
    results = any(block.get("type") == "tool_result" for block in blocks)
    return "" if results else text


def hear_row(signals: Signals, row: Row) -> None:
    if row.get("subtype") == "compact_boundary":
        signals.tokens = None
    if row.get("type") not in {"user", "assistant"} or row.get("isSidechain"):
        return
    message = table(row.get("message"))
    if row["type"] == "assistant" and not row.get("isApiErrorMessage"):
        usage = table(message.get("usage"))
        if tokens := sum(n for n in map(usage.get, _TOKEN_FIELDS) if isinstance(n, int)):
            signals.tokens, signals.model = tokens, str(message.get("model"))
    if not signals.turn_at or (at := time_of(row)) < signals.turn_at:
        return
    if row.get("isApiErrorMessage"):
        signals.ended(Turn.API_ERROR, _CAUSES.get(str(row.get("error"))), at=at)
        if signals.cause is Cause.USAGE_LIMIT:
            _hear_limit(signals, row, at)
        return
    for block in tables(message.get("content")):
        _hear_block(signals, row["type"], block, at)


def _hear_limit(signals: Signals, row: Row, at: float) -> None:
    resets_at = table(row.get("quotaLimits")).get("resetsAt")
    known = resets_at if isinstance(resets_at, int | float) else None
    # A tick that meets the same limit leaves the wait of an earlier turn as it is.
    continues = bool(signals.limit and signals.limit.continues and signals.limit.resets_at == known)
    signals.limit = Limit(at=at, resets_at=known, words=_text_of(row)[:200], continues=continues)


def hear_holdings(signals: Signals, row: Row) -> None:
    if row.get("isSidechain") or (at := time_of(row)) < signals.began_at:
        return
    signals.held.folder = str(row.get("cwd") or signals.held.folder)
    for block in tables(table(row.get("message")).get("content")):
        if block.get("type") == "tool_use" and str(block.get("name")) in _HOLDING_TOOLS:
            signals.calls[str(block.get("id"))] = (block["name"], table(block.get("input")))
            continue
        call = signals.calls.pop(str(block.get("tool_use_id")), None)
        if call and not block.get("is_error"):
            holding.hear_result(signals.held, *call, table(row.get("toolUseResult")), at)


def _hear_block(signals: Signals, speaker: str, block: Row, at: float) -> None:
    text = str(block.get("text", ""))
    if speaker == "assistant":
        signals.moved(at)
        if text:
            signals.replied(text)
        if block.get("type") == "tool_use" and signals.turn is Turn.RUNNING:
            signals.tools.append(str(block.get("id")))
    elif block.get("type") == "tool_result":
        signals.moved(at)
        signals.tools = [tool for tool in signals.tools if tool != block.get("tool_use_id")]
    elif text.startswith("[Request interrupted by user"):  # Esc fires no hook
        signals.ended(Turn.INTERRUPTED, at=at)


def hear_status(place: Placement, signals: Signals, pid: int) -> Row:
    """Read the status file that 2.1 keeps, and return it."""
    status: Row = {}
    with suppress(OSError):
        status = parse((config_folder(place) / "sessions" / f"{pid}.json").read_bytes()) or {}
        _follow_unannounced(signals, status)
    if status.get("sessionId") not in signals.sessions:  # left by a killed agent with this pid
        status = {}
    signals.status = _STATUSES.get(str(status.get("status")))
    return status


def _follow_unannounced(signals: Signals, status: Row) -> None:
    """With a full disk, the hook of a /clear leaves no event."""
    session, updated = str(status.get("sessionId")), status.get("updatedAt")
    if session in signals.sessions or not (signals.transcripts and isinstance(updated, int)):
        return
    transcript = Path(signals.transcripts[-1]).with_name(f"{Path(session).name}.jsonl")
    if signals.began_at < updated / 1000 < time.time() - _UNANNOUNCED and transcript.exists():
        signals.in_session(session, str(transcript))


def hear_subagents(signals: Signals) -> None:
    """A background subagent works behind an idle screen, and writes a transcript of its own."""
    if not (signals.background_at and signals.transcripts):
        return
    now = time.time()
    unexplained = signals.status is State.BUSY and signals.turn is not Turn.RUNNING
    signals.unexplained_since = (signals.unexplained_since or now) if unexplained else 0
    if unexplained and now - signals.unexplained_since >= _STATUS_LAG:
        signals.background_at = now
    with suppress(OSError):
        for path in (Path(signals.transcripts[-1]).with_suffix("") / "subagents").glob("*.jsonl"):
            signals.background_at = max(signals.background_at, path.stat().st_mtime)


def link_of(bridge: object) -> str | None:
    if isinstance(bridge, str) and re.fullmatch(r"[\w-]+", bridge, re.ASCII):
        return f"https://claude.ai/code/{bridge}"
    return None
