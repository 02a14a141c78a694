"""The OpenAI Responses API, for Codex, whose `base_url` is `url` and "/v1".

Besides keywords.py: QUOTA is a usage limit, CUT drops the stream, ESCALATE asks for an approval,
and BG after SHELL leaves the command running in the background.
"""

import json
import shlex
import time
import uuid

from tests.support.stubs.keywords import DRIP_GAP, DRIPS, KeywordStub, file_text, plain_reply


class OpenAIStub(KeywordStub):
    OWN_KEYWORDS = "QUOTA|CUT|ESCALATE"

    def serve(self, exchange, _path, body):
        prompt, results = _last_prompt(body.get("input", []))
        # A request for structured output is Codex's own, such as for the thread's title.
        side = bool((body.get("text") or {}).get("format"))
        with self.turn("side" if side else "main", prompt, results, body) as script:
            word, argument = self.keyword(script)
            if word == "QUOTA" or self.is_limited:
                resets_at = int(self.limited_until or time.time() + 3600)
                error = {"type": "usage_limit_reached", "message": "limit"}
                exchange.send_json(429, {"error": {**error, "resets_at": resets_at}})
                return
            if word == "E":
                error = {"type": "stub_error", "message": f"stub {argument}"}
                exchange.send_json(int(argument), {"error": error})
                return
            response = {"id": f"resp_{uuid.uuid4().hex}"}
            exchange.start_stream()
            exchange.event("response.created", response=response)
            if word == "CUT":
                return
            if side or results:
                _say(exchange, ['{"title":"Stub title"}' if side else "Tool finished."])
            else:
                _reply(exchange, word, argument, background="BG" in script.split())
            exchange.event("response.completed", response={**response, "usage": _usage(exchange)})


def _last_prompt(items):
    """The newest text of the user's, and the number of tool results that follow it."""
    results = 0
    for item in reversed(items):
        if item.get("role") == "user":
            return "".join(part.get("text", "") for part in item["content"]), results
        results += item.get("type", "").endswith("call_output")
    return "", results


def _reply(exchange, word, argument, *, background):
    if word in DRIPS:
        _say(exchange, DRIPS[word], DRIP_GAP)
    elif word == "THINK":
        _think(exchange)
        _say(exchange, ["Thought done."])
    elif word in {"WRITE", "NOTE"}:
        _call(exchange, cmd=f"echo {shlex.quote(file_text(word))} > {shlex.quote(argument)}")
    elif word == "SHELL":
        patience = 1000 if background else 30000
        _call(exchange, cmd=f"sleep {argument or 6}; echo slept", yield_time_ms=patience)
    elif word == "RUN":
        _call(exchange, cmd=argument, yield_time_ms=30000)
    elif word == "SEARCH":
        _call(exchange, {"namespace": "mcp__nezuban", "name": "search"}, query=argument)
    elif word == "TOOL":
        name, arguments = argument.split(" ", 1)
        _call(exchange, {"name": name}, **json.loads(arguments))
    elif word == "ESCALATE":
        _call(
            exchange,
            cmd="echo hi > escalated.txt",
            sandbox_permissions="require_escalated",
            justification="May I write this file?",
        )
    else:
        _say(exchange, [plain_reply(exchange, word, argument)])


def _say(exchange, chunks, gap=0):
    item = {"type": "message", "role": "assistant", "id": f"msg_{uuid.uuid4().hex}", "content": []}
    place = {"item_id": item["id"], "output_index": 0, "content_index": 0}
    exchange.event("response.output_item.added", output_index=0, item=item)
    for chunk in chunks:
        exchange.event("response.output_text.delta", **place, delta=chunk)
        exchange.pause(gap)
    _done(exchange, {**item, "content": [{"type": "output_text", "text": "".join(chunks)}]})


def _think(exchange):
    item = {"type": "reasoning", "id": "rs_1", "summary": []}
    place = {"item_id": item["id"], "summary_index": 0}
    text = "**Saving the notes**\n\nLet me see."
    exchange.event("response.output_item.added", output_index=0, item=item)
    exchange.event("response.reasoning_summary_part.added", **place)
    exchange.event("response.reasoning_summary_text.delta", **place, delta=text)
    exchange.event("response.reasoning_summary_text.done", **place, text=text)
    exchange.pause(5)
    _done(exchange, {**item, "summary": [{"type": "summary_text", "text": text}]})


def _call(exchange, tool=None, **arguments):
    call = {"type": "function_call", "name": "exec_command", "arguments": json.dumps(arguments)}
    _done(exchange, {**call, **(tool or {}), "call_id": f"call_{uuid.uuid4().hex[:12]}"})


def _done(exchange, item):
    exchange.event("response.output_item.done", output_index=0, item=item)


def _usage(exchange):
    return {
        "input_tokens": exchange.tokens,
        "input_tokens_details": {"cached_tokens": 0},
        "output_tokens": 20,
        "output_tokens_details": {"reasoning_tokens": 0},
        "total_tokens": exchange.tokens + 20,
    }
