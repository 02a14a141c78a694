"""Reads the event that a host gives a hook, and writes the answer in that host's form."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nezuban.errors import NezubanError
from nezuban.handoff.hosts import HOSTS, Host, Moment


@dataclass(frozen=True, kw_only=True)
class Event:
    """`cause` says why a session started or ended, such as "clear"."""

    host: Host
    moment: Moment
    session: str
    project: Path
    transcript: str = ""
    cause: str = ""
    prompt: str = ""
    model: str = ""
    context_window: int | None = None


@dataclass(frozen=True)
class Answer:
    """`context` goes to the model. A `notice` goes to the person, and ends the turn."""

    context: str = ""
    notice: str = ""


def read_event(host: Host, moment: Moment, data: bytes) -> Event | None:
    """None for a subagent's event, and for one that another host sent."""
    try:
        fields = dict(json.loads(data.decode("utf-8-sig", "replace")))
    except (ValueError, TypeError, RecursionError) as error:
        raise NezubanError(f"its input is no JSON object ({error}). Upgrade nezuban.") from error
    # Cursor and Grok also run the hooks that were installed for Claude Code.
    if fields.get("agent_id") or _sender(fields) not in {None, host.name}:
        return None
    session = _text(fields, "conversation_id", "session_id", "sessionId")
    if not session:
        raise NezubanError("its input names no session. Upgrade nezuban.")
    project = os.environ.get(host.project_variable or "") or _text(
        fields, "workspace_roots", "workspaceRoot", "cwd"
    )
    sizes = fields.get("context_window")
    window = sizes.get("context_window_size") if isinstance(sizes, dict) else None
    return Event(
        host=host,
        moment=moment,
        session=session,
        project=Path(project).resolve(),
        transcript=_text(fields, "transcript_path"),
        cause=_text(fields, "source", "reason"),
        prompt=_text(fields, "prompt"),
        model=_text(fields, "model"),
        context_window=window if isinstance(window, int) and 0 < window < 2**40 else None,
    )


def _sender(fields: dict[str, Any]) -> str | None:
    return next((name for name, host in HOSTS.items() if host.hooks.own_key in fields), None)


def _text(fields: dict[str, Any], *keys: str) -> str:
    for key in keys:
        value = fields.get(key)
        value = value[0] if isinstance(value, list) and value else value
        if isinstance(value, str) and value:
            return value.encode(errors="replace").decode()
    return ""


def write_answer(event: Event, answer: Answer) -> str:
    if answer == Answer() or event.host.takes_at is None:
        return ""
    fields: dict[str, object]
    if event.host.hooks.flat:
        stop = {"continue": False, "user_message": answer.notice}
        fields = stop if answer.notice else {"additional_context": answer.context}
    elif answer.notice:
        fields = {"decision": "block", "reason": answer.notice}
    else:
        name = event.host.events[event.moment]
        fields = {
            "hookSpecificOutput": {"hookEventName": name, "additionalContext": answer.context}
        }
    return json.dumps(fields)
