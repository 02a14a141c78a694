r"""The Anthropic Messages API, for Claude Code.

Directives in the newest prompt script the turn, and can be combined:

    [[say TEXT]]         the final reply ("OK" by default; \n is a newline)
    [[slow N]]           stream the final reply over N seconds
    [[stall N]]          stream half of the final reply, be silent for N seconds, then finish
    [[wait N]]           be silent for N seconds before the response headers
    [[think N]]          stream a thinking block for N seconds first
    [[write PATH TEXT]]  call Write; tools are called one a request, in order
    [[bash CMD]]         call Bash
    [[bg CMD]]           call Bash in the background
    [[tool NAME JSON]]   call any tool
    [[http CODE K]]      fail with 400, 401, 429, 500 or 529; with K, the first K tries only
    [[retry N]]          add "retry-after: N" to that failure
    [[hang]]             never answer
    [[tokens N]]         report N input tokens
    [[find REGEX]]       its group, as first found in the request, stands for {found} elsewhere

The scripts `compact`, `suggest` and `side` answer Claude Code's own requests of those kinds.
"""

import json
import re
import uuid
from collections import Counter
from typing import ClassVar

from tests.support.stubs.server import Stub

DIRECTIVE = re.compile(r"\[\[(\w+) ?(.*?)\]\](?!\])", re.DOTALL)
ERRORS = {
    400: ("invalid_request_error", "prompt is too long: 1250000 tokens > 1000000 maximum"),
    401: ("authentication_error", "invalid x-api-key"),
    429: ("rate_limit_error", "This request would exceed your account's rate limit."),
    500: ("api_error", "Internal server error"),
    529: ("overloaded_error", "Overloaded"),
}


class AnthropicStub(Stub):
    SCRIPTS: ClassVar = {
        "default": "",
        "flush": "[[write {note} - A note from the stub.]]",
        "suggest": "[[say run the tests]]",
        "compact": "[[say <summary>Stub summary.</summary>]]",
        "side": "",
    }

    def __init__(self):
        super().__init__()
        self._tries = Counter()

    def has_directive(self, prompt):
        return "[[" in prompt

    def serve(self, exchange, path, body):
        if path == "/v1/messages/count_tokens":
            exchange.send_json(200, {"input_tokens": 100})
        elif path == "/v1/messages":
            prompt, results = _last_prompt(body["messages"])
            with self.turn(_kind(body, prompt), prompt, results, body) as script:
                steps = DIRECTIVE.findall(_with_found(script, body))
                options = dict(steps)
                exchange.pause(None if "hang" in options else float(options.get("wait", 0)))
                if not self._fail(exchange, prompt, options):
                    calls = [call for step in steps if (call := _tool_call(*step))]
                    _answer(exchange, body, options, calls[results:])
        else:
            exchange.do_GET()

    def _fail(self, exchange, prompt, options):
        if self.is_limited:
            limit = {"status": "rejected", "representative-claim": "five_hour"}
            limit["reset"] = str(int(self.limited_until))
            headers = {f"anthropic-ratelimit-unified-{key}": value for key, value in limit.items()}
            error = {"type": "error", "error": {"type": "rate_limit_error", "message": "limit"}}
            exchange.send_json(429, error, headers={**headers, "x-should-retry": "false"})
            return True
        if "http" not in options:
            return False
        code, *limit = map(int, options["http"].split())
        self._tries[prompt] += 1
        if limit and self._tries[prompt] > limit[0]:
            return False
        kind, message = ERRORS[code]
        error = {"type": "error", "error": {"type": kind, "message": message}}
        exchange.send_json(code, error, options.get("retry"))
        return True


def _with_found(script, body):
    if pattern := dict(DIRECTIVE.findall(script)).get("find"):
        match = re.search(pattern, json.dumps(body, ensure_ascii=False))
        return script.replace("{found}", match[1] if match else "unknown")
    return script


def _last_prompt(messages):
    """The newest text of the user's, and the number of tool results that follow it."""
    results = 0
    for message in reversed(messages):
        content = message["content"] if message["role"] == "user" else []
        blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
        for block in reversed(blocks):
            results += block["type"] == "tool_result"
            if block["type"] == "text" and not block["text"].lstrip().startswith(
                "<system-reminder>"
            ):
                return block["text"], results
    return "", results


def _kind(body, prompt):
    if "[SUGGESTION MODE" in prompt:
        return "suggest"
    if "create a detailed summary of" in prompt:
        return "compact"
    return "main" if body.get("tools") and prompt != "Warmup" else "side"


def _tool_call(name, argument):
    head, _, tail = argument.partition(" ")
    if name == "write":
        return "Write", {"file_path": head, "content": tail.replace("\\n", "\n")}
    if name in {"bash", "bg"}:
        return "Bash", {
            "command": argument,
            "description": "stub command",
            "run_in_background": name == "bg",
        }
    return (head, json.loads(tail or "{}")) if name == "tool" else None


def _answer(exchange, body, options, calls):
    blocks = []  # each with the seconds to stream it over, and to stall in its middle
    if "think" in options:
        thinking = {"type": "thinking", "thinking": "Let me think.", "signature": "c3R1Yg=="}
        blocks.append((thinking, float(options["think"]), 0))
    if calls:
        name, arguments = calls[0]
        call = {"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex}", "name": name}
        blocks.append(({**call, "input": arguments}, 0, 0))
    else:
        slow, stall = float(options.get("slow", 0)), float(options.get("stall", 0))
        lines = max(int(slow * 2), 6 if stall else 0)
        filler = "".join(f"Streamed line {line} of the reply.\n" for line in range(lines))
        text = options.get("say", filler or "OK").replace("\\n", "\n")
        blocks.append(({"type": "text", "text": text}, slow, stall))
    message = {
        "id": f"msg_{uuid.uuid4().hex}",
        "type": "message",
        "role": "assistant",
        "model": body["model"],
        "content": [block for block, _, _ in blocks],
        "stop_reason": "tool_use" if calls else "end_turn",
        "stop_sequence": None,
        "usage": {"input_tokens": int(options.get("tokens", 100)), "output_tokens": 20},
    }
    if not body.get("stream"):
        exchange.send_json(200, message)
        return
    exchange.start_stream()
    exchange.event("message_start", message={**message, "content": [], "stop_reason": None})
    for index, block in enumerate(blocks):
        _stream_block(exchange, index, *block)
    stop = {"stop_reason": message["stop_reason"], "stop_sequence": None}
    exchange.event("message_delta", delta=stop, usage=message["usage"])
    exchange.event("message_stop")


def _stream_block(exchange, index, block, seconds, stall):
    def delta(**fields):
        exchange.event("content_block_delta", index=index, delta=fields)

    kind = block["type"]
    if kind == "tool_use":
        empty, name, key = {"input": {}}, "input_json_delta", "partial_json"
        text = json.dumps(block["input"])
    else:
        empty, name, key, text = {kind: ""}, f"{kind}_delta", kind, block[kind]
    exchange.event("content_block_start", index=index, content_block={**block, **empty})
    pieces = max(2 if stall else 1, int(seconds * 5))
    for piece in range(pieces):
        start, stop = len(text) * piece // pieces, len(text) * (piece + 1) // pieces
        delta(type=name, **{key: text[start:stop]})
        exchange.pause(seconds / pieces + (stall if piece + 1 == pieces // 2 else 0))
    if kind == "thinking":
        delta(type="signature_delta", signature=block["signature"])
    exchange.event("content_block_stop", index=index)
